// Prints how deep it gets.
import java.util.stream.IntStream;

/** Nested parallel streams, as in a walk down a deep tree, until the stack is full. */
public class NestedDepth {
    static int deepest, limit = 3;

    static int height(int depth) {
        deepest = depth;
        return IntStream.range(0, 1).parallel().map(child -> depth == limit ? 0 : height(depth + 1)).sum();
    }

    public static void main(String[] args) throws InterruptedException {
        height(0);
        limit = -1;
        Thread walker = new Thread(null, () -> {
            try {
                height(0);
            } catch (StackOverflowError | NoClassDefFoundError full) {
                System.out.println(deepest);
            }
        }, "walker", 2 << 20);
        walker.start();
        walker.join();
    }
}
