package java.util.stream;

import java.util.Comparator;
import java.util.Spliterator;
import java.util.function.Consumer;
import java.util.function.DoubleConsumer;
import java.util.function.IntConsumer;
import java.util.function.LongConsumer;
import jdk.internal.vm.annotation.Hidden;

/**
 * The source of a match or a find. The JDK advances it one element at a time, and asks its sink in between whether to
 * stop. Here the first advance runs the whole leaf, and asks the same.
 */
class SundaSearch<T> implements Spliterator<T> {
    final SundaLeaf leaf;

    private SundaSearch(SundaLeaf leaf) {
        this.leaf = leaf;
    }

    /** The JDK wants a spliterator of the stream's own primitive type. */
    @SuppressWarnings("unchecked")
    static <S> S of(SundaLeaf leaf) {
        return (S) (leaf == null ? null : switch (leaf.kind.element) {
            case SundaSource.INT -> new Ints(leaf);
            case SundaSource.LONG -> new Longs(leaf);
            case SundaSource.DOUBLE -> new Doubles(leaf);
            default -> new SundaSearch<Object>(leaf);
        });
    }

    @Hidden
    @Override
    public boolean tryAdvance(Consumer<? super T> sink) {
        return leaf.search(sink);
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

    private static final class Ints extends SundaSearch<Integer> implements Spliterator.OfInt {
        Ints(SundaLeaf leaf) {
            super(leaf);
        }

        @Hidden
        @Override
        public boolean tryAdvance(IntConsumer sink) {
            return leaf.search(sink);
        }

        @Override
        public Spliterator.OfInt trySplit() {
            return of(leaf.trySplit());
        }
    }

    private static final class Longs extends SundaSearch<Long> implements Spliterator.OfLong {
        Longs(SundaLeaf leaf) {
            super(leaf);
        }

        @Hidden
        @Override
        public boolean tryAdvance(LongConsumer sink) {
            return leaf.search(sink);
        }

        @Override
        public Spliterator.OfLong trySplit() {
            return of(leaf.trySplit());
        }
    }

    private static final class Doubles extends SundaSearch<Double> implements Spliterator.OfDouble {
        Doubles(SundaLeaf leaf) {
            super(leaf);
        }

        @Hidden
        @Override
        public boolean tryAdvance(DoubleConsumer sink) {
            return leaf.search(sink);
        }

        @Override
        public Spliterator.OfDouble trySplit() {
            return of(leaf.trySplit());
        }
    }
}
