// expect: what the comments at its loops say
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;

/** Chunks of one array on pools, and on virtual threads where the JDK has them. */
public class OnAnyThread {
    static double chunk(double[] out, int from, int to) {
        double sum = 0;
        for (int i = from; i < to; i++) { // in a kernel
            out[i] = Math.sqrt(i + out[i]) / (i + 0.5);
            sum += out[i];
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        List<ExecutorService> pools = new ArrayList<>(List.of(Executors.newFixedThreadPool(6), new ForkJoinPool(3)));
        if (Runtime.version().feature() >= 21) {
            pools.add((ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null));
        }
        double[] out = new double[40 * 5003];
        for (ExecutorService pool : pools) {
            List<Callable<Double>> tasks = new ArrayList<>();
            for (int start = 0; start < out.length; start += 5003) {
                int from = start;
                tasks.add(() -> chunk(out, from, from + 5003));
            }
            List<Double> sums = new ArrayList<>();
            for (Future<Double> sum : pool.invokeAll(tasks)) sums.add(sum.get());
            pool.shutdown();
            Show.digest("chunks", out, sums);
        }
    }
}
