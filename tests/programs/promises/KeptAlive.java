// expect: kernels=1
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.Arrays;
import java.util.stream.IntStream;

/** A Cleaner wipes a row once its lease is gone, and reachabilityFence keeps the lease until the row has been read. */
public class KeptAlive {
    static final Cleaner CLEANER = Cleaner.create();

    static final class Lease {
        final int[] row = new int[1024];

        Lease() {
            int[] mine = row;
            Arrays.fill(mine, 1);
            CLEANER.register(this, () -> Arrays.fill(mine, 0));
        }
    }

    record Holder(Lease lease) {}

    static long total(int[] row, Object kept) {
        try {
            long sum = 0;
            for (int pass = 0; pass < 10_000; pass++) for (int k = 0; k < row.length; k++) sum += row[k];
            return sum;
        } finally {
            Reference.reachabilityFence(kept);
        }
    }

    public static void main(String[] args) {
        Thread collector = new Thread(() -> {
            while (true) {
                System.gc();
                java.util.concurrent.locks.LockSupport.parkNanos(10_000_000);
            }
        });
        collector.setDaemon(true);
        collector.start();
        total(new int[0], new Holder(null));
        long wiped = 0;
        for (int round = 0; round < 10; round++) {
            Lease[] queue = new Lease[64];
            Arrays.setAll(queue, i -> new Lease());
            boolean isHeld = round % 2 == 0;
            wiped += IntStream.range(0, queue.length).parallel().filter(i -> {
                Lease lease = queue[i];
                queue[i] = null;
                return (isHeld ? total(lease.row, new Holder(lease)) : total(lease.row, lease)) != 10_240_000;
            }).count();
        }
        System.out.println(wiped);
    }
}
