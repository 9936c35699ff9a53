package java.util.stream;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import jdk.internal.misc.Unsafe;

/** What sort a class is of, and what it adds to the key of a pipeline. A key is a hash of numbers, so it keeps no class alive. */
final class SundaShape {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final AtomicLong COUNT = new AtomicLong();
    /** How deeply functions that capture functions are told apart. */
    private static final int MAX_DEPTH = 3;

    // The JDK's classes of each sort, by the starts of their names.
    private static final String[] NOTICING_CHANGES = {
        "java.util.HashMap$", "java.util.TreeMap$KeySpliterator", "java.util.TreeMap$ValueSpliterator",
        "java.util.TreeMap$EntrySpliterator", "java.util.IdentityHashMap$", "java.util.LinkedList$", "java.util.Vector$",
        "java.util.PriorityQueue$",
    };
    // An `ArrayDeque` is in neither list: Java's elements see a change to it as nulls, and a batch would hide that.
    private static final String[] RUNNING_NO_PROGRAM = {
        "java.util.concurrent.ConcurrentHashMap$", "java.util.stream.SpinedBuffer$",
        "java.util.stream.Nodes$InternalNodeSpliterator$", "java.lang.StringLatin1$Chars", "java.lang.StringUTF16$Chars",
        "java.util.stream.Streams$StreamBuilderImpl",
    };
    private static final String[] SPLITTING_INTO_ARRAYS = {
        "java.util.Spliterators$IteratorSpliterator", "java.util.Spliterators$IntIteratorSpliterator",
        "java.util.Spliterators$LongIteratorSpliterator", "java.util.Spliterators$DoubleIteratorSpliterator",
        "java.util.Spliterators$Abstract",
    };
    private static final String[] HOLDING_KEYS = {
        "java.util.stream.Collectors$$Lambda", "java.util.Comparator$$Lambda", "java.util.function.BinaryOperator$$Lambda",
        "java.util.Collections$ReverseComparator2",
    };
    private static final String[] STOPPING_EARLY = {"java.util.stream.SliceOps$", "java.util.stream.WhileOps$"};

    private static final ClassValue<SundaShape> SHAPES = new ClassValue<>() {
        @Override
        protected SundaShape computeValue(Class<?> type) {
            return new SundaShape(type);
        }
    };

    final long id = COUNT.incrementAndGet();
    /** Those that go when this class is unloaded. */
    final Queue<SundaAccount> accounts = new ConcurrentLinkedQueue<>();
    final boolean isReduction;
    final boolean isSearch;
    /** A stage such as {@code limit} or {@code takeWhile}, or its sink. */
    final boolean mayStopEarly;
    final boolean isDistinct;
    /** A spliterator that calls none of the program's code to find its elements. */
    final boolean runsNoProgram;
    /** One of those that throws if its collection has changed. */
    final boolean noticesChanges;
    final boolean splitsIntoArrays;
    /** See {@link SundaKeys}. */
    final boolean holdsKeys;
    /** The JDK's own classes count as the oldest. */
    private final long age;
    private final boolean isLambdaOrAnonymous;
    private final boolean isFunctionOfDoubleStream;
    /** Where a stage or a terminal operation holds its functions, or a lambda what it captured. */
    private final long[] offsets;
    /** Where a reduction holds its identity, if that is an int or a long. */
    private long identity;
    private boolean isIdentityLong;

