// expect: kernels=13 deopts cpu-only
import static java.util.stream.Collectors.*;

import java.util.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.*;

/** The functions inside comparators and collectors. A test asserts that kernels compute those that have a comment. */
public class Keys {
    static final int N = 5003;
    static final List<Integer> NUMBERS = new ArrayList<>(IntStream.range(0, N).map(k -> k * 7 % 4001).boxed().toList());
    static final AtomicInteger CALLS = new AtomicInteger();

    static Stream<Integer> all() {
        return NUMBERS.parallelStream();
    }

    static int score(int value) {
        for (int k = 0; k < 40; k++) value = (value ^ value >>> 11) * 0x2c1b3c6d + k;
        return value;
    }

    static synchronized int noted(int value) {
        CALLS.incrementAndGet();
        return value;
    }

    /** Uses its arguments up. */
    static int byDigits(int[] one, int[] other) {
        int order = 0;
        for (; order == 0 && (one[0] | other[0]) != 0; one[0] >>>= 4, other[0] >>>= 4) order = (one[0] & 15) - (other[0] & 15);
        return order;
    }

    public static void main(String[] args) {
        Show.digest("max", all().max(Comparator.comparing(v -> score(v) >> 24)).get()); // comparing
        Show.digest("min", all().map(v -> v + 1).min(Comparator.<Integer>comparingDouble(v -> 1.0 / score(v)).reversed()).get()); // reversed
        Show.digest("used up", all().max(Comparator.comparing(v -> new int[] {score(v)}, Keys::byDigits)).get());
        Show.digest("ties", all().max(Comparator.<Integer>comparingInt(v -> score(v) & 3).thenComparingLong(v -> score(-v))).get());
        Show.digest("groups", all().collect(groupingBy(v -> score(v) & 15, TreeMap::new, toList())).toString()); // groupingBy
        Show.digest("sums", all().collect(groupingBy(v -> score(v) & 7, summingDouble(v -> 1.0 / score(v + 1)))).toString());
        Show.digest("parts", all().collect(partitioningBy(v -> score(v) > 0, counting())).toString()); // partitioningBy
        Show.digest("map", all().collect(toMap(v -> score(v), v -> new ArrayList<>(List.of(v)), (a, b) -> { a.addAll(b); return a; })).toString());
        Show.digest("merged", all().collect(toMap(v -> score(v) & 255, v -> score(-v), Integer::sum)).toString()); // toMap
        Show.digest("average", all().collect(averagingLong(v -> score(v)))); // averagingLong
        Show.digest("summing", all().filter(v -> v % 3 > 0).collect(summingInt(v -> score(v)))); // summingInt
        Show.digest("mapping", all().collect(mapping(v -> "" + score(v) % 10, joining())));
        Show.digest("mapped first", all().collect(mapping(v -> (long) score(v), summingLong(v -> v / 3))));
        Show.digest("filtering", all().collect(filtering(v -> score(v) % 4 != 0, summingInt(v -> 1000 / (score(v) % 4)))));

        // Java calls a key as often as it compares, whether its effect is rare or not.
        Show.digest("rare effect", all().max(Comparator.comparingInt(v -> v == 700 ? noted(Integer.MAX_VALUE) : score(v))).get(), CALLS.getAndSet(0));
        Show.digest("effect", all().map(v -> v + 1).max(Comparator.comparingInt(v -> score(v) + CALLS.incrementAndGet() * 0)).get(), CALLS.get()); // has an effect
        Show.digest("alone", Stream.of(0).parallel().max(Comparator.comparingInt(v -> score(v) / v)).get());
        Show.failure("thrown", () -> all().collect(groupingBy(v -> score(v) / (v - 4000))));
        Show.failure("null", () -> all().collect(groupingBy(v -> score(v) == score(4000) ? null : 1)));
    }
}
