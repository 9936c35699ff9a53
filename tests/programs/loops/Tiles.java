// expect: what the comments at its loops say
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Nests whose sums are computed for many rows at once, in sizes that are not round, and with rows that are shared or short. */
public class Tiles {
    static void product(double[][] a, double[][] b, double[][] c) {
        for (int i = 0; i < c.length; i++) { // in a kernel
            for (int j = 0; j < c[i].length; j++) {
                double sum = 0;
                for (int k = 0; k < a[i].length; k++) sum += a[i][k] * b[k][j];
                c[i][j] = sum;
            }
        }
    }

    static void addProduct(double[][] a, double[][] b, double[][] c, int columns, int steps) {
        for (int i = 0; i < c.length; i++) { // in a kernel
            for (int j = 0; j < columns; j++) {
                for (int k = 0; k < steps; k++) c[i][j] += a[i][k] * b[k][j];
            }
        }
    }

    static void rowByRow(double[][] a, double[][] b, double[][] c, int columns, int steps) {
        for (int i = 0; i < c.length; i++) { // in a kernel
            for (int j = 0; j < columns; j++) c[i][j] *= 1.25;
            for (int k = 0; k < steps; k++) {
                for (int j = 0; j < columns; j++) c[i][j] += 1.5 * a[i][k] * b[k][j];
            }
        }
    }

    static void flatRowByRow(float[] a, float[] b, float[] c, int rows, int columns, int steps) {
        for (int i = 0; i < rows; i++) { // in a kernel
            for (int k = 0; k < steps; k++) {
                float factor = a[i * steps + k];
                for (int j = 0; j < columns; j++) c[i * columns + j] += factor * b[k * columns + j];
            }
        }
    }

    static void withRunningIndexes(float[] a, float[] b, float[] c, int rows, int columns, int steps) {
        for (int i = 0; i < rows; i++) { // in a kernel
            int left = i * steps, right = 0;
            while (right != steps * columns) {
                int out = i * columns, end = right + columns;
                float factor = a[left++];
                while (right < end) c[out++] += factor * b[right++];
            }
        }
    }

    static void flatAndTransposed(float[] a, float[] b, float[] c, int rows, int columns, int steps) {
        for (int i = 0; i < rows; i++) { // in a kernel
            for (int j = 0; j < columns; j++) {
                c[i * columns + j] = 0;
                for (int k = 0; k < steps; k++) c[i * columns + j] += a[i * steps + k] * b[j * steps + k];
            }
        }
    }

    static void columnByColumn(double[][] a, double[][] b, double[][] c, int rows, int columns, int steps) {
        for (int j = 0; j < columns; j++) { // in a kernel, by a check of rows
            for (int k = 0; k < steps; k++) {
                for (int i = 0; i < rows; i++) c[i][j] += a[i][k] * b[k][j];
            }
        }
    }

    static void flatColumnByColumn(float[] a, float[] b, float[] c, int rows, int columns, int steps, int stride) {
        for (int j = 0; j < columns; j++) { // in a kernel
            for (int i = 0; i < rows; i++) {
                for (int k = 0; k < steps; k++) c[i * stride + j] += a[i * steps + k] * b[k * columns + j];
            }
        }
    }

    static void stepByStep(double[][] a, double[][] b, double[][] c, int rows, int columns, int steps) {
        for (int k = 0; k < steps; k++) { // in a kernel
            for (int i = 0; i < rows; i++) {
                for (int j = 0; j < columns; j++) c[i][j] += a[i][k] * b[k][j];
            }
        }
    }

    static void stepByStepDownColumns(double[][] a, double[][] b, double[][] c, int first, int rows, int columns, int steps) {
        for (int k = first; k < steps; k++) { // in a kernel, by a check of rows
            for (int j = first; j < columns; j++) {
                for (int i = first; i < rows; i++) c[i][j] += a[i][k] * b[k][j];
            }
        }
    }

    static void scatter(double[][] samples, float[] sums, int size) {
        for (double[] sample : samples) { // in a kernel
            for (int j = 0; j < size; j++) {
                for (int i = 0; i < size; i++) sums[i * size + j] += sample[i] * sample[j];
            }
        }
    }

