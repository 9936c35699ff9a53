// expect: kernels=1
import java.util.stream.IntStream;

/** Gets hot without --eager, runs a stream on a small stack, and then uses its own input and exit status. */
public class Surroundings {
    static long work() {
        return IntStream.range(0, 20_000).parallel().mapToLong(i -> {
            float x = i;
            for (int k = 0; k < 200; k++) x = x * 0.999f + k;
            return (long) x;
        }).sum();
    }

    public static void main(String[] args) throws Exception {
        long total = 0;
        for (int round = 0; round < 600; round++) total += work();
        Thread small = new Thread(null, () -> System.out.println(work()), "small", 160 << 10);
        small.start();
        small.join();
        System.out.println(total + " " + java.util.stream.Stream.generate(() -> 8).parallel().anyMatch(i -> i > 7) + " " + System.in.read());
        System.exit(args.length);
    }
}
