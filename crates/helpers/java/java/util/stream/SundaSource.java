package java.util.stream;

import java.lang.reflect.Array;
import java.util.Spliterator;
import java.util.Spliterators;
import jdk.internal.misc.Unsafe;

/** One of the JDK's spliterators over a range or an array: where its elements are, and how to make a part of it. */
final class SundaSource {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final SundaSource[] ALL = {
        new SundaSource(Streams.RangeIntSpliterator.class, 'I', false),
        new SundaSource(Streams.RangeLongSpliterator.class, 'J', false),
        new SundaSource(Spliterators.spliterator(new int[0], 0).getClass(), 'I', true),
        new SundaSource(Spliterators.spliterator(new long[0], 0).getClass(), 'J', true),
        new SundaSource(Spliterators.spliterator(new double[0], 0).getClass(), 'D', true),
        new SundaSource(Spliterators.spliterator(new Object[0], 0).getClass(), 'L', true),
    };

    /** The first letter of an element's descriptor. */
    final char element;
    private final Class<?> type;
    private final boolean isArray;
    private final long from;
    private final long to;
    /** The array, or whether a range includes its end. */
    private final long other;

    private SundaSource(Class<?> type, char element, boolean isArray) {
        this.type = type;
        this.element = element;
        this.isArray = isArray;
        from = UNSAFE.objectFieldOffset(type, isArray ? "index" : "from");
        to = UNSAFE.objectFieldOffset(type, isArray ? "fence" : "upTo");
        other = UNSAFE.objectFieldOffset(type, isArray ? "array" : "last");
    }

    /** Null for any other spliterator. */
    static SundaSource of(Spliterator<?> source) {
        for (SundaSource kind : ALL) {
            if (kind.type == source.getClass()) {
                return kind.isArray && !kind.isInsideArray(source) ? null : kind;
            }
        }
        return null;
    }

    /** A kernel does not check the bounds of its source. */
    private boolean isInsideArray(Spliterator<?> source) {
        return first(source) >= 0 && UNSAFE.getInt(source, to) <= Array.getLength(array(source));
    }

    private boolean isLongRange() {
        return element == 'J' && !isArray;
    }

    Object array(Spliterator<?> source) {
        return isArray ? UNSAFE.getReference(source, other) : null;
    }

    /** The first value of a range, or the first index of an array. */
    long first(Spliterator<?> source) {
        return isLongRange() ? UNSAFE.getLong(source, from) : UNSAFE.getInt(source, from);
    }

    /** Leaves the spliterator as {@code forEachRemaining} would, and gives the number of elements that it had. */
    long take(Spliterator<?> source) {
        long count = isArray ? UNSAFE.getInt(source, to) - first(source) : source.estimateSize();
        if (isLongRange()) {
            UNSAFE.putLong(source, from, UNSAFE.getLong(source, to));
        } else {
            UNSAFE.putInt(source, from, UNSAFE.getInt(source, to));
        }
        if (!isArray) {
            UNSAFE.putInt(source, other, 0);
        }
        return count;
    }

    /** A range is closed only if its end would wrap around. */
    @SuppressWarnings("unchecked")
    Spliterator<Object> part(Object array, long first, long count) {
        int start = (int) first;
        long after = first + count;
        int end = (int) after;
        return (Spliterator<Object>) switch (element) {
            case 'I' -> isArray
                ? Spliterators.spliterator((int[]) array, start, end, 0)
                : new Streams.RangeIntSpliterator(start, end < start ? end - 1 : end, end < start);
            case 'J' -> isArray
                ? Spliterators.spliterator((long[]) array, start, end, 0)
                : new Streams.RangeLongSpliterator(first, after < first ? after - 1 : after, after < first);
            case 'D' -> Spliterators.spliterator((double[]) array, start, end, 0);
            default -> Spliterators.spliterator((Object[]) array, start, end, 0);
        };
    }
}
