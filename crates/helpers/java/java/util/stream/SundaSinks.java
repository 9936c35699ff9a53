package java.util.stream;

import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.Hidden;

/** The chain of sinks of a leaf, and how the values that a kernel emitted reach the last one. */
final class SundaSinks {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();

    private SundaSinks() {}

    /** Null for the last sink. */
    static Object downstream(Object sink) {
        if (sink instanceof Sink.ChainedInt<?> chained) {
            return chained.downstream;
        } else if (sink instanceof Sink.ChainedLong<?> chained) {
            return chained.downstream;
        } else if (sink instanceof Sink.ChainedDouble<?> chained) {
            return chained.downstream;
        }
        return sink instanceof Sink.ChainedReference<?, ?> chained ? chained.downstream : null;
    }

    static Object last(Object sink) {
        Object next = downstream(sink);
        return next == null ? sink : last(next);
    }

    /** A descriptor's letter for what the last sink takes, or 'V' for a forEach and 'N' for a count. */
    static char takes(Object sink) {
        if (sink instanceof ForEachOps.ForEachOp) {
            return 'V';
        } else if (sink instanceof ReduceOps.CountingSink) {
            return 'N';
        }
        return sink instanceof Sink.OfInt ? 'I' : sink instanceof Sink.OfLong ? 'J' : sink instanceof Sink.OfDouble ? 'D' : 'L';
    }

    static void count(ReduceOps.CountingSink<?> sink, long count) {
        sink.count += count;
    }

    static Object[] buffer(int length) {
        return new Object[length];
    }

    /** Hands over the values that lie from {@code address} on. If there are objects, those values are their indexes. */
    @Hidden
    static void deliver(Sink<Object> sink, long address, int count, Object[] objects) {
        if (objects == null) {
            deliver(sink, address, count);
            return;
        }
        for (long k = 0; k < count; k++) {
            int index = UNSAFE.getInt(address + k * Integer.BYTES);
            Object object = objects[index];
            objects[index] = null;
            sink.accept(object);
        }
    }

    @Hidden
    private static void deliver(Sink<?> sink, long address, int count) {
        if (sink instanceof Sink.OfInt ints) {
            for (long k = 0; k < count; k++) {
                ints.accept(UNSAFE.getInt(address + k * Integer.BYTES));
            }
        } else if (sink instanceof Sink.OfLong longs) {
            for (long k = 0; k < count; k++) {
                longs.accept(UNSAFE.getLong(address + k * Long.BYTES));
            }
        } else {
            Sink.OfDouble doubles = (Sink.OfDouble) sink;
            for (long k = 0; k < count; k++) {
                doubles.accept(UNSAFE.getDouble(address + k * Double.BYTES));
            }
        }
    }
}
