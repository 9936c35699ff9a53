// expect: what the comments at its loops say
import java.util.Arrays;
import java.util.SplittableRandom;

/** When an iteration throws, all before it are done and none after it. Messages, traces and handlers are the JVM's. */
public class Throwing {
    static int progress;

    static double length(double[] row) {
        double sum = 0;
        for (int k = 0; k < 40; k++) sum += Math.sqrt(row[k]);
        return sum;
    }

    static void uncaught(double[][] rows, double[] out) {
        for (int i = 0; i < rows.length; i++) { // in a kernel
            out[i] = length(rows[i]);
        }
    }

    static String caughtOutside(int[] divisors, int[] out) {
        int i = 0;
        long sum = 0;
        try {
            for (; i < divisors.length; i++) { // in a kernel
                out[i] = 1_000_000 / divisors[i] + i * i;
            }
        } catch (ArithmeticException thrown) {
            sum = Arrays.stream(out).asLongStream().sum();
        } finally {
            progress = i;
        }
        return i + " " + sum;
    }

    static int caughtInside(double[][] rows, double[] out) {
        int failures = 0;
        for (int i = 0; i < rows.length; i++) {
            try {
                out[i] = length(rows[i]);
            } catch (RuntimeException thrown) {
                failures++;
            }
        }
        return failures;
    }

    static void underALock(Object lock, double[] x, double[] out) {
        synchronized (lock) {
            for (int i = 0; i < x.length; i++) { // in a kernel
                if (x[i] < 0) throw new IllegalArgumentException("x[" + i + "] is " + x[i]);
                out[i] = Math.sqrt(x[i]) / (1 + x[i]);
            }
        }
    }

    static void show(Runnable work) {
        try {
            work.run();
        } catch (RuntimeException thrown) {
            System.out.println(thrown + " " + Arrays.toString(thrown.getStackTrace()));
        }
    }

    /** The null is met in a method of the JDK's, whose class comes from its CDS archive. */
    static void inTheJdk(double[][] rows, double[] out) {
        for (int i = 0; i < rows.length; i++) { // in a kernel
            out[i] = i;
            Arrays.fill(rows[i], 0.5 * i);
        }
    }

    static void failAt(int bad) {
        SplittableRandom random = new SplittableRandom(bad);
        double[][] rows = new double[500][];
        Arrays.setAll(rows, i -> i != bad ? random.doubles(40).toArray() : bad % 2 == 0 ? null : new double[17]);
        double[] out = new double[500], roots = new double[bad == 1 ? 0 : 500], x = random.doubles(500).toArray();
        int[] divisors = random.ints(500, 1, 99).toArray(), quotients = new int[500];
        if (bad >= 0) {
            x[bad] = -1;
            divisors[bad] = 0;
        }

        show(() -> uncaught(rows, out));
        Show.digest("bad " + bad, out);
        show(() -> underALock(x, x, roots));
        show(() -> underALock(x, x, new double[100]));
        System.out.println(caughtOutside(divisors, quotients) + " " + progress + " " + Thread.holdsLock(x));
        Show.digest("  then", caughtInside(rows, out), out, roots, quotients);
        show(() -> inTheJdk(rows, out));
        Show.digest("  filled", rows, out);
    }

    public static void main(String[] args) {
        java.util.List.of(-1, 499, 0, 1, 31, 32, 257).forEach(Throwing::failAt);
    }
}