    static void nearest(double[][] points, double[][] centres, int[] labels, int dimensions) {
        for (int i = 0; i < labels.length; i++) { // in a kernel
            double least = Double.MAX_VALUE;
            for (int j = 0; j < centres.length; j++) {
                double sum = 0;
                for (int k = 0; k < dimensions; k++) sum += Math.abs(points[i][k] - centres[j][k]);
                if (sum < least) {
                    least = sum;
                    labels[i] = j;
                }
            }
        }
    }

    static void inParallel(double[][] a, double[][] b, double[][] c) {
        IntStream.range(0, c.length).parallel().forEach(i -> {
            for (int j = 0; j < b[0].length; j++) {
                double sum = 0;
                for (int k = 0; k < b.length; k++) sum += a[i][k] * b[k][j];
                c[i][j] = sum;
            }
        });
    }

    static final SplittableRandom RANDOM = new SplittableRandom(1);

    static double[][] matrix(int height, int width) {
        double[][] rows = new double[height][];
        Arrays.setAll(rows, i -> RANDOM.doubles(width, -1, 1).toArray());
        return rows;
    }

    static float[] floats(int length) {
        float[] floats = new float[length];
        for (int i = 0; i < length; i++) floats[i] = (float) RANDOM.nextDouble();
        return floats;
    }

    public static void main(String[] args) {
        for (int[] sizes : new int[][] {{150, 67, 45}, {7, 1, 300}, {66, 130, 1}, {40, 5000, 33}, {130, 40, 50}}) {
            int rows = sizes[0], columns = sizes[1], steps = sizes[2];
            double[][] a = matrix(rows, steps), b = matrix(steps, columns), c = matrix(rows, columns), d = matrix(rows, columns);
            product(a, b, c);
            addProduct(a, b, d, columns, steps);
            float[] flat = new float[rows * columns];
            flatAndTransposed(floats(rows * steps), floats(columns * steps), flat, rows, columns, steps);
            rowByRow(a, b, d, columns, steps);
            flatRowByRow(floats(rows * steps), floats(columns * steps), flat, rows, columns, steps);
            withRunningIndexes(floats(rows * steps), floats(columns * steps), flat, rows, columns, steps);
            columnByColumn(a, b, d, rows, columns, steps);
            flatColumnByColumn(floats(rows * steps), floats(columns * steps), flat, rows, columns, steps, columns);
            stepByStep(a, b, d, rows, columns, steps);
            stepByStepDownColumns(a, b, d, rows % 3, rows, columns, steps);
            float[] sums = new float[steps * steps];
            scatter(a, sums, steps);
            int[] labels = new int[rows];
            nearest(a, matrix(columns, steps), labels, steps);
            Show.digest(Arrays.toString(sizes), c, d, flat, sums, labels);
            inParallel(a, b, d);
            System.out.println(Arrays.deepEquals(c, d));
        }

        double[][] a = matrix(90, 90), b = matrix(90, 90), c = matrix(90, 90);
        c[31] = c[30];
        addProduct(a, b, c, 90, 90);
        rowByRow(a, b, c, 90, 90);
        columnByColumn(a, b, c, 90, 90, 90);
        Show.digest("one row twice", (Object) c);
        c[40] = b[70];
        product(a, b, c);
        float[] square = floats(8100);
        flatAndTransposed(square, floats(8100), square, 90, 90, 90);
        flatRowByRow(floats(8100), square, square, 90, 90, 90);
        withRunningIndexes(floats(8100), square, square, 90, 90, 90);
        withRunningIndexes(floats(8100), floats(8100), square, 90, 0, 90);
        flatColumnByColumn(floats(8100), floats(8100), square, 90, 90, 90, 20);
        Show.digest("into its own input", b, c, square);
        a[50] = new double[3];
        int[] labels = new int[90];
        try {
            nearest(a, b, labels, 90);
        } catch (ArrayIndexOutOfBoundsException e) {
            Show.digest(e.getMessage(), labels);
        }
        double[][] left = matrix(90, 90), sums = matrix(90, 90);
        left[50] = Arrays.copyOf(left[50], 70);
        try {
            stepByStep(left, matrix(90, 90), sums, 90, 90, 90);
        } catch (ArrayIndexOutOfBoundsException e) {
            Show.digest(e.getMessage(), (Object) sums);
        }
        stepByStep(sums, matrix(90, 90), sums, 90, 90, 90);
        Show.digest("step by step into its own input", (Object) sums);
    }
}
