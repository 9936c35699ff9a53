// expect: what the comments at its loops say
import java.util.Arrays;
import java.util.SplittableRandom;

/** Arrays that one iteration makes for itself, and stores that go from row to row of a matrix while another is read. */
public class OwnArrays {
    static double[] column(double[][] rows, int index) {
        double[] column = new double[rows.length];
        for (int k = 0; k < column.length; k++) column[k] = rows[k][index];
        return column;
    }

    static double meanProduct(double[] x, double[] y) {
        double mean = 0;
        for (int k = 0; k < x.length; k++) mean += (x[k] * y[k] - mean) / (k + 1);
        return mean;
    }

    static void products(double[][] rows, int i, double[][] out) {
        for (int j = 0; j < out.length; j++) { // in a kernel
            out[i][j] = out[j][i] = meanProduct(column(rows, i), column(rows, j));
        }
    }

    static void distances(double[][] points, int i, double[][] out) {
        for (int j = 0; j < points.length; j++) { // in a kernel
            double sum = 0;
            for (int k = 0; k < points[i].length; k++) sum += Math.abs(points[i][k] - points[j][k]) / (k + 1);
            out[j][i] = sum;
        }
    }

    static void commonestDigits(int[] numbers, int[] out) {
        for (int i = 0; i < numbers.length; i++) { // in a kernel
            int[] counts = new int[16];
            for (int k = 0; k < 100; k++) counts[numbers[i] * (k + 1) >>> 28]++;
            int most = 0;
            for (int count : counts) most = Math.max(most, count);
            out[i] = most;
        }
    }

    /** Each iteration leaves its array to the next, so no lane may have one of its own. */
    static double[] handedOn(double[] x, double[] out) {
        double[] last = new double[40];
        for (int i = 0; i < x.length; i++) {
            double[] next = new double[40];
            for (int k = 0; k < next.length; k++) next[k] = x[i] / (k + 1);
            out[i] = meanProduct(next, next) + last[i % 40];
            last = next;
        }
        return last;
    }

    static double[][] matrix(SplittableRandom random, int height, int width) {
        double[][] rows = new double[height][];
        Arrays.setAll(rows, i -> random.doubles(width).toArray());
        return rows;
    }

    public static void main(String[] args) {
        SplittableRandom random = new SplittableRandom(1);
        double[][] out = new double[90][90];
        // The columns outgrow what a kernel first has room for, and then all that any has.
        for (int height : new int[] {3000, 300, 5000, 17_000}) {
            double[][] rows = matrix(random, height, 90);
            for (int i = 0; i < 3; i++) products(rows, i, out);
            Show.digest("columns of " + height, (Object) out);
        }

        double[][] points = matrix(random, 90, 90);
        distances(points, 5, out);
        Show.digest("apart", (Object) out);
        out[20] = points[21];
        distances(points, 5, out);
        distances(points, 6, points.clone());
        Show.digest("with rows in common", out, points);

        int[] most = new int[700];
        commonestDigits(random.ints(700).toArray(), most);
        double[] means = new double[300];
        Show.digest("others", most, handedOn(random.doubles(300).toArray(), means), means);

        points[50] = new double[3];
        try {
            products(points, 2, out);
        } catch (ArrayIndexOutOfBoundsException e) {
            Show.digest(e.getMessage(), (Object) out);
        }
    }
}
