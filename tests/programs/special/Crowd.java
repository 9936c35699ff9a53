// expect: kernels=2
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

/** Many threads start their first streams at once. Where the JDK has them, virtual threads do too. */
public class Crowd {
    static final int THREADS = 48;

    static void run(ExecutorService threads) throws Exception {
        CyclicBarrier gate = new CyclicBarrier(THREADS);
        List<Callable<Long>> jobs = new ArrayList<>();
        for (int job = 0; job < THREADS; job++) {
            int divisor = 3 + job % 2, size = 20_000 + job;
            jobs.add(() -> {
                gate.await();
                long total = 0;
                for (int round = 0; round < 10; round++) {
                    int[] out = new int[size];
                    IntStream.range(0, size).parallel().forEach(i -> out[i] = i * i / divisor);
                    total += IntStream.of(out).parallel().mapToLong(x -> Show.mix(x) >> 8).sum();
                }
                return total;
            });
        }
        for (Future<Long> result : threads.invokeAll(jobs)) System.out.println(result.get());
        threads.shutdown();
    }

    public static void main(String[] args) throws Exception {
        if (Runtime.version().feature() >= 21) {
            run((ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null));
        }
        run(Executors.newFixedThreadPool(THREADS));
        run(Executors.newFixedThreadPool(THREADS));
    }
}
