import java.util.Arrays;
import java.util.Locale;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/**
 * Usage: Latency ELEMENTS SECONDS. A server whose threads each answer a request with one short parallel stream, in which a
 * kernel has little to gain, and then wait a little. Prints the median and the 99th percentile of the second half, in microseconds.
 */
public final class Latency {
    private static final int THREADS = 24;
    private static final long PAUSE_NANOS = 4_000_000;
    private static final int[] LINKS = IntStream.range(0, 1 << 14).map(i -> i * 0x9E3779B1 >>> 18).toArray();
    static volatile long answer;

    public static void main(String[] args) throws InterruptedException {
        int elements = Integer.parseInt(args[0]);
        long half = (long) (Double.parseDouble(args[1]) * 0.5e9), start = System.nanoTime();
        long[][] times = new long[THREADS][];
        Thread[] threads = new Thread[THREADS];
        for (int t = 0; t < THREADS; t++) {
            int number = t;
            threads[t] = new Thread(() -> times[number] = serve(elements, start + half, start + 2 * half));
            threads[t].start();
        }
        for (Thread thread : threads) thread.join();
        long[] all = Arrays.stream(times).flatMapToLong(Arrays::stream).sorted().toArray();
        System.out.printf(Locale.ROOT, "%.1f %.1f%n", all[all.length / 2] / 1e3, all[all.length * 99 / 100] / 1e3);
    }

    private static long[] serve(int elements, long warm, long end) {
        long[] times = new long[(int) ((end - warm) / PAUSE_NANOS) + 1];
        int count = 0;
        for (long began; (began = System.nanoTime()) < end; LockSupport.parkNanos(PAUSE_NANOS)) {
            int request = (int) began;
            answer = IntStream.range(0, elements).parallel().map(i -> follow(request + i)).sum();
            if (began >= warm && count < times.length) times[count++] = System.nanoTime() - began;
        }
        return Arrays.copyOf(times, count);
    }

    private static int follow(int from) {
        int at = from & LINKS.length - 1;
        while (at % 4 != 0 && from++ % 64 != 0) at = LINKS[at];
        return at;
    }
}
