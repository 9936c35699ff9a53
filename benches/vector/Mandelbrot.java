import java.util.stream.IntStream;
import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/** The workload by hand in the Vector API. The width is a multiple of any number of lanes. */
final class Mandelbrot implements Workload {
    private static final VectorSpecies<Double> LANES = DoubleVector.SPECIES_PREFERRED;
    private static final int WIDTH = 1024, HEIGHT = 768, LIMIT = 256;
    private final int[] counts = new int[WIDTH * HEIGHT];
    private final double[] columns = IntStream.range(0, WIDTH).mapToDouble(x -> -2.0 + 3.0 * x / WIDTH).toArray();

    @Override public void run() {
        IntStream.range(0, HEIGHT).parallel().forEach(y -> {
            double[] times = new double[WIDTH];
            for (int x = 0; x < WIDTH; x += LANES.length()) escapeTimes(x, -1.0 + 2.0 * y / HEIGHT, times);
            for (int x = 0; x < WIDTH; x++) counts[y * WIDTH + x] = (int) times[x];
        });
    }

    /** A point that has escaped never comes back, so no mask is carried round. */
    private void escapeTimes(int x, double ci, double[] times) {
        DoubleVector cr = DoubleVector.fromArray(LANES, columns, x), zr = DoubleVector.zero(LANES), zi = zr, n = zr;
        for (int step = 0; step < LIMIT; step++) {
            DoubleVector rr = zr.mul(zr), ii = zi.mul(zi);
            VectorMask<Double> stays = rr.add(ii).compare(VectorOperators.LE, 4.0);
            if (!stays.anyTrue()) break;
            n = n.add(1, stays);
            zi = zr.mul(2.0).mul(zi).add(ci);
            zr = rr.sub(ii).add(cr);
        }
        n.intoArray(times, x);
    }

    @Override public long checksum() { return Data.digest(counts); }
}
