// expect: kernels=2
import java.util.Arrays;
import java.util.stream.IntStream;

/** The heap runs out inside a kernel, and a stream runs on small stacks. Give it a heap of 48 MB. */
public class Scarcity {
    static long[][] keep(int count, int length) {
        long[][] kept = new long[count][];
        IntStream.range(0, count).parallel().forEach(i -> {
            kept[i] = new long[i == count - 9 ? length : 4];
            kept[i][3] = i;
        });
        return kept;
    }

    static long sum() {
        return IntStream.range(0, 100_000).parallel().mapToLong(Show::mix).sum();
    }

    /** Runs the stream at ever greater depths, until the stack is full. */
    static void descend(int depth, long expected) {
        if (depth % 300 == 0 && sum() != expected) System.out.println("wrong at depth " + depth);
        descend(depth + 1, expected);
    }

    public static void main(String[] args) throws InterruptedException {
        for (int length : new int[] {4, 100_000_000, 4, Integer.MAX_VALUE, 4}) {
            try {
                System.out.println(Arrays.stream(keep(50_000, length)).mapToLong(row -> row[3]).sum());
            } catch (OutOfMemoryError thrown) {
                System.out.println("out of memory for " + length);
            }
        }
        long expected = sum();
        for (int kilobytes : new int[] {150, 400, 700}) {
            Thread thread = new Thread(null, () -> {
                try {
                    descend(0, expected);
                } catch (StackOverflowError thrown) {
                    System.out.println("the stack is full");
                }
            }, "small", kilobytes << 10);
            thread.start();
            thread.join();
        }
        System.out.println(sum());
    }
}
