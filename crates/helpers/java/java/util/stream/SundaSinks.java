package java.util.stream;

import java.lang.annotation.Native;
import java.lang.reflect.Field;
import java.util.function.Supplier;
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
    @Native static final char OBJECTS = 'L';

    private SundaSinks() {}

    /** Null for the last sink. */
    static Object downstream(Object sink) {
        if (sink instanceof Sink.ChainedInt<?> chained) {
            return chained.downstream;
        } else if (sink instanceof Sink.ChainedLong<?> chained) {
            return chained.downstream;
        } else if (sink instanceof Sink.ChainedDouble<?> chained) {
            return chained.downstream;
        } else if (sink instanceof Sink.ChainedReference<?, ?> chained) {
            return chained.downstream;
        } else if (sink instanceof SundaKeys keys) {
            return keys.relay;
        }
        // In newer JDKs, that of a `flatMap` is a local class.
        for (Field field : SundaCopies.fieldsOf(sink)) {
            if (field.getName().equals("val$sink")) {
                return UNSAFE.getReference(sink, UNSAFE.objectFieldOffset(field));
            }
        }
        return null;
    }

    /** The sink that lies so many further down, or the last. */
    @SuppressWarnings("unchecked")
    static Sink<Object> skip(Sink<Object> sink, int count) {
        Object next = count == 0 ? null : downstream(sink);
        return next == null ? sink : skip((Sink<Object>) next, count - 1);
    }

    /** What the last sink takes from a kernel. That of a forEach is compiled too, and takes nothing. */
    static char takes(Object sink) {
        if (sink instanceof ForEachOps.ForEachOp) {
            return NOTHING;
        }
        return sink instanceof ReduceOps.CountingSink ? COUNT : values(sink);
    }

    private static char values(Object sink) {
        if (sink instanceof SundaRelay relay) {
            return values(relay.rest);
        } else if (sink instanceof Sink.OfInt) {
            return INTS;
        } else if (sink instanceof Sink.OfLong) {
            return LONGS;
        }
        return sink instanceof Sink.OfDouble ? DOUBLES : OBJECTS;
    }

    /** Whether the last sink may get its values in another order. For a reduction, the compiler has the last word. */
    static boolean takesAnyOrder(Object sink) {
        char takes = takes(sink);
        return takes == NOTHING || takes == COUNT || (takes == INTS || takes == LONGS) && SundaShape.of(sink).isReduction;
    }

    /** The array in which the sink of {@code DoubleStream.sum} or {@code average} adds up. Null for any other sink. */
    static double[] totals(Object sink) {
        boolean isJdks = sink instanceof Sink.OfDouble && SundaShape.of(sink).holdsOnlyFunctionsOfDoubleStream(sink);
        Object state = isJdks && sink instanceof Supplier<?> box ? box.get() : null;
        return state instanceof double[] totals && (totals.length == 3 || totals.length == 4) ? totals : null;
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
        char takes = takes(sink);
        long size = takes == OBJECTS || takes == INTS ? Integer.BYTES : Long.BYTES;
        if (count * size > bytes || takes == OBJECTS != (objects != null)) {
            throw new InternalError("Sunda: the sink takes other values than the kernel gave");
        }
        if (objects == null) {
            deliver(sink, takes, address, count);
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
    private static void deliver(Sink<?> sink, char takes, long address, int count) {
        if (takes == INTS) {
            for (long k = 0; k < count; k++) {
                sink.accept(UNSAFE.getInt(address + k * Integer.BYTES));
            }
        } else if (takes == LONGS) {
            for (long k = 0; k < count; k++) {
                sink.accept(UNSAFE.getLong(address + k * Long.BYTES));
            }
        } else if (takes == DOUBLES) {
            for (long k = 0; k < count; k++) {
                sink.accept(UNSAFE.getDouble(address + k * Double.BYTES));
            }
        } else {
            // Behind a `flatMap`, a kernel counts by adding up longs.
            count((ReduceOps.CountingSink<?>) sink, UNSAFE.getLong(address));
        }
    }
}
