// expect: same
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;

/** Lanes that hit one counter lose no update, and each gets its own ticket. */
public class Atomics {
    public static void main(String[] args) {
        int n = 500_003;
        AtomicIntegerArray histogram = new AtomicIntegerArray(7);
        LongAdder total = new LongAdder();
        IntStream.range(0, n).parallel().forEach(i -> {
            histogram.incrementAndGet((int) (Show.mix(i) >>> 40) % 7);
            total.add(i);
        });
        System.out.println(histogram + " " + total);
        AtomicInteger tickets = new AtomicInteger();
        int[] drawn = new int[n];
        IntStream.range(0, n).parallel().forEach(i -> {
            if (i % 3 == 0) drawn[tickets.getAndIncrement()] = i;
        });
        java.util.Arrays.sort(drawn);
        Show.digest("tickets " + tickets, (Object) drawn);
        AtomicLong highest = new AtomicLong(Long.MIN_VALUE);
        IntStream.range(0, n).parallel().forEach(i -> highest.accumulateAndGet(Show.mix(i), Math::max));
        System.out.println(highest);
    }
}
