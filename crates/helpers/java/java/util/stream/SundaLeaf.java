package java.util.stream;

import java.util.Arrays;
import java.util.Comparator;
import java.util.Spliterator;
import java.util.function.Consumer;
import java.util.function.Supplier;
import jdk.internal.vm.annotation.Hidden;

/** A source that splits as the JDK's own does, and hands each leaf of the fork/join tree to the agent. */
final class SundaLeaf implements Spliterator<Object>, Supplier<StackTraceElement[]> {
    /** Null on a JDK that has no virtual threads. */
    private static final Class<?> VIRTUAL_THREAD = Class.forName(Object.class.getModule(), "java.lang.BaseVirtualThread");

    private final long site;
    private final SundaSource kind;
    private final Spliterator<Object> source;
    /** That of the whole stream. */
    private final long size;

    SundaLeaf(long site, SundaSource kind, Spliterator<Object> source, long size) {
        this.site = site;
        this.kind = kind;
        this.source = source;
        this.size = size;
    }

    @Hidden
    private native void drive(long site, Object sink, Object lastSink, Object array, char element, long first, long count, long size);

    @Hidden
    @Override
    public void forEachRemaining(Consumer<? super Object> sink) {
        // A native frame would pin a virtual thread to its carrier.
        if (VIRTUAL_THREAD != null && VIRTUAL_THREAD.isInstance(Thread.currentThread())) {
            source.forEachRemaining(sink);
        } else {
            long first = kind.first(source);
            drive(site, sink, SundaSinks.last(sink), kind.array(source), kind.element, first, kind.take(source), size);
        }
    }

    /** The agent calls this for the elements that it leaves to Java. */
    @Hidden
    private void runInJava(Consumer<Object> sink, long first, long count) {
        kind.part(kind.array(source), first, count).forEachRemaining(sink);
    }

    /** The frames that the JDK's spliterator has on the stack while it runs an element, innermost first. */
    @Hidden
    @Override
    public StackTraceElement[] get() {
        Probe probe = new Probe();
        kind.part(kind.array(source), 0, 1).forEachRemaining(probe);
        int count = 0;
        while (count < probe.frames.length && probe.frames[count].getMethodName().equals("forEachRemaining")) {
            count++;
        }
        return Arrays.copyOf(probe.frames, count);
    }

    @Override
    public Spliterator<Object> trySplit() {
        Spliterator<Object> prefix = source.trySplit();
        return prefix == null ? null : new SundaLeaf(site, kind, prefix, size);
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
