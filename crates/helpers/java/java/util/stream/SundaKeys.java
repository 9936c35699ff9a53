package java.util.stream;

import java.lang.reflect.Field;
import java.util.Comparator;
import java.util.function.BiConsumer;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.function.ToIntFunction;
import java.util.function.ToLongFunction;
import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.Hidden;

/**
 * Lets a kernel compute the <i>keys</i> of a reduction: the functions that {@code Comparator.comparing}, {@code groupingBy},
 * {@code toMap}, {@code summingDouble} and their like apply to each element.
 *
 * <p>It is the kernel's last sink but one, and emits each element with its keys. The reduction's own sink then takes the
 * element, while it holds a copy of the JDK's functions in which each key is a {@link Key}, which looks the result up.
 * That cannot be told from Java, since keys are computed only in a kernel that has no effect. An element that leaves such
 * a kernel runs again from its start, through the JDK's own sinks.
 */
final class SundaKeys implements Sink<Object> {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final Keyed NOTHING = new Keyed(new Object());
    private static final int MAX_DEPTH = 6;

    final SundaRelay relay;
    private final Key first = new Key();
    private final Key second = new Key();
    /** The field of the reduction's sink that holds its function, and the two things that it may hold. */
    private final long field;
    private final Object original;
    private final Object copy;

    private SundaKeys(Sink<Object> reduction, long field) {
        this.field = field;
        relay = new SundaRelay(reduction, false);
        relay.keys = this;
        original = UNSAFE.getReference(reduction, field);
        copy = withKeys(original, MAX_DEPTH);
    }

    /** Null if the sink has no keys. */
    static SundaKeys of(Sink<Object> sink) {
        if (!SundaShape.of(sink).isReduction || SundaSinks.takes(sink) != SundaSinks.OBJECTS) {
            return null;
        }
        for (Field field : SundaCopies.fieldsOf(sink)) {
            if (field.getName().equals("val$accumulator") || field.getName().equals("val$operator")) {
                SundaKeys keys = new SundaKeys(sink, UNSAFE.objectFieldOffset(field));
                return keys.copy == keys.original ? null : keys;
            }
        }
        return null;
    }

    /** The function itself if it has no keys. Only those count that get every element. */
    private Object withKeys(Object function, int depth) {
        if (depth == 0 || function == null || !SundaShape.of(function).holdsKeys) {
            return function;
        }
        Object copy = function;
        Field inner = null;
        boolean groups = false;
        for (Field field : SundaCopies.fieldsOf(function)) {
            Class<?> type = field.getType();
            Key free = first.kind == Key.NONE ? first : second;
            if (free.kind == Key.NONE && free.become(type, function, field)) {
                copy = replace(copy, field, free);
            } else if (inner == null && (type == BiConsumer.class || type == BinaryOperator.class || type == Comparator.class)) {
                inner = field;
            }
            groups |= type == Supplier.class;
        }
        // What follows a key gets its result, or only some elements. But `groupingBy`, which has a supplier, passes all on.
        if (inner == null || copy != function && !groups || second.kind != Key.NONE) {
            return copy;
        }
        Object held = UNSAFE.getReference(function, UNSAFE.objectFieldOffset(inner));
        Object heldCopy = withKeys(held, depth - 1);
        return heldCopy == held ? copy : replace(copy, inner, heldCopy);
    }

    private static Object replace(Object holder, Field field, Object value) {
        Object copy = SundaCopies.of(holder);
        UNSAFE.putReference(copy, UNSAFE.objectFieldOffset(field), value);
        return copy;
    }

    /** The compiler makes this true where the keys are worth computing, and the kernel has no effect. */
    private static boolean areComputed() {
        return false;
    }

    @Hidden
    @Override
    public void accept(Object element) {
        Object value = element;
        if (areComputed()) {
            Keyed keyed = new Keyed(element);
            keyed.firstObject = first.objectOf(element);
            keyed.firstBits = first.bitsOf(element);
            keyed.secondObject = second.objectOf(element);
            keyed.secondBits = second.bitsOf(element);
            value = keyed;
        }
        // The compiler knows the last sink by a call through this interface.
        Sink<Object> last = relay;
        last.accept(value);
    }

    @Hidden
    void deliver(Keyed keyed) {
        first.offer(keyed, true);
        second.offer(keyed, false);
        UNSAFE.putReference(relay.rest, field, copy);
        try {
            relay.rest.accept(keyed.element);
        } finally {
            UNSAFE.putReference(relay.rest, field, original);
        }
    }

