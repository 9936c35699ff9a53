import java.util.stream.IntStream;

/** One stream, run once, that takes the plain JVM about two seconds on two cores. */
public final class Once {
    public static void main(String[] args) {
        int width = 4800, height = 3600, limit = 256;
        System.out.println(IntStream.range(0, width * height).parallel().mapToLong(p -> {
            double cr = -2.0 + 3.0 * (p % width) / width, ci = -1.0 + 2.0 * (p / width) / height, zr = 0, zi = 0;
            int n = 0;
            for (; n < limit && zr * zr + zi * zi <= 4.0; n++) {
                double next = zr * zr - zi * zi + cr;
                zi = 2.0 * zr * zi + ci;
                zr = next;
            }
            return n;
        }).sum());
    }
}
