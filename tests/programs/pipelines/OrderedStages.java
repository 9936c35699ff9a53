// expect: kernels=13 cpu-only
import java.util.*;
import java.util.stream.*;

/** The stages in front of one that keeps the order. */
public class OrderedStages {
    static final int N = 9001;

    static IntStream all() {
        return IntStream.range(0, N).parallel();
    }

    static int work(int value) {
        return (int) (Show.mix(value) >>> 44);
    }

    public static void main(String[] args) {
        long[] hash = {0};
        all().map(i -> work(i)).filter(v -> v % 3 > 0).forEachOrdered(v -> hash[0] = 31 * hash[0] + v);
        all().mapToDouble(i -> 1.0 / work(i)).forEachOrdered(v -> hash[0] = 31 * hash[0] + Double.doubleToLongBits(v));
        all().mapToObj(i -> List.of(work(i), i)).forEachOrdered(v -> hash[0] = 31 * hash[0] + v.hashCode());
        Show.digest("in order", hash);
        Show.digest("limit", all().map(i -> work(i)).limit(N - 70).toArray());
        Show.digest("limit, then more", all().mapToLong(i -> work(i)).skip(33).limit(N - 70).sum());
        Show.digest("filtered", all().filter(i -> work(i) % 5 == 0).limit(700).toArray());
        Show.digest("filtered, then more", all().filter(i -> work(i) % 7 == 0).skip(5).limit(900).sum());
        Show.digest("objects", all().mapToObj(i -> (long) work(i)).filter(v -> v % 2 == 0).limit(2000).toList().toArray());
        Show.digest("takeWhile", all().map(i -> i == 7000 ? -1 : work(i)).takeWhile(v -> v >= 0).toArray());
        Show.digest("dropWhile", all().mapToDouble(i -> i == 300 ? -1 : work(i)).dropWhile(v -> v >= 0).sum());
        Show.digest("distinct", all().mapToObj(i -> work(i) % 977).distinct().toArray());
        Show.digest("in front of flatMap", all().map(i -> work(i) % 4).flatMap(v -> IntStream.range(0, v)).toArray());
        Show.digest("in front of flatMap, found", all().map(i -> work(i)).flatMap(v -> IntStream.of(v, -v)).filter(v -> v % 5003 == 0).findFirst().orElse(0));

        // The leftmost leaf stops at its limit, so the element behind that neither throws nor counts.
        int[] calls = new int[N];
        Show.digest("beyond", all().peek(i -> calls[i]++).filter(i -> 10 / (i - 3) != 77).limit(3).toArray(), calls[3], calls[4]);
        Show.digest("beyond, no effect", all().filter(i -> 10 / (i - 3) != 77).limit(3).toArray());
        Show.failure("thrown before", () -> all().map(i -> 10 / (i - 4000)).forEachOrdered(v -> {}));
        Show.failure("thrown behind", () -> all().map(i -> i - 4000).forEachOrdered(v -> hash[0] = 10 / v));
    }
}
