// expect: kernels=2 cpu-only
import java.util.Arrays;
import java.util.stream.IntStream;

/** Kernels store young objects in old ones, which alone keep them alive. A collector finds them only by their cards. */
public class OldToYoung {
    static final class Cell {
        long[] value;
    }

    public static void main(String[] args) {
        int n = 1 << 18;
        Cell[] cells = new Cell[n / 4];
        Arrays.setAll(cells, i -> new Cell());
        long[][] table = new long[n][];
        System.gc();
        long total = 0;
        for (int round = 0; round < 12; round++) {
            int step = round;
            // Stores that are far apart make many cards dirty, and so keep G1's refinement busy.
            IntStream.range(0, n).parallel().forEach(i -> table[i * 4099 & n - 1] = new long[] {i + step, 1, 2, 3, 4, 5});
            IntStream.range(0, cells.length).parallel().forEach(i -> cells[i].value = new long[] {i ^ step});
            for (long[] row : table) total += row[0] + row.clone().length;
            for (Cell cell : cells) {
                total += cell.value[0];
                cell.value = null;
            }
            Arrays.fill(table, null);
        }
        System.out.println(total);
    }
}
