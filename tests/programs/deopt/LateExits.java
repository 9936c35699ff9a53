// expect: kernels=5 deopts not-cuda not-hsail
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/** Each element does its loops in lanes, and then something that only the JVM can. */
public class LateExits {
    record Result(int index, long value, double[] parts) {}

    private static long greatest;

    static long solve(int seed) {
        long value = seed;
        for (int k = 0; k < 300 + seed % 7; k++) value = Show.mix(value);
        return value;
    }

    static synchronized void offer(long value) {
        greatest = Math.max(greatest, value);
    }

    static synchronized long reject(int index, long value) {
        if (index == 2777) throw new IllegalStateException("rejected " + value);
        return value;
    }

    public static void main(String[] args) {
        IntStream.range(0, 4000).parallel().forEach(i -> offer(solve(i)));
        System.out.println(greatest);

        List<Result> results = Collections.synchronizedList(new ArrayList<>());
        IntStream.range(0, 4000).parallel().forEach(i -> {
            Result result = new Result(i, solve(i), new double[] {i, 0.5});
            if (result.value % 3 != 0) results.add(result);
        });
        System.out.println(results.size() + " " + results.stream().mapToLong(it -> it.value ^ (long) it.parts[0]).sum());

        Map<Integer, Long> byIndex = new ConcurrentHashMap<>();
        int[] visits = new int[4000];
        IntStream.range(0, 4000).parallel().forEach(i -> {
            visits[i]++;
            byIndex.put(i, solve(i));
        });
        Show.digest("map " + byIndex.hashCode(), (Object) visits);

        System.out.println(IntStream.range(0, 4000).parallel().mapToObj(i -> i + ": " + solve(i)).toList().hashCode());
        long[] kept = new long[4000];
        IntStream.range(0, 2700).parallel().forEach(i -> kept[i] = reject(i, solve(i)));
        Show.digest("kept", (Object) kept);
        Show.failure("late", () -> IntStream.range(0, 4000).parallel().mapToLong(i -> reject(i, solve(i))).sum());
    }
}
