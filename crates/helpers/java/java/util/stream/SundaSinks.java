package java.util.stream;

import java.lang.annotation.Native;
import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.Hidden;

/** The chain of sinks of a leaf, and how the values that a kernel emitted reach the last one. */
final class SundaSinks {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();

    // What a last sink takes. The agent's build reads these.
    @Native private static final char NOTHING = 'V';
    @Native private static final char COUNT = 'N';
    @Native private static final char INTS = 'I';
    @Native private static final char LONGS = 'J';
    @Native private static final char DOUBLES = 'D';
    @Native private static final char OBJECTS = 'L';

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

    /** What the last sink takes from a kernel. That of a forEach is compiled too, and takes nothing. */
    static char takes(Object sink) {
        if (sink instanceof ForEachOps.ForEachOp) {
            return NOTHING;
        } else if (sink instanceof ReduceOps.CountingSink) {
            return COUNT;
        } else if (sink instanceof Sink.OfInt) {
            return INTS;
        } else if (sink instanceof Sink.OfLong) {
            return LONGS;
        }
        return sink instanceof Sink.OfDouble ? DOUBLES : OBJECTS;
    }

    static void count(ReduceOps.CountingSink<?> sink, long count) {
        sink.count += count;
    }

    static Object[] buffer(int length) {
        return new Object[length];
    }

    /** Hands over the values in so many bytes at an address. If there are objects, the values are their indexes. */
    @Hidden
    static void deliver(Sink<Object> sink, long address, long bytes, int count, Object[] objects) {
        long size = objects != null || (Sink<?>) sink instanceof Sink.OfInt ? Integer.BYTES : Long.BYTES;
        if (count * size > bytes) {
            throw new InternalError("Sunda: the sink takes wider values than the kernel gave");
        }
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
