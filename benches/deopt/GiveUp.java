import java.util.concurrent.ForkJoinPool;
import java.util.stream.IntStream;

/**
 * Prints the microseconds that an element adds by giving up after a store: the time of a stream in which one element
 * of 256 does, less that of one in which none does. The second figure is for elements that then go back into a loop.
 */
public final class GiveUp {
    private static final int N = 1 << 18, EVERY = 256;
    private static final int[] OUT = new int[N];

    public static void main(String[] args) throws Exception {
        ForkJoinPool oneThread = new ForkJoinPool(1);
        oneThread.execute(() -> System.out.println(micros(GiveUp::flat) + " " + micros(GiveUp::withLoop)));
        oneThread.shutdown();
        while (!oneThread.isTerminated()) Thread.sleep(50);
    }

    private static void flat(int chosen) {
        IntStream.range(0, N).parallel().forEach(i -> {
            OUT[i] = i;
            if (i % EVERY == chosen) OUT[i] += Thread.currentThread().getPriority();
        });
    }

    private static void withLoop(int chosen) {
        IntStream.range(0, N).parallel().forEach(i -> {
            OUT[i] = i;
            int hash = i % EVERY == chosen ? Thread.currentThread().getPriority() : i;
            for (int k = 0; k < 200; k++) hash = hash * 31 + k;
            OUT[i] = hash;
        });
    }

    private static double micros(java.util.function.IntConsumer stream) {
        long[] least = {Long.MAX_VALUE, Long.MAX_VALUE};
        for (int round = 0; round < 200; round++) {
            long start = System.nanoTime();
            stream.accept(round % 2 == 0 ? -1 : 7);
            least[round % 2] = Math.min(least[round % 2], System.nanoTime() - start);
        }
        return (least[1] - least[0]) / 1e3 / (N / EVERY);
    }
}
