// expect: kernels=6 deopts not-cuda
import java.util.stream.IntStream;

/** A loop stores in one arm of a branch and throws in the other. Iterations after the exception store nothing. */
public class TwoArms {
    static final int HEIGHT = 300, WIDTH = 1000;
    static final int[][] inputs = new int[HEIGHT][WIDTH], counts = new int[HEIGHT][WIDTH];
    static final long[][] shares = new long[HEIGHT][WIDTH];

    static final class Cell {
        int key, value;

        Cell(int key, int value) { this.key = key; this.value = value; }
    }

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

        // This store cannot wait, since its own round loads it again.
        IntStream.range(0, HEIGHT).parallel().forEach(y -> {
            int[] in = inputs[y], count = counts[y], same = counts[y % HEIGHT];
            long[] share = shares[y];
            try {
                for (int x = 0; x < WIDTH; x++) {
                    long sum = share[x] + count[x] + same[x];
                    if (in[x] > 0) count[x]++; else sum /= in[x];
                    share[x] = sum + same[x];
                }
            } catch (ArithmeticException zero) {
                share[0]--;
            }
        });
        Show.digest("loaded again", counts, shares);

        // Nothing throws here. A round leaves the kernel because it is about to read what other rounds store.
        Cell[][] cells = new Cell[HEIGHT][WIDTH];
        for (int y = 0; y < HEIGHT; y++) for (int x = 0; x < WIDTH; x++) cells[y][x] = new Cell(inputs[y][x], x);
        IntStream.range(0, HEIGHT).parallel().forEach(y -> {
            Cell[] row = cells[y];
            Cell own = row[y % 40 == 7 ? y : WIDTH - 1];
            int[] count = counts[y];
            for (int x = 0; x < WIDTH - 1; x++) {
                Cell cell = row[x];
                int key = cell.key + count[x] % 2;
                if (key <= 1) count[x] = cell.value; else own.value = key;
            }
        });
        Show.digest("alias", (Object) counts);
    }
}
