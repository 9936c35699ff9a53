// expect: kernels=9 deopts cpu-only
import java.util.*;
import java.util.stream.*;

/** Elements that pass on any number of values. */
public class FlatMaps {
    static final int N = 1201;

    static IntStream all() {
        return IntStream.range(0, N).parallel();
    }

    static synchronized long rarely(long value) {
        return -value;
    }

    public static void main(String[] args) {
        int[][] rows = new int[N][];
        Arrays.setAll(rows, i -> IntStream.range(0, i % 23).map(k -> (int) Show.mix(i + k)).toArray());
        Show.digest("sum", all().flatMap(i -> IntStream.range(0, i % 37)).mapToLong(k -> Show.mix(k)).sum());
        Show.digest("count", all().flatMap(i -> IntStream.rangeClosed(0, i % 37).map(k -> k * i)).filter(v -> v % 3 == 0).count());
        Show.digest("arrays", Arrays.stream(rows).parallel().flatMapToInt(row -> Arrays.stream(row)).max().getAsInt());
        Show.digest("none", all().flatMap(i -> IntStream.range(0, -i)).min().isPresent());
        Show.digest("objects", all().boxed().flatMap(i -> IntStream.range(0, i % 9).mapToObj(k -> new int[] {i, k})).mapToInt(pair -> pair[0] ^ pair[1]).sum());
        Show.digest("mapMulti", all().mapMulti((i, next) -> {
            for (int value : rows[i]) if (value > 0) next.accept(value);
        }).reduce(0, (a, b) -> a ^ b));
        // The inner stream ends in a sink of the same class.
        Show.digest("inner sum", all().flatMap(i -> IntStream.range(0, 3).map(k -> IntStream.range(0, i % 5 + k).sum())).sum());
        int[] table = new int[N * 8];
        all().flatMap(i -> IntStream.range(8 * i, 8 * i + i % 8)).forEach(k -> table[k] = k * k);
        Show.digest("forEach", table);
        Show.digest("leaves midway", all().flatMap(i -> IntStream.range(i * 9, i * 9 + 9)).mapToLong(k -> k % 1000 == 4 ? rarely(k) : k).sum());
        Show.digest("in order", all().flatMap(i -> IntStream.range(0, i % 5)).toArray());
        Show.failure("thrown", () -> all().flatMap(i -> IntStream.range(0, 4).map(k -> 7 / (4 * i + k - 2002))).sum());
    }
}