    /** An element and its keys, each of which is an object or a number's bits. */
    static final class Keyed {
        final Object element;
        Object firstObject;
        Object secondObject;
        long firstBits;
        long secondBits;
        /** Whether the program has been given each object. */
        boolean isFirstUsed;
        boolean isSecondUsed;

        Keyed(Object element) {
            this.element = element;
        }

        /** Says whether the key may be handed out. Java makes one for each call, and a comparator may change that. */
        boolean use(boolean isFirst) {
            boolean wasUsed = isFirst ? isFirstUsed : isSecondUsed;
            isFirstUsed |= isFirst;
            isSecondUsed |= !isFirst;
            return !wasUsed || isImmutable(isFirst ? firstObject : secondObject);
        }

        private static boolean isImmutable(Object key) {
            return key instanceof Double || key instanceof Integer || key instanceof Long || key instanceof Float
                || key instanceof String || key instanceof Enum || key instanceof Character || key instanceof Boolean;
        }
    }

    /** Stands in for one of the program's functions. */
    static final class Key implements Function<Object, Object>, Predicate<Object>, ToIntFunction<Object>,
            ToLongFunction<Object>, ToDoubleFunction<Object> {
        static final int NONE = 0;
        private static final int OBJECT = 1;
        private static final int BOOLEAN = 2;
        private static final int INT = 3;
        private static final int LONG = 4;
        private static final int DOUBLE = 5;

        /** The compiler takes it to stay as it is. */
        int kind;
        private Object function;
        private boolean isFirst;
        /** A comparator also asks for the best element so far, which is the previous one or was so before. */
        private Keyed current = NOTHING;
        private Keyed previous = NOTHING;
        private Keyed best = NOTHING;

        /** Says whether the field holds a key. */
        boolean become(Class<?> type, Object holder, Field field) {
            kind = type == Function.class ? OBJECT
                : type == Predicate.class ? BOOLEAN
                : type == ToIntFunction.class ? INT
                : type == ToLongFunction.class ? LONG
                : type == ToDoubleFunction.class ? DOUBLE
                : NONE;
            function = kind == NONE ? null : UNSAFE.getReference(holder, UNSAFE.objectFieldOffset(field));
            return kind != NONE;
        }

        @Hidden
        @SuppressWarnings("unchecked")
        Object objectOf(Object element) {
            return kind == OBJECT ? ((Function<Object, Object>) function).apply(element) : null;
        }

        @Hidden
        @SuppressWarnings("unchecked")
        long bitsOf(Object element) {
            return switch (kind) {
                case BOOLEAN -> ((Predicate<Object>) function).test(element) ? 1 : 0;
                case INT -> ((ToIntFunction<Object>) function).applyAsInt(element);
                case LONG -> ((ToLongFunction<Object>) function).applyAsLong(element);
                case DOUBLE -> Double.doubleToRawLongBits(((ToDoubleFunction<Object>) function).applyAsDouble(element));
                default -> 0;
            };
        }

        void offer(Keyed keyed, boolean isFirst) {
            this.isFirst = isFirst;
            previous = current;
            current = keyed;
        }

        /** Null for an element that Java ran. Its key may have an effect, so that is computed as often as in Java. */
        private Keyed find(Object element) {
            if (element == current.element) {
                return current;
            }
            best = element == previous.element ? previous : best;
            return element == best.element ? best : null;
        }

        @Hidden
        private long bits(Object element) {
            Keyed keyed = find(element);
            return keyed == null ? bitsOf(element) : isFirst ? keyed.firstBits : keyed.secondBits;
        }

        @Hidden
        @Override
        public Object apply(Object element) {
            Keyed keyed = find(element);
            return keyed == null || !keyed.use(isFirst) ? objectOf(element) : isFirst ? keyed.firstObject : keyed.secondObject;
        }

        @Hidden
        @Override
        public boolean test(Object element) {
            return bits(element) != 0;
        }

        @Hidden
        @Override
        public int applyAsInt(Object element) {
            return (int) bits(element);
        }

        @Hidden
        @Override
        public long applyAsLong(Object element) {
            return bits(element);
        }

        @Hidden
        @Override
        public double applyAsDouble(Object element) {
            return Double.longBitsToDouble(bits(element));
        }
    }
}
