// expect: kernels=3 jdk=17
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** Thread.stop ends a thread between streams, in an endless element, and while it allocates and stores. */
public class StoppedThreads {
    @SuppressWarnings({"deprecation", "removal"})
    static void check(Runnable step, Runnable endless) throws InterruptedException {
        for (int round = 0; round < 20; round++) step.run();
        AtomicInteger deaths = new AtomicInteger();
        for (int tries = 0; tries < 5; tries++) {
            java.util.concurrent.CountDownLatch started = new java.util.concurrent.CountDownLatch(1);
            Thread worker = new Thread(() -> {
                try {
                    started.countDown();
                    while (true) endless.run();
                } catch (ThreadDeath death) {
                    deaths.incrementAndGet();
                }
            });
            worker.start();
            started.await();
            Thread.sleep(30);
            worker.stop();
            worker.join();
        }
        System.out.println(deaths);
    }

    /** Each stream has one element, and so stays on the thread that is stopped. */
    static void spin(float[] out, long rounds) {
        IntStream.range(0, 1).parallel().forEach(i -> {
            float x = i;
            for (long k = 0; k < rounds; k++) x = x * 0.5f + k;
            out[i] = x;
        });
    }

    public static void main(String[] args) throws InterruptedException {
        float[] out = new float[1];
        check(() -> spin(out, 1000), () -> spin(out, Long.MAX_VALUE));

        Object[] kept = new Object[1000];
        Runnable allocates = () -> IntStream.range(0, 1).parallel().forEach(i -> {
            for (int k = 0; k < kept.length; k++) kept[k] = new long[3000];
        });
        check(allocates, allocates);

        // An element that is cut off must still run its handler.
        int[] open = new int[1];
        Runnable balanced = () -> IntStream.range(0, 1).parallel().forEach(i -> {
            try {
                float x = open[i] = 1;
                for (int k = 0; k < 300_000; k++) x = x * 0.5f + k;
                out[i] = x;
            } finally {
                open[i] = 0;
            }
        });
        check(balanced, balanced);
        System.out.println(open[0]);
    }
}
