// expect: kernels=5
import java.util.Arrays;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Each pipeline runs several times. A line that ends with a comment has one that a test looks for. */
public class Profiled {
    static final int N = 96;

    record Twice() implements IntUnaryOperator {
        @Override
        public int applyAsInt(int x) {
            return 2 * x;
        }
    }

    static IntStream all(int count) {
        return IntStream.range(0, count).parallel();
    }

    static int around(int[][] grid, int y, int x) {
        int sum = 0;
        for (int v = y - 1; v <= y + 1; v++) {
            for (int u = x - 1; u <= x + 1; u++) {
                if (v >= 0 && v < N && u >= 0 && u < N) sum += grid[v][u];
            }
        }
        return sum;
    }

    static int sum(int[] row) {
        if (row.length == 20) return row[0] + row[19];
        if (row.length == 30) return row[0] + row[29];
        int sum = 0;
        for (int value : row) sum += value;
        return sum;
    }

    static int median(int[] samples, int from) {
        int[] window = Arrays.copyOfRange(samples, from, from + 9);
        Arrays.sort(window);
        return window[4];
    }

    static int late(int[] samples, int i, int round) {
        if (round >= 3) return samples[i] / 3 + samples[i + 1];
        return samples[i];
    }

    public static void main(String[] args) {
        int[][] grid = new int[N][N], next = new int[N][N], rows = new int[4000][5];
        int[] samples = new int[4009], out = new int[4000];
        Arrays.setAll(samples, i -> (int) Show.mix(i) >> 24);
        for (int i = 0; i < N * N; i++) grid[i / N][i % N] = rows[i % 4000][i % 5] = samples[i % 4000];
        // No sample of this array has an object, so only the profile knows its class.
        IntUnaryOperator[] sparse = new IntUnaryOperator[4000];
        for (int i = 17; i < 200; i++) sparse[i] = new Twice();
        for (int round = 0; round < 6; round++) {
            int now = round;
            all(N).forEach(y -> { for (int x = 0; x < N; x++) next[y][x] += around(grid, y, x); }); // stencil
            all(4000).forEach(i -> out[i] += sum(rows[i])); // fast paths
            all(4000).forEach(i -> out[i] += median(samples, i)); // sort
            all(4000).forEach(i -> out[i] += sparse[17 + i % 100].applyAsInt(i)); // receiver
            all(4000).forEach(i -> out[i] += late(samples, i, now)); // late path
            Show.digest("round " + round, out, next[round], next[N - 1]);
        }
    }
}
