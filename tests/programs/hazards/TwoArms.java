// expect: kernels=4 deopts not-cuda
import java.util.stream.IntStream;

/** A loop stores in one arm of a branch and throws in the other. Iterations after the exception store nothing. */
public class TwoArms {
    static final int HEIGHT = 300, WIDTH = 1000;
    static final int[][] inputs = new int[HEIGHT][WIDTH], counts = new int[HEIGHT][WIDTH];
    static final long[][] shares = new long[HEIGHT][WIDTH];

    public static void main(String[] args) {
        for (int y = 0; y < HEIGHT; y++) for (int x = 0; x < WIDTH; x++) inputs[y][x] = (int) Show.mix(x + WIDTH * y) | 1;
        for (int y = 7; y < HEIGHT; y += 40) inputs[y][y] = 0;

        IntStream.range(0, HEIGHT).parallel().forEach(y -> {
            int[] in = inputs[y], count = counts[y];
            long[] share = shares[y];
            try {
                for (int x = 0; x < WIDTH; x++) if (in[x] > 0) count[x]++; else share[x] += 1_000_000_000_000L / in[x];
            } catch (ArithmeticException zero) {
                share[0]--;
            }
        });
        Show.digest("else", counts, shares);

        IntStream.range(0, HEIGHT).parallel().forEach(y -> {
            int[] in = inputs[y], count = counts[y];
            long[] share = shares[y];
            try {
                for (int x = 0; x < WIDTH; x++) if (in[x] <= 0) share[x] += 1_000_000_000_000L / in[x]; else count[x]++;
            } catch (ArithmeticException zero) {
                share[0]--;
            }
        });
        Show.digest("then", counts, shares);

        // All lanes take the same side of the inner branch, but not all of them come to it.
        IntStream.range(0, HEIGHT).parallel().forEach(y -> {
            int[] in = inputs[y], count = counts[y];
            long[] share = shares[y];
            try {
                for (int x = 0; x < WIDTH; x++) if (in[x] > 0 && y % 3 != 0) count[x]++; else share[x] += 1_000_000_000_000L / in[x];
            } catch (ArithmeticException zero) {
                share[0]--;
            }
        });
        Show.digest("shared arm", counts, shares);

        IntStream.range(0, HEIGHT).parallel().forEach(y -> {
            int[] in = inputs[y], count = counts[y];
            long[] share = shares[y];
            try {
                for (int x = 0; x < WIDTH; x++) if (y % 3 != 0) count[x]++; else share[x] += 1_000_000_000_000L / in[x];
            } catch (ArithmeticException zero) {
                share[0]--;
            }
        });
        Show.digest("all one way", counts, shares);
    }
}
