package app;

import java.util.List;
import java.util.stream.IntStream;

/** Three pipelines, one of which makes text now and then, and a loop. It runs from a jar. */
public final class Main {
    private record Point(double x, double y) {}

    private static double roots(int[] values) {
        double sum = 0;
        for (int value : values) sum += Math.sqrt(value) / (value + 1);
        return sum;
    }

    public static void main(String[] args) {
        Point[] points = new Point[20_000];
        IntStream.range(0, points.length).parallel().forEach(i -> points[i] = new Point(i, -0.5 * i));
        System.out.println(List.of(points).parallelStream().mapToDouble(point -> point.x * point.y).sum());
        int[] out = new int[points.length];
        IntStream.range(0, out.length).parallel().forEach(i -> {
            out[i] = i;
            if (i % 999 == 0) out[i] += ("at " + points[i]).length();
        });
        System.out.println(IntStream.of(out).sum() + " " + roots(out));
    }
}
