// expect: what the comments at its loops say
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** Ways out of a loop, and what only Java can do inside one. A flag that another thread sets is seen. */
public class Leaving {
    static volatile boolean cancelled;

    static int steps(int start) {
        int count = 0;
        for (long x = start; x > 1 && count < 500; count++) x = (x & 1) == 0 ? x >> 1 : 3 * x + 1;
        return count;
    }

    static int firstWith(int wanted, int[] seen) {
        for (int i = 0; i < seen.length; i++) { // in a kernel
            int count = steps(i);
            if (count == wanted) return i;
            seen[i] = count;
        }
        return -1;
    }

    static String inRows(int[][] rows, int wanted) {
        int row = 0, skipped = 0;
        search:
        for (; row < rows.length; row++) { // in a kernel
            for (int k = 0; k < rows[row].length; k++) {
                int hash = rows[row][k] * 0x9E3779B1 >>> 18;
                if (hash == wanted) break search;
                if (hash == 77) continue search;
            }
            skipped++;
        }
        return row + " " + skipped;
    }

    static List<Integer> rare(int[] out) {
        List<Integer> found = new ArrayList<>();
        for (int i = 0; i < out.length; i++) { // in a kernel
            out[i] = steps(i);
            if (i % 5 == 0) continue;
            if (out[i] > 200) found.add(i);
            if (i % 3001 == 0) System.out.println("at " + i + " with " + found.size() + ", next " + out[i + 1]);
        }
        return found;
    }

    static void loggedRounds(int[] out) {
        for (int round = 0; round < 3; round++) {
            System.out.println("round " + round);
            for (int i = 0; i < out.length; i++) out[i] += steps(i + round); // in a kernel
        }
    }

    static double untilLarge(int n, double most) {
        double sum = 0;
        for (int i = 0; i < n && !cancelled; i++) { // in a kernel
            sum += steps(i);
            if (sum > most) break;
        }
        return sum;
    }

    /** With long rows, all the iterations that were a slice of short ones would take hours. */
    static void rows(int count, int length, double[] out) {
        for (int i = 0; i < count; i++) { // in a kernel
            if (cancelled) break;
            double sum = 0;
            for (int k = 0; k < length; k++) sum += Math.sqrt(i + k) / (k + 1);
            out[i] = sum;
        }
    }

    static void untilCancelled(double[] x, AtomicBoolean stop) {
        for (long k = 0; k < Long.MAX_VALUE; k++) { // in a kernel
            if (cancelled || stop.get() || Thread.currentThread().isInterrupted()) break;
            for (int i = 0; i < x.length; i++) x[i] = Math.sqrt(x[i] + k);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        for (int wanted : new int[] {-5, 0, 111, 178, 237}) {
            int[] seen = new int[9000];
            Show.digest("first " + firstWith(wanted, seen), seen);
        }
        int[][] rows = new int[60][];
        for (int row = 0; row < rows.length; row++) rows[row] = new java.util.SplittableRandom(row).ints(900 + row).toArray();
        for (int wanted : new int[] {-1, 5, 1234, 16_000}) System.out.println(inRows(rows, wanted));
        int[] out = new int[20_000];
        Show.digest("rare " + rare(out), out);
        loggedRounds(out);
        Show.digest("rounds", out);
        System.out.println(untilLarge(9000, 1e9) + " " + untilLarge(9000, 300_000));

        double[] sums = new double[1_000_000];
        for (int round = 0; round < 5; round++) rows(sums.length, 2, sums);
        sums[0] = -1;
        Thread slow = new Thread(() -> rows(sums.length, 8_000_000, sums));
        slow.start();
        while (sums[0] < 0) Thread.sleep(5);
        cancelled = true;
        slow.join();

        for (int way = 0; way < 3; way++) {
            AtomicBoolean stop = new AtomicBoolean();
            double[] x = new double[256];
            cancelled = false;
            Thread worker = new Thread(() -> untilCancelled(x, stop));
            worker.start();
            while (x[255] < 100) Thread.sleep(5);
            List.<Runnable>of(() -> cancelled = true, () -> stop.set(true), worker::interrupt).get(way).run();
            worker.join();
            System.out.println("it has stopped");
        }
    }
}
