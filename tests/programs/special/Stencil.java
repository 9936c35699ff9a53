// The steps of a two-array stencil, as streams and as plain loops. Its rows are long and it computes little of each, so that the
// copies matter and a stand-in for a GPU is quick. The nested classes are the programs.
import java.util.stream.IntStream;

public class Stencil {
    static final int ROWS = 34, COLUMNS = 1 << 14;

    static double[][] grid() {
        double[][] grid = new double[ROWS][COLUMNS];
        grid[9][3] = grid[20][4] = 1e6;
        return grid;
    }

    static void withStreams(int steps, int width) {
        double[][] a = grid(), b = grid();
        for (int step = 0; step < steps; step++) {
            double[][] from = a, to = b;
            IntStream.range(1, ROWS - 1).parallel().forEach(i -> {
                for (int j = 1; j < width; j++) to[i][j] = (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1]) / 4;
            });
            a = to;
            b = from;
        }
        show(a, b);
    }

    static void step(double[][] from, double[][] to, int width) {
        for (int i = 1; i < ROWS - 1; i++) {
            for (int j = 1; j < width; j++) to[i][j] = (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1]) / 4;
        }
    }

    static void withLoops(int steps, int width) {
        double[][] a = grid(), b = grid();
        for (int step = 0; step < steps; step++) {
            step(a, b, width);
            double[][] old = a;
            a = b;
            b = old;
        }
        show(a, b);
    }

    static void show(double[][] a, double[][] b) {
        System.out.println(java.util.Arrays.deepHashCode(a) + " " + java.util.Arrays.deepHashCode(b));
    }

    public static class OneStream {
        public static void main(String[] args) {
            withStreams(1, 6);
        }
    }

    public static class ThousandStreams {
        public static void main(String[] args) {
            withStreams(1000, 6);
        }
    }

    public static class ThousandLoops {
        public static void main(String[] args) {
            withLoops(1000, 6);
        }
    }
}
