// expect: what the comments at its loops say
import java.util.SplittableRandom;

/** What an iteration finds is what those before it have left, however the arrays lie. Sums of doubles keep their order. */
public class InOrder {
    double mass;
    int hits;

    static void shift(int[] to, int[] from, int distance, int n) {
        for (int i = 100; i < n; i++) to[i + distance] = from[i] * 31 + (from[i] >> 3) + i; // in a kernel
    }

    static void recurrence(double[] x) {
        for (int i = 1; i < x.length; i++) x[i] = Math.sqrt(x[i - 1] * 0.5 + x[i]); // in Java: loop-dependence
    }

    static void rowSums(double[][] rows, double[] weights, double[] out) {
        for (int i = 0; i < rows.length; i++) { // in a kernel
            out[i] = dot(rows[i], weights);
        }
    }

    static double dot(double[] x, double[] y) {
        double sum = 0;
        for (int k = 0; k < y.length; k++) sum += x[k] / y[k];
        return sum;
    }

    static String firstOfTheLeast(double[] x) {
        double least = Double.MAX_VALUE, sum = 0;
        int at = -1;
        for (int i = 0; i < x.length; i++) { // in a kernel
            double value = Math.rint(Math.sqrt(x[i]) / 0.01);
            sum += value / 7;
            if (value < least) {
                least = value;
                at = i;
            }
        }
        return least + " at " + at + " of " + sum;
    }

    static double sumBeforeUpdate(double[] row, double[] out, int n) {
        double sum = 0;
        for (int i = 0; i < n; i++) { // in a kernel
            sum += row[i];
            double part = 0;
            for (int k = 0; k < n; k++) part += 0.25 * n;
            out[i] = part;
            row[i] += 3;
        }
        return sum;
    }

    void tally(double[] x) {
        for (int i = 0; i < x.length; i++) { // in a kernel
            mass += Math.sqrt(x[i]) / (x[i] + 3);
            if (x[i] > 0.5) hits++;
        }
    }

    public static void main(String[] args) {
        SplittableRandom random = new SplittableRandom(1);
        int[] other = new int[1200];
        shift(other, random.ints(1200).toArray(), 0, 1000);
        for (int distance = -70; distance <= 70; distance++) {
            int[] both = random.ints(1200).toArray();
            shift(both, both, distance, 1000);
            Show.digest("distance " + distance, both, other);
        }

        double[] x = random.doubles(5000).toArray(), weights = random.doubles(200, 1, 2).toArray(), out = new double[200];
        System.out.println(firstOfTheLeast(x));
        System.out.println(sumBeforeUpdate(weights, out, 150));
        InOrder totals = new InOrder();
        totals.tally(x);
        recurrence(x);
        Show.digest("totals", totals.mass, totals.hits, x);

        double[][] rows = new double[200][];
        for (int i = 0; i < rows.length; i++) rows[i] = random.doubles(200 + i % 3).toArray();
        rowSums(rows, weights, out);
        Show.digest("apart", out);
        rowSums(rows, weights, rows[77]);
        rowSums(rows, weights, weights);
        Show.digest("into its own inputs", rows, weights);
    }
}
