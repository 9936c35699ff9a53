// expect: kernels=3
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;

/** A plain flag is written before a synchronizing action that each round of a loop has too, so the loop must see it. */
public class StopFlags {
    static boolean stop;

    static void check(LongConsumer search, Runnable synchronize) throws InterruptedException {
        stop = false;
        for (int round = 0; round < 5; round++) search.accept(100);
        Thread stopper = new Thread(() -> {
            java.util.concurrent.locks.LockSupport.parkNanos(200_000_000);
            stop = true;
            synchronize.run();
        });
        stopper.start();
        search.accept(Long.MAX_VALUE);
        stopper.join();
        System.out.println("stopped");
    }

    public static void main(String[] args) throws InterruptedException {
        AtomicLong tries = new AtomicLong();
        Random shared = new Random(1);
        double[] best = new double[256];
        Math.random();
        check(rounds -> IntStream.range(0, best.length).parallel().forEach(i -> {
            // A load in front of the loop may not stand in for those inside.
            if (stop) return;
            for (long k = 0; k < rounds && !stop; k++) tries.incrementAndGet();
        }), tries::incrementAndGet);
        check(rounds -> IntStream.range(0, best.length).parallel().forEach(i -> {
            double most = 0;
            for (long k = 0; k < rounds && !stop; k++) most = Math.max(most, Math.random());
            best[i] = most;
        }), Math::random);
        check(rounds -> IntStream.range(0, best.length).parallel().forEach(i -> {
            for (long k = 0; k < rounds && !stop; k++) best[i] += shared.nextInt();
        }), shared::nextInt);
    }
}
