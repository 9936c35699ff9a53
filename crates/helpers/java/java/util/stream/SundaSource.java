package java.util.stream;

import java.lang.annotation.Native;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;
import java.util.Spliterator;
import java.util.Spliterators;
import jdk.internal.misc.Unsafe;

/** One of the JDK's spliterators over a range, an array or a list: where its elements are, and how to make a part of it. */
final class SundaSource {
    // The types of element. The agent's build reads these.
    @Native static final char INT = 'I';
    @Native static final char LONG = 'J';
    @Native static final char DOUBLE = 'D';
    @Native static final char OBJECT = 'L';

    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    /** A list of more than two elements from {@code List.of}. */
    private static final List<Object> FIXED = List.of("", "", "");
    private static final SundaSource[] ALL = {
        new SundaSource(Streams.RangeIntSpliterator.class, INT),
        new SundaSource(Streams.RangeLongSpliterator.class, LONG),
        new SundaSource(Spliterators.spliterator(new int[0], 0), INT, "array"),
        new SundaSource(Spliterators.spliterator(new long[0], 0), LONG, "array"),
        new SundaSource(Spliterators.spliterator(new double[0], 0), DOUBLE, "array"),
        new SundaSource(Spliterators.spliterator(new Object[0], 0), OBJECT, "array"),
        new SundaSource(new ArrayList<>().spliterator(), OBJECT, "this$0", "elementData"),
        new SundaSource(new ArrayList<>().subList(0, 0).spliterator(), OBJECT, "this$0", "root", "elementData"),
        new SundaSource(FIXED.spliterator(), OBJECT, "list", "elements"),
    };

    /** One of the types above. */
    final char element;
    /** For keys. It is far from the numbers of shapes, to which it is added. */
    final long id;
    private final Class<?> type;
    private final long from;
    private final long to;
    /** Whether a range includes its end. */
    private final long last;
    /** The fields that lead to the array, if there is one. */
    private final long[] path;

    private SundaSource(Class<?> range, char element) {
        this.type = range;
        id = SundaShape.mix(0, type.getName().hashCode());
        this.element = element;
        from = UNSAFE.objectFieldOffset(range, "from");
        to = UNSAFE.objectFieldOffset(range, "upTo");
        last = UNSAFE.objectFieldOffset(range, "last");
        path = new long[0];
    }

    private SundaSource(Spliterator<?> sample, char element, String... names) {
        this.type = sample.getClass();
        id = SundaShape.mix(0, type.getName().hashCode());
        this.element = element;
        from = UNSAFE.objectFieldOffset(type, "index");
        to = UNSAFE.objectFieldOffset(type, "fence");
        last = 0;
        path = new long[names.length];
        Object holder = sample;
        for (int k = 0; k < names.length; k++) {
            path[k] = UNSAFE.objectFieldOffset(holder.getClass(), names[k]);
            holder = UNSAFE.getReference(holder, path[k]);
        }
    }

    /** Null for any other spliterator. */
    static SundaSource of(Spliterator<?> source) {
        for (SundaSource kind : ALL) {
            if (kind.type == source.getClass()) {
                // That spliterator serves all lists with random access.
                boolean isOtherList = kind == ALL[ALL.length - 1] && UNSAFE.getReference(source, kind.path[0]).getClass() != FIXED.getClass();
                return isOtherList ? null : kind;
            }
        }
        return null;
    }

    static SundaSource ofArrays(char element) {
        for (SundaSource kind : ALL) {
            if (kind.element == element && !kind.isRange()) {
                return kind;
            }
        }
        throw new IllegalArgumentException();
    }

    /** The type of the elements that the first of the stages takes. */
    static char elementOf(AbstractPipeline<?, ?, ?> last) {
        StreamShape shape = last.getSourceShape();
        return shape == StreamShape.INT_VALUE ? INT : shape == StreamShape.LONG_VALUE ? LONG : shape == StreamShape.DOUBLE_VALUE ? DOUBLE : OBJECT;
    }

    boolean isRange() {
        return path.length == 0;
    }

    private boolean isLongRange() {
        return element == LONG && isRange();
    }

    Object array(Spliterator<?> source) {
        Object holder = isRange() ? null : source;
        for (long offset : path) {
            holder = UNSAFE.getReference(holder, offset);
        }
        return holder;
    }

    boolean liesIn(Spliterator<?> source, Object array) {
        // Asking for the size also fixes the end of a list.
        return isRange() || source.estimateSize() >= 0 && first(source) >= 0 && UNSAFE.getInt(source, to) <= Array.getLength(array);
    }

    /** The first value of a range, or the first index of an array. */
    long first(Spliterator<?> source) {
        return isLongRange() ? UNSAFE.getLong(source, from) : UNSAFE.getInt(source, from);
    }

    void moveStart(Spliterator<?> source, long distance) {
        move(source, from, distance);
    }

    void moveEnd(Spliterator<?> source, long distance) {
        move(source, to, distance);
    }

    private void move(Spliterator<?> source, long field, long distance) {
        if (isLongRange()) {
            UNSAFE.putLong(source, field, UNSAFE.getLong(source, field) + distance);
        } else {
            UNSAFE.putInt(source, field, UNSAFE.getInt(source, field) + (int) distance);
        }
    }

    /** Leaves the spliterator as {@code forEachRemaining} would, and gives the number of elements that it had. */
    long take(Spliterator<?> source) {
        long count = isRange() ? source.estimateSize() : UNSAFE.getInt(source, to) - first(source);
        if (isLongRange()) {
            UNSAFE.putLong(source, from, UNSAFE.getLong(source, to));
        } else {
            UNSAFE.putInt(source, from, UNSAFE.getInt(source, to));
        }
        if (isRange()) {
            UNSAFE.putInt(source, last, 0);
        }
        return count;
    }

    /** Whether it is a range that includes its end. */
    boolean isClosed(Spliterator<?> source) {
        return isRange() && UNSAFE.getInt(source, last) > 0;
    }

    /** Only a closed range can end where its numbers would wrap around. */
    @SuppressWarnings("unchecked")
    Spliterator<Object> part(Spliterator<?> source, long first, long count, boolean isClosed) {
        int start = (int) first;
        long after = first + count;
        int end = (int) after;
        Object array = array(source);
        return (Spliterator<Object>) switch (element) {
            case INT -> isRange()
                ? new Streams.RangeIntSpliterator(start, isClosed ? end - 1 : end, isClosed)
                : Spliterators.spliterator((int[]) array, start, end, 0);
            case LONG -> isRange()
                ? new Streams.RangeLongSpliterator(first, isClosed ? after - 1 : after, isClosed)
                : Spliterators.spliterator((long[]) array, start, end, 0);
            case DOUBLE -> Spliterators.spliterator((double[]) array, start, end, 0);
            default -> path.length == 1 ? Spliterators.spliterator((Object[]) array, start, end, 0) : copy(source, start, end);
        };
    }

    /** It has the class of the source, so stack traces and the checks for changes are the list's own. */
    private Object copy(Spliterator<?> source, int start, int end) {
        Object copy = SundaCopies.of(source);
        UNSAFE.putInt(copy, from, start);
        UNSAFE.putInt(copy, to, end);
        return copy;
    }
}
