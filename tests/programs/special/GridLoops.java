// Plain loops that a GPU may take, and some that it must not.
public class GridLoops {
    static void scale(float[] from, float[] to, int shift, int end) {
        for (int i = 0; i < end; i++) to[i] = from[i + shift] * 1.5f + i * (i - 0.25f);
    }

    static void multiply(double[][] a, double[][] b, double[][] c) {
        for (int i = 0; i < c.length; i++) {
            for (int j = 0; j < b[0].length; j++) {
                double sum = 0;
                for (int k = 0; k < b.length; k++) sum += a[i][k] * b[k][j];
                c[i][j] = sum;
            }
        }
    }

    static void addOuterProduct(double[][] to, double[] left, double[] right) {
        for (int i = 0; i < to.length; i++) {
            for (int j = 0; j < right.length; j++) to[i][j] += left[i] * right[j];
        }
    }

    static int quotients(int[] by, int[] to) {
        int i = 3;
        for (; i <= by.length - 2; i++) to[i] = 1_000_000 / by[i] + (i ^ 5) * by[i + 1];
        return i;
    }

    static void prefixSums(long[] values) {
        for (int i = 1; i < values.length; i++) values[i] += values[i - 1] * 3 + i * 7L;
    }

    public static void main(String[] args) {
        float[] x = new float[300], y = new float[300];
        java.util.Arrays.fill(x, 0.1f);
        scale(x, y, 1, 299);
        scale(y, x, 0, 0);
        scale(y, x, 0, 300);
        Show.digest("scaled", x, y);
        scale(y, y, 1, 299);
        Show.digest("scaled in place", y);

        double[][] a = new double[21][9], b = new double[9][37], c = new double[21][37];
        for (int n = 0; n < 9 * 37; n++) a[n % 21][n % 9] = b[n / 37][n % 37] = Show.mix(n) % 100 / 7.0;
        multiply(a, b, c);
        Show.digest("product", (Object) c);
        c[4] = c[3];
        a[4][2] = 77;
        multiply(a, b, c);
        Show.digest("product with a row twice", (Object) c);
        addOuterProduct(c, b[0], b[1]);
        addOuterProduct(b, c[0], c[1]);
        addOuterProduct(b, c[0], b[4]);
        Show.digest("outer products", b, c);

        int[] by = new int[200], to = new int[200];
        java.util.Arrays.fill(by, 7);
        Show.digest("quotients " + quotients(by, to), to);
        java.util.Arrays.fill(by, 9);
        by[101] = 0;
        try {
            quotients(by, to);
        } catch (ArithmeticException thrown) {
            Show.digest("quotients as far as " + java.util.Arrays.toString(thrown.getStackTrace()), to);
        }

        long[] values = new long[200];
        prefixSums(values);
        Show.digest("sums", values);
    }
}
