// kernels=3
// Streams whose data is more than a small GPU has room for.
import java.util.stream.IntStream;

public class GridBatches {
    public static void main(String[] args) {
        double[][] rows = new double[256][4096];
        IntStream.range(0, rows.length).parallel().forEach(i -> rows[i][16 * i] += i * 0.1);
        System.out.println(IntStream.range(0, rows.length).parallel().mapToDouble(i -> rows[i][16 * i]++).sum());
        long[] line = new long[1 << 20];
        System.out.println(IntStream.range(0, 1024).parallel().mapToLong(i -> line[1024 * i] += i).sum());
        Show.digest("batches", rows, line);
    }
}
