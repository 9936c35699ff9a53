package java.util.stream;

import java.util.Arrays;
import java.util.Comparator;
import java.util.Spliterator;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import jdk.internal.vm.annotation.Hidden;

/**
 * A source that hands each leaf of the fork/join tree to the agent. It splits as the JDK's own does, unless the agent
 * asks for leaves that fill a kernel's lanes.
 */
final class SundaLeaf implements Spliterator<Object>, LongFunction<StackTraceElement[]> {
    /** Null on a JDK that has no virtual threads. */
    private static final Class<?> VIRTUAL_THREAD = Class.forName(Object.class.getModule(), "java.lang.BaseVirtualThread");
    private static final int PROCESSORS = Runtime.getRuntime().availableProcessors();
    private static final int LEAVES_PER_PROCESSOR = 4;

    private final SundaAccount account;
    final SundaSource kind;
    private final Spliterator<Object> source;
    /** That of the whole stream. */
    private final long size;
    /** Whether it refuses to be split, so that a GPU can run all in one launch. */
    private final boolean isWhole;
    /** What the leaf that is under way reads, which a list may replace meanwhile. Null for a range. */
    private Object array;
    private boolean searches;
    /** The JDK runs the last value of a closed range from a line of its own. */
    private boolean isClosed;
    private long last;

    SundaLeaf(SundaAccount account, SundaSource kind, Spliterator<Object> source, long size, boolean isWhole) {
        this.account = account;
        this.kind = kind;
        this.source = source;
        this.size = size;
        this.isWhole = isWhole;
    }

    /** What to evaluate once {@link Declined} has been thrown. */
    SundaLeaf splittable() {
        return new SundaLeaf(account, kind, source, size, false);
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
            long first, long count, long size, long fairShare, boolean isWhole, boolean searches);

    @Hidden
    @Override
    public void forEachRemaining(Consumer<? super Object> sink) {
        // A native frame would pin a virtual thread to its carrier.
        if (isOnVirtualThread() || !bind()) {
            source.forEachRemaining(sink);
            return;
        }
        long first = kind.first(source);
        long count = isWhole ? size : kind.take(source);
        last = first + count - 1;
        if (!drive(account.address, sink, SundaSinks.last(sink), array, kind.element, first, count, size, fairShare(), isWhole, false)) {
            throw new Declined();
        } else if (isWhole) {
            kind.take(source);
        }
        // It is empty now, and a list checks that nobody has changed it.
        source.forEachRemaining(sink);
    }

    /** Runs elements until the sink wants no more. Says whether there were any. */
    @Hidden
    @SuppressWarnings("unchecked")
    boolean search(Object sink) {
        if (isOnVirtualThread() || !bind()) {
            return source.tryAdvance((Consumer<Object>) sink);
        }
        long first = kind.first(source);
        long count = kind.take(source);
        last = first + count - 1;
        searches = true;
        return count > 0 && drive(account.address, sink, SundaSinks.last(sink), array, kind.element, first, count, size, 1, false, true);
    }

    /** A kernel does not check the bounds of its source, so this does. */
    private boolean bind() {
        array = kind.array(source);
        isClosed = kind.isClosed(source);
        return kind.liesIn(source, array);
    }

    /** The agent calls this for the elements that it leaves to Java. */
    @Hidden
    private void runInJava(Consumer<Object> sink, long first, long count) {
        Spliterator<Object> part = part(first, count);
        if (!searches) {
            part.forEachRemaining(sink);
            return;
        }
        boolean hasMore = true;
        while (hasMore && !((Sink<Object>) sink).cancellationRequested()) {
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
    public SundaLeaf trySplit() {
        long multiple = Math.min(account.partMultiple(), fairShare());
        // A kernel's leaves are over soon, so more of them than the processors need would only cost time.
        boolean isSmall = multiple > 0 && source.estimateSize() <= Math.max(multiple, fairShare() / LEAVES_PER_PROCESSOR);
        Spliterator<Object> prefix = isWhole || isSmall ? null : source.trySplit();
        if (prefix == null) {
            return null;
        }
        SundaSource ofPrefix = kind.ofPart(prefix);
        long half = prefix.estimateSize();
        long whole = multiple > 1 ? Math.max(multiple, half - half % multiple) : half;
        if (whole != half) {
            ofPrefix.moveEnd(prefix, whole - half);
            kind.moveStart(source, whole - half);
        }
        return new SundaLeaf(account, ofPrefix, prefix, size, false);
    }

    /** The largest multiple that still gives each processor a leaf. */
    private long fairShare() {
        return (size - 1) / PROCESSORS + 1;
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

    /** The agent has turned down a whole stream, and none of its elements has run. */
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
