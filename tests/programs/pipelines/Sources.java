// expect: kernels=3
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Arrays, slices, lists, parallelSetAll, and streams inside streams. */
public class Sources {
    record Trade(double price, int amount) {}

    public static void main(String[] args) {
        int n = 200_003;
        double[] prices = new double[n];
        Arrays.parallelSetAll(prices, i -> (Show.mix(i) & 0xFFFF) / 64.0);
        System.out.println(Arrays.stream(prices, 17, n - 5).parallel().map(p -> p * p).sum());
        List<Trade> trades = new ArrayList<>();
        for (int i = 0; i < n; i++) trades.add(new Trade(prices[i], i % 90));
        System.out.println(trades.parallelStream().mapToDouble(t -> t.price() * t.amount()).sum());
        System.out.println(trades.subList(100, n - 100).parallelStream().filter(t -> t.price() > 512).count());
        System.out.println(List.copyOf(trades).parallelStream().mapToInt(Trade::amount).sum());
        long[][] grid = new long[600][700];
        IntStream.range(0, 600).parallel().forEach(y -> IntStream.range(0, 700).forEach(x -> grid[y][x] = Show.mix(x * 1000 + y)));
        IntStream.range(0, 600).parallel().forEach(y -> IntStream.range(0, 700).parallel().forEach(x -> grid[y][x] >>= x % 9));
        Show.digest("rows", (Object) Arrays.stream(grid).parallel().mapToLong(row -> Arrays.stream(row).map(v -> v % 1000).sum()).toArray());
    }
}
