// expect: kernels=4 deopts
import java.util.stream.IntStream;

/** Products, of which a GPU's work-item computes several rows and columns, in sizes that are not round. */
public class GridTiles {
    static void product(double[][] a, double[][] b, double[][] c) {
        IntStream.range(0, a.length).parallel().forEach(i -> {
            for (int j = 0; j < b[0].length; j++) {
                double sum = 0;
                for (int k = 0; k < b.length; k++) sum += a[i][k] * b[k][j];
                c[i][j] = sum;
            }
        });
    }

    static void addProduct(double[][] a, double[][] b, double[][] c, int columns) {
        IntStream.range(0, a.length).parallel().forEach(i -> {
            for (int j = 1; j <= columns; j++) {
                for (int k = 0; k < b.length; k++) c[i][j] += a[i][k] * b[k][j];
            }
        });
    }

    static void flatProduct(double[] a, double[] b, double[] c, int rows, int steps, int columns) {
        IntStream.range(0, rows).parallel().forEach(i -> {
            for (int j = 0; j < columns; j++) {
                double sum = 0;
                for (int k = 0; k < steps; k++) sum += a[i * steps + k] * b[k * columns + j];
                c[i * columns + j] -= sum;
            }
        });
    }

    static void distances(double[][] p, double[][] q, float[][] d, int dimensions) {
        IntStream.range(0, p.length).parallel().forEach(i -> {
            for (int j = 0; j < q.length; j++) {
                double sum = 0;
                for (int k = 0; k < dimensions; k++) sum += (p[i][k] - q[j][k]) * (p[i][k] - q[j][k]);
                d[i][j] = (float) Math.sqrt(sum);
            }
        });
    }

    static double[][] matrix(int rows, int columns) {
        double[][] matrix = new double[rows][columns];
        for (int at = 0; at < rows * columns; at++) matrix[at / columns][at % columns] = Show.mix(at + rows) % 1000 / 7.0;
        return matrix;
    }

    public static void main(String[] args) {
        int steps = 41;
        for (int[] sizes : new int[][] {{41, 133}, {18, 3}, {7, 300}, {520, 10}}) {
            int rows = sizes[0], columns = sizes[1];
            double[][] a = matrix(rows, steps), b = matrix(steps, columns), c = matrix(rows, columns);
            product(a, b, c);
            addProduct(a, b, c, columns - 2);
            double[] flat = matrix(1, rows * columns)[0];
            flatProduct(matrix(1, rows * steps)[0], matrix(1, steps * columns)[0], flat, rows, steps, columns);
            float[][] d = new float[rows][columns];
            distances(a, matrix(columns, steps), d, steps);
            Show.digest(rows + " by " + columns, c, flat, d);
        }

        // A row in the middle of a tile is short. Only that row's stores are certain.
        double[][] a = matrix(23, steps), b = matrix(steps, 70), c = matrix(23, 70);
        c[10] = new double[37];
        Show.failure("a short row", () -> product(a, b, c));
        Show.digest("its start", c[10]);
    }
}
