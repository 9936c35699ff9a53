import java.util.stream.IntStream;

/** Heat spreads over a square, with a stream for each step. A GPU gains only if the two arrays stay on it. */
final class Steps implements Workload {
    private static final int N = 512, STEPS = 100;

    private double[][] heat;

    @Override public void run() {
        double[][] now = new double[N][N], next = new double[N][N];
        for (int i = 1; i < N - 1; i++) now[i][i] = now[i][N / 2] = 1000;
        for (int step = 0; step < STEPS; step++) {
            double[][] from = now, to = next;
            IntStream.range(1, N - 1).parallel().forEach(i -> {
                for (int j = 1; j < N - 1; j++) {
                    to[i][j] = (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1]) * 0.25;
                }
            });
            now = to;
            next = from;
        }
        heat = now;
    }

    @Override public long checksum() { return Data.digest(heat); }
}
