// expect: what the comments at its loops say
import java.util.ArrayList;
import java.util.List;

/** Each way of going round, with each length from none to several vectors. The counter has Java's value afterwards. */
public class Counters {
    record Point(double x, double y) {}

    static int up(double[] out, int n) {
        int i = 0;
        for (; i < n; i++) out[i] = Math.sqrt(i) / (i + 1.5); // in a kernel
        return i;
    }

    static int down(double[] out, int n) {
        int i = n - 1;
        for (; i >= 0; i--) out[i] += Math.sqrt(i) / (i + 2.5); // in a kernel
        return i;
    }

    static int byStep(double[] out, int n, int step) {
        int i = 1;
        for (; i <= n; i += step) out[i] -= Math.sqrt(i) / (i + 3.5); // in a kernel
        return i;
    }

    static long onALong(long from, long to) {
        long sum = 0, k = from;
        for (; k < to; k++) sum += k * k ^ k >>> 7; // in a kernel
        return sum + k;
    }

    static int toTheLastInt(int n) {
        int sum = 0;
        for (int i = Integer.MAX_VALUE - n; i < Integer.MAX_VALUE; i++) sum ^= (i * i * 31 >>> 3) + i % 1009; // in a kernel
        return sum;
    }

    static int whileItLasts(int[] values, int n) {
        int i = 0, most = 0;
        while (i != n) { // in a kernel
            most = Math.max(most, values[i] * values[i] % 1009 + i % 7);
            i++;
        }
        return most + i;
    }

    static long overAnArray(int[] values) {
        long sum = 0;
        for (int value : values) sum += (long) value * value % 1_000_003 + (value >> 2); // in a kernel
        return sum;
    }

    static int overAList(List<Point> points) {
        int inside = 0;
        for (Point point : points) { // in a kernel
            if (Math.sqrt(point.x * point.x + point.y * point.y) < 150) inside++;
        }
        return inside;
    }

    public static void main(String[] args) {
        for (int n : new int[] {300, 0, 1, 2, 15, 16, 17, 63, 64, 65, 1000, 70_000}) {
            double[] out = new double[n + 1];
            int[] values = new java.util.SplittableRandom(n).ints(n, -9999, 9999).toArray();
            List<Point> points = new ArrayList<>();
            for (int value : values) points.add(new Point(value * 0.01, value % 200));
            Show.digest("n " + n, up(out, n), down(out, n), byStep(out, n, 1 + n % 3), out);
            Show.digest("  longs", onALong(-7, n), onALong(Long.MAX_VALUE - n, Long.MAX_VALUE), toTheLastInt(n));
            Show.digest("  others", whileItLasts(values, n), overAnArray(values), overAList(points));
        }
    }
}
