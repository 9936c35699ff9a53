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

    public static void main(String[] args) {
        ForkJoinPool pool = new ForkJoinPool(4);
        int[] out = new int[1];
        for (int round = 0; round < 8; round++) {
            CountDownLatch both = new CountDownLatch(2);
            int met = pool.submit(() -> IntStream.range(0, 1).parallel().map(i -> {
                for (int k = 0; k < 10; k++) out[i] += k;
                return IntStream.range(0, 2).parallel().map(j -> meet(both)).sum();
            }).sum()).join();
            System.out.println(met);
        }
    }
}
