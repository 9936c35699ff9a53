// expect: same
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** The two elements of a stream inside an element wait for each other, so they need a thread each. */
public class InnerBarrier {
    static int meet(CountDownLatch both) {
        both.countDown();
        try {
            return both.await(100, TimeUnit.SECONDS) ? 1 : 0;
        } catch (InterruptedException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    static int pair(CountDownLatch both) {
        return IntStream.range(0, 2).parallel().map(j -> both == null ? j : meet(both)).sum();
    }

    public static void main(String[] args) {
        ForkJoinPool pool = new ForkJoinPool(4);
        int[] out = new int[1];
        IntStream.range(0, meet(new CountDownLatch(1))).map(j -> j).sum();
        // The first rounds wait for nothing, and so get as far as a kernel.
        for (int round = 0; round < 40; round++) {
            CountDownLatch both = round < 36 ? null : new CountDownLatch(2);
            int met = pool.submit(() -> IntStream.range(0, 1).parallel().map(i -> {
                for (int k = 0; k < 10; k++) out[i] += k;
                return pair(both);
            }).sum()).join();
            System.out.println(met);
        }
    }
}
