import java.util.stream.IntStream;

/** The softmax of each row, with the JVM's own bits for exp. */
final class Softmax implements Workload {
    private static final int ROWS = 2000, COLUMNS = 500;
    private final double[][] scores = Data.matrix(1, ROWS, COLUMNS), shares = new double[ROWS][COLUMNS];

    @Override public void run() {
        IntStream.range(0, ROWS).parallel().forEach(i -> {
            double[] row = scores[i], out = shares[i];
            double most = Double.NEGATIVE_INFINITY, sum = 0;
            for (double score : row) most = Math.max(most, score);
            for (int j = 0; j < row.length; j++) sum += out[j] = Math.exp(8 * (row[j] - most));
            for (int j = 0; j < row.length; j++) out[j] /= sum;
        });
    }

    @Override public long checksum() { return Data.digest(shares); }
}
