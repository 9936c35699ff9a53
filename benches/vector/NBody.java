import java.util.stream.IntStream;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorSpecies;

/** The workload by hand in the Vector API, with a lane for each body. */
final class NBody implements Workload {
    private static final VectorSpecies<Float> LANES = FloatVector.SPECIES_PREFERRED;
    private static final int N = 6144;
    private final float[] x = Data.floats(1, N), y = Data.floats(2, N), z = Data.floats(3, N), mass = Data.floats(4, N);
    private final float[] acceleration = new float[3 * N];

    @Override public void run() {
        IntStream.range(0, N / LANES.length()).parallel().forEach(group -> {
            int first = group * LANES.length();
            float[] sums = pulls(first);
            for (int k = 0; k < sums.length; k++) acceleration[3 * (first + k % LANES.length()) + k / LANES.length()] = sums[k];
        });
    }

    private float[] pulls(int i) {
        FloatVector xi = FloatVector.fromArray(LANES, x, i), yi = FloatVector.fromArray(LANES, y, i), zi = FloatVector.fromArray(LANES, z, i);
        FloatVector ax = FloatVector.zero(LANES), ay = ax, az = ax, one = FloatVector.broadcast(LANES, 1f);
        for (int j = 0; j < N; j++) {
            FloatVector dx = one.broadcast(x[j]).sub(xi), dy = one.broadcast(y[j]).sub(yi), dz = one.broadcast(z[j]).sub(zi);
            FloatVector inverse = one.div(dx.mul(dx).add(dy.mul(dy)).add(dz.mul(dz)).add(0.01f).sqrt());
            FloatVector pull = inverse.mul(mass[j]).mul(inverse).mul(inverse);
            ax = ax.add(dx.mul(pull));
            ay = ay.add(dy.mul(pull));
            az = az.add(dz.mul(pull));
        }
        float[] sums = new float[3 * LANES.length()];
        ax.intoArray(sums, 0);
        ay.intoArray(sums, LANES.length());
        az.intoArray(sums, 2 * LANES.length());
        return sums;
    }

    @Override public long checksum() { return Data.digest(acceleration); }
}
