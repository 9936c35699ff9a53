// expect: kernels=2 option=lanes=32
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;

/** Elements that wait for each other or count each other, on a pool of two threads. Only the last two streams may run in lanes. */
public class Counting {
    static final int N = 20_000, ROOM = 6;
    static final ForkJoinPool POOL = new ForkJoinPool(2);
    static final float[] OUT = new float[N];

    static IntStream all() { return IntStream.range(0, N).parallel(); }

    static void work(int i) {
        float x = i;
        for (int k = 0; k < 50; k++) x = x * 0.5f + k;
        OUT[i] = x;
    }

    static void show(String label, LongSupplier stream) {
        System.out.println(label + " " + POOL.submit(stream::getAsLong).join());
    }

    public static void main(String[] args) {
        work(0);
        AtomicInteger permits = new AtomicInteger(4), busy = new AtomicInteger(), tickets = new AtomicInteger();
        AtomicLong started = new AtomicLong(), ended = new AtomicLong(), peak = new AtomicLong();
        show("permits", () -> all().map(i -> {
            while (permits.getAndUpdate(p -> p > 0 ? p - 1 : 0) == 0) { }
            work(i);
            permits.incrementAndGet();
            return 1;
        }).sum());
        show("turned away", () -> all().filter(i -> {
            boolean isFull = busy.incrementAndGet() > ROOM;
            work(i);
            busy.decrementAndGet();
            return isFull;
        }).count());
        show("turned away, with the way out unseen", () -> all().filter(i -> {
            boolean isFull = busy.incrementAndGet() > ROOM;
            work(i);
            System.out.flush();
            busy.decrementAndGet();
            return isFull;
        }).count());
        show("turned away by a function", () -> all().filter(i -> {
            boolean isFull = busy.updateAndGet(count -> count + 1) > ROOM;
            work(i);
            busy.accumulateAndGet(-1, Integer::sum);
            return isFull;
        }).count());
        show("ended before their turn", () -> all().filter(i -> {
            long before = ended.getAndAdd(0), position = started.getAndIncrement();
            work(i);
            return position - ended.getAndIncrement() > ROOM && before >= 0;
        }).count());
        show("too many wait for the collector", () -> all().peek(i -> busy.incrementAndGet()).collect(
            () -> new long[1], (most, i) -> most[0] |= busy.getAndDecrement() > ROOM ? 1 : 0, (a, b) -> a[0] |= b[0])[0]);
        show("a rare look at the gauge", () -> {
            all().forEach(i -> {
                busy.incrementAndGet();
                work(i);
                if (i % 1000 == 0) {
                    System.out.flush();
                    peak.accumulateAndGet(busy.get(), Math::max);
                }
                busy.decrementAndGet();
            });
            return peak.get() > ROOM ? 1 : 0;
        });

        show("turned away, with the way out behind a rare call", () -> all().filter(i -> {
            boolean saves = i % 64 < 32, isFull = saves && busy.incrementAndGet() > ROOM;
            work(i);
            if (saves) {
                System.out.flush();
                busy.decrementAndGet();
            }
            return isFull;
        }).count());
        show("turned away, with the way out in a handler", () -> all().filter(i -> {
            boolean saves = i % 64 < 32, isFull = saves && busy.incrementAndGet() > ROOM;
            try {
                work(saves ? -1 : i);
            } catch (ArrayIndexOutOfBoundsException expected) {
                busy.decrementAndGet();
            }
            return isFull;
        }).count());
        AtomicInteger next = new AtomicInteger(), serving = new AtomicInteger();
        show("served in turn", () -> all().filter(i -> {
            int ticket = -1;
            for (int k = 0; k < 8; k++) if (i % 1000 < 2 && k == 1 - i % 1000) ticket = next.getAndIncrement();
            if (ticket < 0) return false;
            System.out.flush();
            while (serving.get() != ticket) Thread.yield();
            return serving.incrementAndGet() > 0;
        }).count());

        AtomicIntegerArray counts = new AtomicIntegerArray(4);
        LongAdder across = new LongAdder(), down = new LongAdder();
        show("tallies", () -> {
            all().forEach(i -> {
                counts.incrementAndGet(i & 3);
                across.add(50 - i);
                down.add(i - 70);
                peak.accumulateAndGet(i, Math::max);
                if (i == 777) {
                    System.out.print("");
                    across.increment();
                }
            });
            return counts.get(1) + across.sum() + 3 * down.sum() + peak.get();
        });
        show("tickets", () -> all().mapToLong(i -> {
            counts.incrementAndGet(0);
            return tickets.getAndIncrement();
        }).sum());
    }
}
