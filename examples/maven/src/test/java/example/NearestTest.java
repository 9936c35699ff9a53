package example;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class NearestTest {
    @Test
    void pointsInPairsFindEachOther() {
        float[] xs = new float[4096], ys = new float[xs.length];
        for (int point = 0; point < xs.length; point++) {
            xs[point] = 10 * (point / 2);
            ys[point] = point % 2;
        }
        assertArrayEquals(IntStream.range(0, xs.length).map(point -> point ^ 1).toArray(), Nearest.neighbours(xs, ys));
    }
}
