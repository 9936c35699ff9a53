// expect: kernels=1
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** The lines that end with a comment have a data race on what it names. No other line has one. */
public class Races {
    static final class Cell { int count; long last; }

    static long total;

    static IntStream all() {
        return IntStream.range(0, 4096).parallel();
    }

    public static void main(String[] args) {
        int width = args.length + 64;
        int[] data = all().map(i -> i * 7 % 64).toArray(), starts = all().map(i -> 2 * i).toArray(), ints = new int[8192];
        double[][] rows = new double[4096][64];
        float[] floats = new float[1];
        boolean[] seen = new boolean[64];
        Cell[] cells = IntStream.range(0, 4096).mapToObj(i -> new Cell()).toArray(Cell[]::new);
        AtomicInteger next = new AtomicInteger();
        Cell one = cells[0];

        all().forEach(i -> total += i); // the field Races.total
        all().forEach(i -> ints[data[i]]++); // an array of ints
        all().forEach(i -> ints[i / width] += i); // an array of ints
        all().forEach(i -> floats[0] = Math.max(floats[0], i)); // an array of floats
        all().forEach(i -> cells[data[i]].count++); // the field Races$Cell.count
        all().forEach(i -> one.last = i); // the field Races$Cell.last
        all().forEach(i -> { for (int k = 0; k < width; k++) rows[0][k] += i; }); // an array of doubles

        all().forEach(i -> ints[i] += i);
        all().forEach(i -> ints[2 * i + 1]++);
        all().forEach(i -> rows[i / width][i % width] += i);
        all().forEach(i -> rows[i >> 6][i & 63] *= 2);
        all().forEach(i -> { for (int k = 0; k < width; k++) rows[i][k] += rows[i][data[k]]; });
        all().forEach(i -> { for (int k = 0; k < width / 32; k++) ints[starts[i] + k]++; });
        all().forEach(i -> { for (int k = starts[i]; k < starts[i] + width / 32; k++) ints[k]++; });
        all().forEach(i -> { int[] own = new int[width]; for (int k = 0; k < 9; k++) own[data[k]]++; ints[i] = own[7]; });
        all().forEach(i -> cells[i].count++);
        String[] words = IntStream.range(0, 64).mapToObj(k -> "word " + k).toArray(String[]::new);
        all().forEach(i -> ints[i] = words[data[i]].hashCode());
        all().forEach(i -> seen[data[i]] = true);
        all().forEach(i -> ints[starts[i]] = i);
        all().forEach(i -> ints[next.getAndIncrement()] += i);
        Arrays.stream(cells).parallel().forEach(cell -> cell.count *= 3);
        Arrays.asList(cells).parallelStream().forEach(cell -> cell.last++);
    }
}
