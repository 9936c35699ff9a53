// expect: kernels=4
import java.util.stream.IntStream;

/** Streams that run again may be one launch on a GPU, unless the result shows the split, as a false identity does. */
public class WholeStreams {
    public static void main(String[] args) {
        int n = 30_011;
        int[] cells = new int[n + 2];
        float[][] rows = new float[5][3001];
        for (int round = 0; round < 4; round++) {
            int shift = round;
            IntStream.range(1, n).parallel().forEach(i -> cells[i] += i >> shift);
            IntStream.range(0, rows.length).parallel().forEach(y -> {
                for (int x = shift; x < rows[y].length; x++) rows[y][x] += x / (y + 1f);
            });
            System.out.println(IntStream.range(0, n).parallel().map(i -> cells[i] ^ shift).reduce(1, Integer::sum));
            Show.digest("odd", cells, rows, IntStream.range(0, n).parallel().filter(i -> (cells[i] & 1) != 0).toArray());
        }
    }
}
