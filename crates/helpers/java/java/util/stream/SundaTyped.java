package java.util.stream;

import java.util.Comparator;
import java.util.Spliterator;
import java.util.function.Consumer;
import java.util.function.DoubleConsumer;
import java.util.function.IntConsumer;
import java.util.function.LongConsumer;
import jdk.internal.vm.annotation.Hidden;

/**
 * The source of a match, a find or a stateful stage. Where a sink may want no more, the JDK advances it one element at a
 * time, and asks in between. Here the first advance runs the whole leaf, and asks the same.
 */
class SundaTyped<T> implements Spliterator<T> {
    final SundaLeaf leaf;

    private SundaTyped(SundaLeaf leaf) {
        this.leaf = leaf;
    }

    /** The JDK wants a spliterator of the stream's own primitive type. */
    @SuppressWarnings("unchecked")
    static <S> S of(SundaLeaf leaf) {
        return (S) (leaf == null ? null : switch (leaf.run.kind.element) {
            case SundaSource.INT -> new Ints(leaf);
            case SundaSource.LONG -> new Longs(leaf);
            case SundaSource.DOUBLE -> new Doubles(leaf);
            default -> new SundaTyped<Object>(leaf);
        });
    }

    @Hidden
    @Override
    @SuppressWarnings("unchecked")
    public boolean tryAdvance(Consumer<? super T> sink) {
        return leaf.canSearch(sink) ? leaf.search(sink) : leaf.tryAdvance((Consumer<Object>) sink);
    }

    @Hidden
    @Override
    @SuppressWarnings("unchecked")
    public void forEachRemaining(Consumer<? super T> consumer) {
        leaf.forEachRemaining((Consumer<Object>) consumer);
    }

    @Hidden
    @SuppressWarnings("unchecked")
    final boolean runIfSink(Object consumer) {
        if (consumer instanceof Sink<?> sink) {
            leaf.forEachRemaining((Sink<Object>) sink);
        }
        return consumer instanceof Sink;
    }

    @Override
    public Spliterator<T> trySplit() {
        return of(leaf.trySplit());
    }

    @Override
    public long estimateSize() {
        return leaf.estimateSize();
    }

    @Override
    public int characteristics() {
        return leaf.characteristics();
    }

    @Override
    public Comparator<? super T> getComparator() {
        return leaf.getComparator();
    }

    private static final class Ints extends SundaTyped<Integer> implements Spliterator.OfInt {
        Ints(SundaLeaf leaf) {
            super(leaf);
        }

        @Hidden
        @Override
        public boolean tryAdvance(IntConsumer sink) {
            return leaf.canSearch(sink) ? leaf.search(sink) : source().tryAdvance(sink);
        }

        @Hidden
        @Override
        public void forEachRemaining(IntConsumer consumer) {
            if (!runIfSink(consumer)) {
                source().forEachRemaining(consumer);
            }
        }

        @Override
        public Spliterator.OfInt trySplit() {
            return of(leaf.trySplit());
        }

        private Spliterator.OfInt source() {
            return (Spliterator.OfInt) (Spliterator<?>) leaf.source;
        }
    }

    private static final class Longs extends SundaTyped<Long> implements Spliterator.OfLong {
        Longs(SundaLeaf leaf) {
            super(leaf);
        }

        @Hidden
        @Override
        public boolean tryAdvance(LongConsumer sink) {
            return leaf.canSearch(sink) ? leaf.search(sink) : source().tryAdvance(sink);
        }

        @Hidden
        @Override
        public void forEachRemaining(LongConsumer consumer) {
            if (!runIfSink(consumer)) {
                source().forEachRemaining(consumer);
            }
        }

        @Override
        public Spliterator.OfLong trySplit() {
            return of(leaf.trySplit());
        }

        private Spliterator.OfLong source() {
            return (Spliterator.OfLong) (Spliterator<?>) leaf.source;
        }
    }

    private static final class Doubles extends SundaTyped<Double> implements Spliterator.OfDouble {
        Doubles(SundaLeaf leaf) {
            super(leaf);
        }

        @Hidden
        @Override
        public boolean tryAdvance(DoubleConsumer sink) {
            return leaf.canSearch(sink) ? leaf.search(sink) : source().tryAdvance(sink);
        }

        @Hidden
        @Override
        public void forEachRemaining(DoubleConsumer consumer) {
            if (!runIfSink(consumer)) {
                source().forEachRemaining(consumer);
            }
        }

        @Override
        public Spliterator.OfDouble trySplit() {
            return of(leaf.trySplit());
        }

        private Spliterator.OfDouble source() {
            return (Spliterator.OfDouble) (Spliterator<?>) leaf.source;
        }
    }
}
