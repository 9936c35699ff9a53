import java.util.stream.IntStream;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.VectorSpecies;

/** The workload by hand in the Vector API. */
final class Heat implements Workload {
    private static final VectorSpecies<Double> LANES = DoubleVector.SPECIES_PREFERRED;
    private static final int N = 1000;
    private final double[][] now = Data.matrix(1, N, N), next = new double[N][N];

    @Override public void run() {
        IntStream.range(1, N - 1).parallel().forEach(i -> {
            double[] above = now[i - 1], below = now[i + 1], row = now[i], out = next[i];
            int j = 1;
            for (; j <= LANES.loopBound(N - 2); j += LANES.length()) {
                DoubleVector.fromArray(LANES, above, j).add(DoubleVector.fromArray(LANES, below, j))
                        .add(DoubleVector.fromArray(LANES, row, j - 1)).add(DoubleVector.fromArray(LANES, row, j + 1))
                        .mul(0.25).intoArray(out, j);
            }
            for (; j < N - 1; j++) out[j] = 0.25 * (above[j] + below[j] + row[j - 1] + row[j + 1]);
        });
    }

    @Override public long checksum() { return Data.digest(next); }
}
