// expect: what the comments at its loops say
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Filters that clamp, mirror, wrap or skip at the ends of their rows, in widths with no interior and with an odd one. */
public class Borders {
    static void clamped(float[] in, float[] out, int width, int height, int radius) {
        for (int y = 0; y < height; y++) { // in a kernel
            for (int x = 0; x < width; x++) {
                float sum = 0;
                for (int dx = -radius; dx <= radius; dx++) sum += in[y * width + Math.max(0, Math.min(width - 1, x + dx))];
                out[y * width + x] = sum;
            }
        }
    }

    static void mirrored(float[] in, float[] out, int width, int height) {
        for (int y = 0; y < height; y++) { // in a kernel
            for (int x = 0; x <= width - 1; x++) {
                int left = x - 1, right = x + 1;
                if (left < 0) left = -left;
                if (right >= width) right = 2 * width - 2 - right;
                out[y * width + x] = in[y * width + left] - in[y * width + right];
            }
        }
    }

    static void life(byte[] now, byte[] next, int width, int height) {
        IntStream.range(0, height).parallel().forEach(y -> {
            for (int x = 0; x < width; x++) {
                int alive = 0;
                for (int dy = -1; dy <= 1; dy++) {
                    for (int dx = -1; dx <= 1; dx++) alive += now[(y + dy + height) % height * width + (x + dx + width) % width];
                }
                next[y * width + x] = (byte) (alive == 3 || alive == 4 && now[y * width + x] == 1 ? 1 : 0);
            }
        });
    }

    /** The total goes from the first border through the interior to the second, in order. */
    static double skipped(float[] in, int length, int reach) {
        double total = 0;
        for (int x = 0; x < length; x++) { // in a kernel
            if (x - reach >= 0 && x + reach < length) total += Math.sqrt(in[x - reach] * in[x + reach]);
        }
        return total;
    }

    public static void main(String[] args) {
        SplittableRandom random = new SplittableRandom(1);
        for (int width : new int[] {333, 2, 17, 32, 33, 49, 64, 1000}) {
            int height = 23;
            float[] in = new float[width * height], blurred = in.clone(), edges = in.clone();
            byte[] now = new byte[in.length], next = now.clone();
            for (int i = 0; i < in.length; i++) now[i] = (byte) (2 * (in[i] = (float) random.nextDouble()));
            clamped(in, blurred, width, height, width == 64 ? 40 : 3);
            mirrored(in, edges, width, height);
            life(now, next, width, height);
            Show.digest("width " + width, blurred, edges, next, skipped(in, in.length, 21));
        }

        float[] tooShort = new float[300 * 5 - 100], out = new float[300 * 5];
        java.util.Arrays.fill(tooShort, 1);
        try {
            clamped(tooShort, out, 300, 5, 3);
        } catch (ArrayIndexOutOfBoundsException e) {
            Show.digest(e.getMessage(), out);
        }
    }
}
