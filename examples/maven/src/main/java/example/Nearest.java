package example;

import java.util.stream.IntStream;

/** Finds each point's nearest neighbour in the plane. */
public final class Nearest {
    private Nearest() {}

    public static int[] neighbours(float[] xs, float[] ys) {
        return IntStream.range(0, xs.length).parallel().map(point -> {
            int best = -1;
            float least = Float.POSITIVE_INFINITY;
            for (int other = 0; other < xs.length; other++) {
                float dx = xs[other] - xs[point], dy = ys[other] - ys[point], squared = dx * dx + dy * dy;
                if (other != point && squared < least) {
                    least = squared;
                    best = other;
                }
            }
            return best;
        }).toArray();
    }
}
