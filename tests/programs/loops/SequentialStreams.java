// expect: what the comments at its loops say
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** They keep their order, and stop where Java does. */
public class SequentialStreams {
    static double root(int i) {
        return Math.sqrt(i) / (i + 0.5);
    }

    public static void main(String[] args) {
        int n = 20_000;
        double[] x = new double[n], y = new double[n];
        Arrays.setAll(x, i -> root(i)); // in a kernel
        IntStream.range(0, n).forEach(i -> y[i] = root(i) * x[i]); // in a kernel
        System.out.println(IntStream.range(0, n).mapToDouble(i -> root(i)).sum()); // in a kernel
        System.out.println(LongStream.rangeClosed(1, n).map(k -> k * k % 1009 ^ k * 77).sum()); // in a kernel
        System.out.println(Arrays.stream(x).filter(v -> Math.sqrt(v) / (v + 1) > 0.1).count()); // in a kernel
        Show.digest("arrays", x, y, IntStream.range(0, n).mapToDouble(i -> root(i)).toArray()); // in a kernel

        List<double[]> points = new ArrayList<>();
        for (int i = 0; i < 2000; i++) points.add(new double[] {x[i], y[i]});
        System.out.println(points.stream().mapToDouble(p -> Math.sqrt(p[0] / (p[1] + 1))).max()); // in a kernel

        Arrays.setAll(y, i -> i == 0 ? 1 : y[i - 1] * 0.5 + x[i]);
        Show.digest("each from the last", y);
        double[] out = new double[n];
        try {
            IntStream.range(0, n).forEach(i -> out[i] = root(i) / x[i + 7000]);
        } catch (ArrayIndexOutOfBoundsException thrown) {
            Show.digest(thrown + " " + Arrays.toString(thrown.getStackTrace()), out);
        }
    }
}
