// kernels=4 jvm=-Djava.util.concurrent.ForkJoinPool.common.parallelism=7
// Totals whose bits depend on the JDK's leaves, and a product.
import java.util.stream.IntStream;

public class GridSums {
    public static void main(String[] args) {
        int[] visits = new int[5000];
        System.out.println(IntStream.range(0, 5000).parallel().mapToDouble(i -> 1e9 / (i - 2500.3) + visits[i]++).sum());
        System.out.println(IntStream.range(0, 5000).parallel().filter(i -> i % 700 < 300 && i % 3 > 0).mapToDouble(i -> 0.1 * i).average());
        System.out.println(IntStream.range(7, 5000).parallel().mapToDouble(i -> 1.0 / i).reduce(1, (a, b) -> a - b));
        System.out.println(IntStream.range(0, 5000).parallel().map(i -> 2 * i + 1).reduce(1, (a, b) -> a * b));
        Show.digest("visits", visits);
    }
}
