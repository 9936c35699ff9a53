import java.util.concurrent.ForkJoinPool;
import java.util.stream.IntStream;

/** Asks for safepoints while one thread runs elements that each take many milliseconds. */
public final class Safepoints {
    private static volatile boolean isOver;

    public static void main(String[] args) throws Exception {
        double[][] rows = new double[128][4096];
        double[] out = new double[rows.length];
        ForkJoinPool oneThread = new ForkJoinPool(1);
        oneThread.execute(() -> {
            while (!isOver) {
                IntStream.range(0, rows.length).parallel().forEach(i -> {
                    double sum = i;
                    for (int pass = 0; pass < 1000; pass++) {
                        for (double value : rows[i]) sum = sum * 0.5 + value + pass;
                    }
                    out[i] = sum;
                });
            }
        });
        Thread.sleep(1000);
        for (int k = 0; k < 2000; k++) {
            Thread.getAllStackTraces();
            Thread.sleep(1);
        }
        isOver = true;
    }
}
