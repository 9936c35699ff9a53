// expect: kernels=6
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Compensated sums whose leaves are long enough to be added up in pieces. */
public class LongSums {
    static double cold(int i) { return String.valueOf(i).length() / 7.0; }

    public static void main(String[] args) {
        SplittableRandom random = new SplittableRandom(1);
        for (int n : new int[] {100_003, 2049, 300_000}) {
            double[] signed = random.doubles(n, -1, 1).toArray(), odd = signed.clone();
            Show.digest("smooth", IntStream.range(0, n).parallel().mapToDouble(i -> 4 / (1 + 1e-9 * i * i)).sum());
            Show.digest("filtered", Arrays.stream(signed).parallel().filter(v -> v > -0.3).map(v -> v * 3.3).average().orElse(0));
            Show.digest("wide", IntStream.range(0, n).parallel().mapToDouble(i -> signed[i] * (1L << i % 60)).sum());
            Show.digest("with exits", IntStream.range(0, n).parallel().mapToDouble(i -> i % 5003 == 9 ? cold(i) : i / 3.0).sum());
            for (double value : new double[] {Double.NaN, Double.POSITIVE_INFINITY, Double.MAX_VALUE, 1e300}) {
                odd[n / 3] = odd[n / 3 + 5] = value;
                Show.digest("with " + value, Arrays.stream(odd).parallel().map(v -> v + 0.1).sum());
            }
            // This array is the program's own, and only looks like the JDK's.
            Show.digest("own totals", Arrays.stream(signed).parallel().map(v -> v * v)
                .collect(() -> new double[3], (totals, v) -> totals[2] += v, (totals, more) -> totals[2] += more[2]));
        }
    }
}
