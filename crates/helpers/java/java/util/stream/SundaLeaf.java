package java.util.stream;

import java.util.Arrays;
import java.util.Comparator;
import java.util.Spliterator;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import jdk.internal.vm.annotation.DontInline;
import jdk.internal.vm.annotation.Hidden;

/**
 * A source that hands each leaf of the fork/join tree to the agent. It splits as the JDK's own does, unless the agent
 * asks for leaves that fill a kernel's lanes.
 */
final class SundaLeaf implements Spliterator<Object>, LongFunction<StackTraceElement[]> {
    /** Null on a JDK that has no virtual threads. */
    private static final Class<?> VIRTUAL_THREAD = Class.forName(Object.class.getModule(), "java.lang.BaseVirtualThread");
    private static final int LEAVES_PER_PROCESSOR = 4;

    final SundaRun run;
    /** Null unless a kernel can read the source where it lies. */
    private SundaSource kind;
    Spliterator<Object> source;
    /** Whether it refuses to be split, so that a GPU can run all in one launch. */
    final boolean isWhole;
    /** What the leaf that is under way reads, which a list may replace meanwhile. Null for a range. */
    private Object array;
    /** The sinks of the leaf that is under way. */
    private SundaChain chain;
    /** A consumer that has been found to get its elements one by one. */
    private Object plainConsumer;
    private boolean hasGivenArrays;
    /** The JDK runs the last value of a closed range from a line of its own. */
    private boolean isClosed;
    private long last;

    SundaLeaf(SundaRun run, Spliterator<Object> source, boolean isWhole) {
        this.run = run;
        this.source = source;
        this.isWhole = isWhole;
        kind = run.kindOf(source);
    }

    /** What to evaluate once {@link Declined} has been thrown. */
    SundaLeaf splittable() {
        return new SundaLeaf(run, source, false);
    }

    static boolean isOnVirtualThread() {
        return VIRTUAL_THREAD != null && VIRTUAL_THREAD.isInstance(Thread.currentThread());
    }

    /** The agent's frames take much stack, so a thread has only a few, and none twice for one account. */
    static boolean mayEnter(SundaAccount account) {
        return isOnVirtualThread() || !isTooDeep(account.address);
    }

    private static native boolean isTooDeep(long account);

    @Hidden
    private native boolean drive(long account, Object sink, Object lastSink, Object array, char element,
            long first, long count, long size, long fairShare, long computed, boolean isWhole, boolean stopsEarly, boolean isOrdered);

    /** The agent calls this. */
    private void shareComputed(long number) {
        run.computed = number;
    }

    void releaseComputed() {
        if (run.computed != 0) {
            release(run.computed);
        }
    }

    private static native void release(long computed);

    @Hidden
    @Override
    @DontInline
    @SuppressWarnings("unchecked")
    public void forEachRemaining(Consumer<? super Object> consumer) {
        // A native frame would pin a virtual thread to its carrier. But elements that have run must not run again.
        if (consumer instanceof Sink<?> sink && (run.computed != 0 || !isOnVirtualThread())) {
            run(new SundaChain(run, (Sink<Object>) sink, false));
        } else {
            source.forEachRemaining(consumer);
        }
    }

    @Hidden
    void run(SundaChain sinks) {
        if (kind == null) {
            SundaBatches.run(run, source, hasGivenArrays, sinks);
            return;
        }
        if (bind()) {
            long first = kind.first(source);
            long count = isWhole ? run.size : kind.take(source);
            begin(sinks, first, count);
            if (count > 0 && !drive(run.account.address, sinks.first, sinks.last, array, kind.element, first, count, run.size,
                    run.fairShare(), run.computed, isWhole, false, sinks.isOrdered)) {
                throw new Declined();
            } else if (isWhole) {
                kind.take(source);
            }
        } else {
            SundaHook.catchUp();
        }
        // Mostly it is empty now, and a list checks that nobody has changed it.
        source.forEachRemaining(sinks.inJava);
    }

    /** Whether the JDK advances the source for this consumer again and again, until it wants no more. */
    @SuppressWarnings("unchecked")
    boolean canSearch(Object consumer) {
        if (consumer == plainConsumer) {
            return false;
        }
        boolean searches = consumer instanceof Sink<?> sink && (run.ending == SundaRun.SEARCH
                || SundaShape.of(SundaSinks.skip((Sink<Object>) sink, run.sinks)).mayStopEarly);
        if (searches && kind != null && !isOnVirtualThread() && bind()) {
            return true;
        }
        plainConsumer = consumer;
        return false;
    }

