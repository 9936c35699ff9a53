// Keeps a parallel stream and a plain loop busy. For each byte of input it prints the results that each has had.
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;

public class Switched {
    static class Streams {
        static long run() {
            return IntStream.range(0, 300_000).parallel().mapToLong(i -> {
                int x = i;
                for (int round = 0; round < 20; round++) x = x * 31 + (x >>> 7);
                return x;
            }).sum();
        }
    }

    static class Loops {
        static long run() {
            long total = 0;
            for (int i = 0; i < 300_000; i++) {
                int x = i;
                for (int round = 0; round < 20; round++) x = x * 31 + (x >>> 7);
                total += x;
            }
            return total;
        }
    }

    static Set<Long> repeat(LongSupplier work) {
        Set<Long> results = ConcurrentHashMap.newKeySet();
        results.add(work.getAsLong());
        Thread thread = new Thread(() -> {
            while (true) results.add(work.getAsLong());
        });
        thread.setDaemon(true);
        thread.start();
        return results;
    }

    public static void main(String[] args) throws Exception {
        Set<Long> ofStreams = repeat(Streams::run), ofLoops = repeat(Loops::run);
        do {
            System.out.println(ofStreams + " " + ofLoops);
        } while (System.in.read() >= 0);
    }

    /** One stream that does not end. */
    public static class Endless {
        public static void main(String[] args) {
            System.out.println("started");
            System.out.println(java.util.stream.LongStream.range(0, 1L << 60).parallel().map(i -> i * i ^ i >>> 9).sum());
        }
    }
}