    private SundaShape(Class<?> type) {
        String name = type.getName();
        boolean isLambda = type.isHidden() && name.contains("$$Lambda");
        age = type.getClassLoader() == null ? 0 : -id;
        isReduction = name.startsWith("java.util.stream.ReduceOps$");
        isSearch = name.startsWith("java.util.stream.MatchOps$") || name.startsWith("java.util.stream.FindOps$");
        mayStopEarly = startsWithAny(name, STOPPING_EARLY);
        isDistinct = name.startsWith("java.util.stream.DistinctOps$");
        noticesChanges = startsWithAny(name, NOTICING_CHANGES);
        runsNoProgram = noticesChanges || startsWithAny(name, RUNNING_NO_PROGRAM);
        Class<?> parent = type.getSuperclass();
        splitsIntoArrays = startsWithAny(name, SPLITTING_INTO_ARRAYS) || parent != null && startsWithAny(parent.getName(), SPLITTING_INTO_ARRAYS);
        holdsKeys = startsWithAny(name, HOLDING_KEYS);
        isFunctionOfDoubleStream = isLambda && name.startsWith("java.util.stream.DoublePipeline$$Lambda");
        int simpleName = name.lastIndexOf('$') + 1;
        isLambdaOrAnonymous = isLambda || simpleName < name.length() && Character.isDigit(name.charAt(simpleName));
        // To list the fields of any other class could load their types.
        Field[] fields = isLambda || name.startsWith("java.util.stream.") ? type.getDeclaredFields() : new Field[0];
        long[] found = new long[fields.length];
        int count = 0;
        for (Field field : fields) {
            Class<?> held = field.getType();
            if (isReduction && (held == int.class || held == long.class)) {
                identity = UNSAFE.objectFieldOffset(field);
                isIdentityLong = held == long.class;
            }
            boolean mayBeFunction = isLambda ? !held.isPrimitive() && !held.isArray() : held.isInterface();
            if (mayBeFunction && !Modifier.isStatic(field.getModifiers())) {
                found[count++] = UNSAFE.objectFieldOffset(field);
            }
        }
        offsets = Arrays.copyOf(found, count);
    }

    private static boolean startsWithAny(String name, String[] starts) {
        for (String start : starts) {
            if (name.startsWith(start)) {
                return true;
            }
        }
        return false;
    }

    static SundaShape of(Object object) {
        return SHAPES.get(object.getClass());
    }

    static long mix(long hash, long number) {
        long z = (hash + number) * 0x9E3779B97F4A7C15L;
        z = (z ^ z >>> 29) * 0xBF58476D1CE4E5B9L;
        return z ^ z >>> 32;
    }

    /** Whether a reduction's result depends on its leaves is decided by whether its identity is 0, 1 or another. */
    long identityClass(Object holder) {
        long value = identity == 0 ? 0 : isIdentityLong ? UNSAFE.getLong(holder, identity) : UNSAFE.getInt(holder, identity);
        return value == 0 || value == 1 ? value : 2;
    }

    /** Whether {@code holder} is a reduction's sink for which {@code DoubleStream} itself has given all the functions. */
    boolean holdsOnlyFunctionsOfDoubleStream(Object holder) {
        for (long offset : offsets) {
            Object held = UNSAFE.getReference(holder, offset);
            if (held == null || !of(held).isFunctionOfDoubleStream) {
                return false;
            }
        }
        return isReduction && offsets.length > 0;
    }

    /** A quick hash of the classes of the functions that a stage or a terminal operation holds. */
    long glance(long hash, Object holder) {
        for (long offset : offsets) {
            Object held = UNSAFE.getReference(holder, offset);
            hash = 1_000_003 * hash + (held == null ? 0 : held.getClass().hashCode());
        }
        return hash + id;
    }

    /** Mixes in the functions that {@code holder}, an object of this shape, holds. */
    long mixFunctions(long hash, Object holder, int depth) {
        for (long offset : offsets) {
            Object held = UNSAFE.getReference(holder, offset);
            SundaShape shape = held == null ? null : of(held);
            if (shape != null && (depth == 0 || shape.isLambdaOrAnonymous)) {
                hash = mix(hash, shape.id);
                hash = depth < MAX_DEPTH ? shape.mixFunctions(hash, held, depth + 1) : hash;
            }
        }
        return hash;
    }

    /** Of {@code other} and the functions that {@link #mixFunctions} mixes in, the one that was seen last and may be unloaded. */
    SundaShape newest(SundaShape other, Object holder, int depth) {
        for (long offset : offsets) {
            Object held = UNSAFE.getReference(holder, offset);
            SundaShape shape = held == null ? null : of(held);
            if (shape != null && (depth == 0 || shape.isLambdaOrAnonymous)) {
                other = shape.age < other.age ? shape : other;
                other = depth < MAX_DEPTH ? shape.newest(other, held, depth + 1) : other;
            }
        }
        return other;
    }

    /** Puts the functions of a stage or a terminal operation in front of the others. */
    void addFunctions(Object holder, List<Object> functions) {
        for (long offset : offsets) {
            Object held = UNSAFE.getReference(holder, offset);
            if (held != null) {
                functions.add(0, held);
            }
        }
    }
}
