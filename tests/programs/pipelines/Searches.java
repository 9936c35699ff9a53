// expect: kernels=5 cpu-only
import java.util.ArrayList;
import java.util.Arrays;
import java.util.ConcurrentModificationException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Matching and finding on each kind of source, effects and exceptions in them, and lists that change. */
public class Searches {
    public static void main(String[] args) {
        int n = 100_003;
        double[] values = IntStream.range(0, n).mapToDouble(i -> Show.mix(i) % 1000).toArray();
        List<Integer> list = IntStream.range(0, n).boxed().collect(Collectors.toCollection(ArrayList::new));
        System.out.println(Arrays.stream(values).parallel().allMatch(v -> v < 1000));
        System.out.println(LongStream.range(0, n).parallel().map(i -> i * i).anyMatch(square -> square == 99_990L * 99_990));
        System.out.println(list.parallelStream().filter(i -> i > n - 50 && values[i] > 0).findFirst());
        System.out.println(list.subList(5, n).parallelStream().mapToLong(i -> 3L * i).filter(v -> v == 3L * n - 3).findAny());
        System.out.println(IntStream.range(0, n).parallel().mapToObj(i -> new int[] {i, n - i}).filter(p -> p[1] < 9).findFirst().orElseThrow()[0]);

        int[] seen = new int[n];
        System.out.println(IntStream.range(0, n).parallel().noneMatch(i -> ++seen[i] > 1) + " " + Arrays.stream(seen).sum());
        try {
            IntStream.range(0, n).parallel().anyMatch(i -> 1 / (i - 70_000) > 1);
        } catch (ArithmeticException thrown) {
            System.out.println(thrown.getClass());
        }
        try {
            list.parallelStream().forEach(i -> {
                if (i == 0) list.add(n);
            });
        } catch (ConcurrentModificationException thrown) {
            System.out.println(thrown.getClass());
        }
    }
}
