// expect: kernels=7
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Short streams in a large pool. Only those whose result cannot depend on their leaves may get larger ones. */
public class FullLeaves {
    public static void main(String[] args) {
        System.setProperty("java.util.concurrent.ForkJoinPool.common.parallelism", "63");
        int n = 1003;
        List<Integer> list = new ArrayList<>(IntStream.range(0, n + 9).boxed().toList());
        long[] longs = LongStream.range(0, n).toArray();
        for (int round = 0; round < 40; round++) {
            int[] out = new int[n];
            IntStream.range(0, n).parallel().forEach(i -> out[i] += i * i);
            Show.digest("stored", out, list.subList(4, n).parallelStream().mapToInt(i -> i * 3).toArray(),
                    Arrays.stream(longs).parallel().filter(x -> x % 3 != 0).toArray());
            System.out.println(IntStream.rangeClosed(Integer.MAX_VALUE - n, Integer.MAX_VALUE).parallel().map(i -> i ^ 5).sum());
            System.out.println(LongStream.rangeClosed(Long.MAX_VALUE - n, Long.MAX_VALUE).parallel().map(Show::mix).max());
            // These two count their leaves.
            System.out.println(IntStream.range(0, n).parallel().map(i -> i * 7).reduce(round % 3 == 0 ? 0 : 5, Integer::sum));
            System.out.println(IntStream.range(0, n).parallel().mapToDouble(i -> 1.0 / (i + 1)).reduce(1, Double::sum));
        }
    }
}
