import java.util.Arrays;
import java.util.stream.IntStream;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.VectorSpecies;

/** The workload by hand in the Vector API. Each row of b is added to the row of c, which keeps the order of the sums. */
final class MatMul implements Workload {
    private static final VectorSpecies<Double> LANES = DoubleVector.SPECIES_PREFERRED;
    private static final int N = 500;
    private final double[][] a = Data.matrix(1, N, N), b = Data.matrix(2, N, N), c = new double[N][N];

    @Override public void run() {
        IntStream.range(0, N).parallel().forEach(i -> {
            Arrays.fill(c[i], 0);
            for (int k = 0; k < N; k++) addScaled(c[i], a[i][k], b[k]);
        });
    }

    private static void addScaled(double[] sums, double factor, double[] row) {
        int j = 0;
        for (; j < LANES.loopBound(N); j += LANES.length()) {
            DoubleVector.fromArray(LANES, row, j).mul(factor).add(DoubleVector.fromArray(LANES, sums, j)).intoArray(sums, j);
        }
        for (; j < N; j++) sums[j] += factor * row[j];
    }

    @Override public long checksum() { return Data.digest(c); }
}
