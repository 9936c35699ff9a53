import java.util.stream.IntStream;

/** A Gaussian density at each point, with the JVM's own bits for exp. */
final class Density implements Workload {
    private final double[] points = Data.matrix(1, 1, 500_000)[0], densities = new double[points.length];
    private double mean = 0.4, deviation = 0.2;

    @Override public void run() {
        IntStream.range(0, points.length).parallel().forEach(i -> {
            double z = (points[i] - mean) / deviation;
            densities[i] = Math.exp(-0.5 * z * z) / (deviation * Math.sqrt(2 * Math.PI));
        });
    }

    @Override public long checksum() { return Data.digest(new double[][] {densities}); }
}
