import java.util.stream.IntStream;

/** A sequential DoubleStream.sum() inside the element. */
public class InnerDoubleSum {
    public static void main(String[] args) {
        int n = 16_000;
        double[] x = IntStream.range(0, n).mapToDouble(i -> Math.sin(i) * 100).toArray();
        double total = IntStream.range(0, n).parallel()
            .mapToDouble(i -> IntStream.range(0, n).mapToDouble(j -> 1 / Math.sqrt(1 + (x[i] - x[j]) * (x[i] - x[j]))).sum())
            .sum();
        System.out.println(total);
    }
}
