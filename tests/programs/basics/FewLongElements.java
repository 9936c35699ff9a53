// expect: kernels=4 deopts cpu-only
import java.util.stream.IntStream;

/** A few elements, whose long loops carry more than a total: compensated sums, and the best so far with its place. */
public class FewLongElements {
    record Spot(double x, double y) {}

    static double apart(double[] p, double[] q) {
        double sum = 0;
        for (int k = 0; k < p.length; k++) sum += (p[k] - q[k]) * (p[k] - q[k]);
        return sum;
    }

    static Spot nearest(Spot[] spots, int count, double x) {
        Spot best = null;
        double least = Double.MAX_VALUE;
        for (int k = 0; k < count; k++) {
            Spot spot = spots[k];
            double distance = Math.sqrt((spot.x - x) * (spot.x - x) + spot.y * spot.y) / (1 + Math.sqrt(k));
            if (distance < least) {
                least = distance;
                best = spot;
            }
        }
        return best;
    }

    static double roots(int part) {
        return IntStream.range(1000 * part, 1000 * part + 61 + part).mapToDouble(k -> Math.sqrt(Show.mix(k) >>> 20) / (k + 1)).sum();
    }

    static double density(double[][] points, int i) {
        return IntStream.range(0, points.length).mapToDouble(j -> Math.exp(-apart(points[i], points[j]))).sum();
    }

    public static void main(String[] args) {
        // Until the JVM has linked the inner lambdas, elements leave the kernel there, and how many do depends on the threads.
        System.out.println(roots(0) + density(new double[][] {{1}}, 0));
        Show.digest("sums", (Object) IntStream.range(0, 6).parallel().mapToDouble(part -> roots(part)).toArray());
        Show.digest("to the last int", (Object) IntStream.range(0, 6).parallel().mapToLong(part -> {
            long hash = 0;
            for (int k = Integer.MAX_VALUE - 125 - part; k < Integer.MAX_VALUE; k++) hash = 31 * hash + Show.mix(Show.mix(k)) / k;
            return hash;
        }).toArray());

        double[][] points = new double[300][];
        for (int i = 0; i < points.length; i++) points[i] = new java.util.Random(i).doubles(43).toArray();
        Show.digest("nested", (Object) IntStream.range(0, 6).parallel().mapToDouble(i -> density(points, i)).toArray());

        Spot[] spots = IntStream.range(0, 900).mapToObj(k -> k == 777 ? null : new Spot(Show.mix(k) >> 54, k % 7)).toArray(Spot[]::new);
        Show.digest("nearest", (Object) IntStream.range(0, 8).parallel().mapToDouble(i -> {
            try {
                return nearest(spots, 700 + 12 * i, 9 * i).x;
            } catch (NullPointerException hole) {
                return -0.5;
            }
        }).toArray());
    }
}
