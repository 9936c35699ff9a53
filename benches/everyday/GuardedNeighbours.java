import java.util.stream.IntStream;

/** A stencil that tests its own bounds. */
public class GuardedNeighbours {
    static final int N = 3000;

    static int around(int[][] g, int y, int x) {
        int sum = 0;
        for (int v = y - 1; v <= y + 1; v++)
            for (int u = x - 1; u <= x + 1; u++)
                if (v >= 0 && v < N && u >= 0 && u < N) sum += g[v][u];
        return sum;
    }

    public static void main(String[] args) {
        int[][] a = new int[N][N], b = new int[N][N];
        for (int i = 0; i < N * N; i += 7) a[i / N][i % N] = i & 255;
        for (int step = 0; step < 16; step++) {
            int[][] from = step % 2 == 0 ? a : b, to = step % 2 == 0 ? b : a;
            IntStream.range(0, N).parallel().forEach(y -> {
                for (int x = 0; x < N; x++) to[y][x] = around(from, y, x) & 255;
            });
        }
        System.out.println(java.util.Arrays.deepHashCode(a));
    }
}
