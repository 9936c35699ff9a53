// expect: kernels=2
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** As numeric libraries do it: one helper in its own pool serves every loop, with few elements and long bodies. */
public class Wrapped {
    static final ForkJoinPool POOL = new ForkJoinPool(3);
    static boolean verbose;

    static void loopFor(int from, int to, IntConsumer body) {
        POOL.submit(() -> IntStream.range(from, to).parallel().forEach(body)).join();
    }

    public static void main(String[] args) {
        int rows = 90, columns = 4001;
        float[] cells = new float[rows * columns];
        AtomicInteger progress = new AtomicInteger();
        loopFor(0, rows, row -> {
            for (int at = row * columns; at < (row + 1) * columns; at++) cells[at] = (float) Math.sqrt(at);
            if (verbose) System.out.printf("row %d%n", row);
        });
        loopFor(0, rows, row -> {
            for (int c = 1; c < columns; c++) cells[row * columns + c] += 0.5f * cells[row * columns + c - 1];
            progress.incrementAndGet();
        });
        loopFor(0, 3, part -> {
            for (int at = part * cells.length / 3; at < (part + 1) * cells.length / 3; at++) cells[at] = 1 / (1 + cells[at]);
        });
        Show.digest("cells " + progress, (Object) cells);
    }
}
