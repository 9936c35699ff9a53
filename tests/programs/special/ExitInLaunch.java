// expect: kernels=1
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;

/** Ends while a daemon thread runs one stream after another. */
public class ExitInLaunch {
    public static void main(String[] args) throws InterruptedException {
        CountDownLatch runs = new CountDownLatch(5);
        int[] values = new int[20_000];
        Thread daemon = new Thread(() -> {
            while (true) {
                IntStream.range(0, values.length).parallel().forEach(i -> values[i] += i * i);
                runs.countDown();
            }
        });
        daemon.setDaemon(true);
        daemon.start();
        runs.await();
        System.out.println("done");
    }
}