    /** If it {@link #canSearch}: runs elements until the sink wants no more. Says whether there were any. */
    @Hidden
    @SuppressWarnings("unchecked")
    boolean search(Object sink) {
        long first = kind.first(source);
        long count = kind.take(source);
        if (count <= 0) {
            return false;
        }
        begin(new SundaChain(run, (Sink<Object>) sink, true), first, count);
        return drive(run.account.address, chain.first, chain.last, array, kind.element, first, count, run.size, 1, 0, false, true,
                chain.isOrdered);
    }

    private void begin(SundaChain sinks, long first, long count) {
        chain = sinks;
        last = first + count - 1;
        run.noteElements(count);
    }

    /** A kernel does not check the bounds of its source, so this does. */
    private boolean bind() {
        array = kind.array(source);
        isClosed = kind.isClosed(source);
        return kind.liesIn(source, array);
    }

    /** The agent calls this for the elements that it leaves to Java. */
    @Hidden
    private void runInJava(long first, long count) {
        Spliterator<Object> part = part(first, count);
        Sink<Object> sink = chain.inJava;
        if (!chain.stopsEarly) {
            part.forEachRemaining(sink);
            return;
        }
        boolean hasMore = true;
        while (hasMore && !sink.cancellationRequested()) {
            hasMore = part.tryAdvance(sink);
        }
    }

    private Spliterator<Object> part(long first, long count) {
        return kind.part(source, first, count, isClosed && first + count - 1 == last);
    }

    /** The frames that the JDK's spliterator has on the stack while it runs an element, innermost first. */
    @Hidden
    @Override
    public StackTraceElement[] apply(long element) {
        Probe probe = new Probe();
        part(isClosed ? element : 0, 1).forEachRemaining(probe);
        int count = 0;
        while (count < probe.frames.length && probe.frames[count].getMethodName().equals("forEachRemaining")) {
            count++;
        }
        return Arrays.copyOf(probe.frames, count);
    }

    @Override
    @DontInline
    public SundaLeaf trySplit() {
        if (!run.hasIndex) {
            return splitAsItWould();
        }
        long multiple = Math.min(run.account.partMultiple(), run.fairShare());
        // A kernel's leaves are over soon, so more of them than the processors need would only cost time.
        boolean isSmall = multiple > 0 && source.estimateSize() <= Math.max(multiple, run.fairShare() / LEAVES_PER_PROCESSOR);
        Spliterator<Object> prefix = isWhole || isSmall ? null : source.trySplit();
        if (prefix == null) {
            return null;
        }
        SundaLeaf leaf = new SundaLeaf(run, prefix, false);
        long half = prefix.estimateSize();
        long whole = multiple > 1 ? Math.max(multiple, half - half % multiple) : half;
        if (whole != half) {
            leaf.kind.moveEnd(prefix, whole - half);
            kind.moveStart(source, whole - half);
        }
        return leaf;
    }

    @SuppressWarnings("unchecked")
    private SundaLeaf splitAsItWould() {
        Spliterator<Object> prefix = source.trySplit();
        if (prefix == null) {
            return null;
        }
        SundaLeaf leaf = new SundaLeaf(run, prefix, false);
        if (source instanceof Streams.ConcatSpliterator<?, ?> both) {
            // From now on it would only pass each call to its second part.
            source = (Spliterator<Object>) both.bSpliterator;
            kind = run.kindOf(source);
        } else if (kind == null && leaf.kind != null) {
            hasGivenArrays = SundaShape.of(source).splitsIntoArrays;
        }
        return leaf;
    }

    @Hidden
    @Override
    public boolean tryAdvance(Consumer<? super Object> sink) {
        return source.tryAdvance(sink);
    }

    @Override
    public long estimateSize() {
        return source.estimateSize();
    }

    @Override
    public int characteristics() {
        return source.characteristics();
    }

    @Override
    public Comparator<? super Object> getComparator() {
        return source.getComparator();
    }

    /** The agent has turned down a whole stream. None of its elements has run, but for those that are {@link SundaRun#computed}. */
    static final class Declined extends RuntimeException {
        private static final long serialVersionUID = 1;

        Declined() {
            super(null, null, false, false);
        }
    }

    private static final class Probe implements Consumer<Object>, java.util.function.IntConsumer,
            java.util.function.LongConsumer, java.util.function.DoubleConsumer {
        StackTraceElement[] frames;

        @Hidden
        @Override
        public void accept(Object value) {
            frames = new Throwable().getStackTrace();
        }

        @Hidden
        @Override
        public void accept(int value) {
            accept(this);
        }

        @Hidden
        @Override
        public void accept(long value) {
            accept(this);
        }

        @Hidden
        @Override
        public void accept(double value) {
            accept(this);
        }
    }
}
