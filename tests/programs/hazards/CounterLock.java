// expect: same
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** Locks made of counters. A lane that held one while its neighbours spun would never release it. */
public class CounterLock {
    static int total;

    public static void main(String[] args) {
        AtomicInteger holders = new AtomicInteger(), turn = new AtomicInteger(), serving = new AtomicInteger();
        IntStream.range(0, 3000).parallel().forEach(i -> {
            while (holders.getAndIncrement() != 0) holders.decrementAndGet();
            total += i;
            holders.decrementAndGet();
        });
        IntStream.range(0, 300).parallel().forEach(i -> {
            int ticket = turn.getAndIncrement();
            while (serving.get() != ticket) Thread.yield();
            total += i;
            serving.incrementAndGet();
        });
        System.out.println(total);
    }
}
