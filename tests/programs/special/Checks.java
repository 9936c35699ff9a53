// expect: kernels=1
import java.util.stream.IntStream;

/** Two loops each keep a total in memory, which needs a check that the arrays differ. Only in one are they the same. */
public class Checks {
    static void add(int i, long[] totals, long[] terms, double[] sums, double[] parts, int n) {
        for (int k = 0; k < n; k++) totals[i] += terms[n + k]; // apart
        for (int k = 0; k < n; k++) sums[i] += parts[n + k]; // the same
    }

    public static void main(String[] args) {
        int n = 500 + args.length;
        long[] totals = new long[n];
        long[] terms = new long[2 * n];
        double[] sums = new double[2 * n];
        double[] parts = sums;
        for (int k = n; k < 2 * n; k++) sums[k] = terms[k] = k;
        for (int round = 0; round < 20; round++) {
            IntStream.range(0, n).parallel().forEach(i -> add(i, totals, terms, sums, parts, n));
        }
        Show.digest("totals", totals, sums);
    }
}
