// expect: kernels=3 deopts
import java.util.stream.IntStream;

/** Lanes along an inner loop look as if they ran in order: when rows overlap, are short, or end in an exception. */
public class InnerLanes {
    static void shift(int[] from, int[] to, int by) {
        for (int x = 0; x < 900; x++) to[x + by] = from[x] * 3 + 1;
    }

    public static void main(String[] args) {
        int height = 300;
        int[][] a = new int[height][1000], b = new int[height][1000];
        for (int y = 0; y < height; y++) for (int x = 0; x < 1000; x++) a[y][x] = (int) Show.mix(x + 1000 * y);
        IntStream.range(0, height).parallel().forEach(y -> shift(a[y], y % 50 == 49 ? a[y] : b[y], y % 70));
        IntStream.range(0, height).parallel().forEach(y -> {
            for (int x = y; x < 3 * y + 1; x++) b[y][x] += a[y][Math.max(x - 1, 0)] + a[y][Math.min(x + 1, 999)];
        });
        int[] stoppedAt = new int[height];
        IntStream.range(0, height).parallel().forEach(y -> {
            int x = 0;
            try {
                for (int k = 0; k < 1000; k++) b[y][k] += 1000 / (y % 40 == 7 ? k - y - 300 : k + 1);
                x = -1;
            } catch (ArithmeticException zero) {
                x = y;
            }
            stoppedAt[y] = x;
        });
        IntStream.range(0, height).parallel().forEach(y -> {
            for (int x = 0; x < 1000; x++) {
                int sum = 0;
                for (int k = 0; k < 9; k++) sum += a[(y + k) % height][x];
                if (sum > 0) b[y][x] ^= sum;
            }
        });
        Show.digest("rows", a, b, stoppedAt);
    }
}
