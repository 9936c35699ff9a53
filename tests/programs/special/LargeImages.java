// expect: kernels=3
import java.util.Arrays;
import java.util.stream.IntStream;

/** Streams that reach far more data than a GPU's staging memory holds at once. */
public class LargeImages {
    public static void main(String[] args) {
        int count = 5000;
        int[] large = new int[18_000_003];
        Arrays.setAll(large, i -> i * 31);
        int stride = large.length / count;
        IntStream.range(0, count).parallel().forEach(i -> large[i * stride + 7] += large[i * stride + 3000]);
        System.out.println(Arrays.hashCode(large));

        // The references alone take more than one piece.
        byte[][] shared = {{1, 2, 3}, {4, 5, 6, 7, 8}, {9}};
        byte[][] rows = new byte[300_001][];
        Arrays.setAll(rows, i -> shared[i % 7 % 3]);
        System.out.println(IntStream.range(0, count).parallel().map(i -> i * rows[300_000 - 60 * i][0]).sum());

        // Only the headers of these go to the device, with short and long gaps between them.
        long[][] stored = new long[100][];
        Arrays.setAll(stored, i -> new long[i % 3 == 0 ? 50 : 20_000]);
        Arrays.stream(stored).forEach(row -> Arrays.fill(row, -1));
        IntStream.range(0, count).parallel().forEach(i -> stored[i % 100][i / 100] = i);
        System.out.println(Arrays.deepHashCode(stored));
    }
}
