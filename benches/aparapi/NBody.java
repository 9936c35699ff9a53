import com.aparapi.Kernel;

/** The workload as a kernel of Aparapi. */
final class NBody implements Workload {
    private static final int N = 6144;
    private final Body kernel = new Body();

    static final class Body extends Kernel {
        final float[] x = Data.floats(1, N), y = Data.floats(2, N), z = Data.floats(3, N), mass = Data.floats(4, N);
        final float[] acceleration = new float[3 * N];

        @Override public void run() {
            int i = getGlobalId();
            float ax = 0, ay = 0, az = 0;
            for (int j = 0; j < x.length; j++) {
                float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
                float inverse = 1f / sqrt(dx * dx + dy * dy + dz * dz + 0.01f);
                float pull = mass[j] * inverse * inverse * inverse;
                ax += dx * pull;
                ay += dy * pull;
                az += dz * pull;
            }
            acceleration[3 * i] = ax;
            acceleration[3 * i + 1] = ay;
            acceleration[3 * i + 2] = az;
        }
    }

    @Override public void run() { FirstDevice.run(kernel, N); }

    @Override public long checksum() { return Data.digest(kernel.acceleration); }
}
