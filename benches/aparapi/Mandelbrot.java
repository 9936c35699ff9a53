import com.aparapi.Kernel;

/** The workload as a kernel of Aparapi. */
final class Mandelbrot implements Workload {
    private final Pixel kernel = new Pixel(1024, 768, 256);

    static final class Pixel extends Kernel {
        final int width, height, limit;
        final int[] counts;

        Pixel(int width, int height, int limit) {
            this.width = width;
            this.height = height;
            this.limit = limit;
            counts = new int[width * height];
        }

        @Override public void run() {
            int p = getGlobalId();
            double cr = -2.0 + 3.0 * (p % width) / width;
            double ci = -1.0 + 2.0 * (p / width) / height;
            double zr = 0, zi = 0;
            int n = 0;
            while (n < limit && zr * zr + zi * zi <= 4.0) {
                double next = zr * zr - zi * zi + cr;
                zi = 2.0 * zr * zi + ci;
                zr = next;
                n++;
            }
            counts[p] = n;
        }
    }

    @Override public void run() { FirstDevice.run(kernel, kernel.counts.length); }

    @Override public long checksum() { return Data.digest(kernel.counts); }
}
