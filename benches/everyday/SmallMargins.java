import java.util.*;
import java.util.stream.*;

/**
 * Box filters along the left and right margins of a picture, at several scales. Its kernel is large, and the
 * program short. With the argument "wide", the margins are above 32.
 */
public class SmallMargins extends Rounds {
    record Box(int left, int top, int right, int bottom, float weight) {}
    static final int W = 640, H = 720;

    static float at(float[] in, int x, int y) { return x < 0 || y < 0 ? 0 : in[Math.min(y, H - 1) * W + Math.min(x, W - 1)]; }
    static float filter(float[] in, Box[] boxes, int x, int y) {
        float s = 0;
        for (Box b : boxes) s += b.weight * (at(in, x + b.right, y + b.bottom) - at(in, x + b.left, y + b.bottom) - at(in, x + b.right, y + b.top) + at(in, x + b.left, y + b.top));
        return s;
    }
    static Box[] boxes(int n, int r) { return IntStream.range(0, n).mapToObj(i -> new Box(-r + i, -r, r, r - i, i - 1.5f)).toArray(Box[]::new); }

    public static void main(String[] a) {
        float[] in = new float[W * H], out = new float[W * H];
        for (int i = 0; i < in.length; i++) in[i] = i * 0x9E3779B1 >>> 20;
        int least = a.length > 0 && a[0].equals("wide") ? 33 : 9;
        repeat(least == 9 ? 300 : 100, () -> {
            for (int scale = 0; scale < 4; scale++) {
                int margin = least + 2 * scale;
                Box[] p = boxes(2, margin), q = boxes(2, margin + 1), r = boxes(4, margin);
                IntStream.range(0, H).parallel().forEach(y -> {
                    for (int x = 0; x < margin; x++) out[y * W + x] = filter(in, p, x, y) * filter(in, q, x, y) - filter(in, r, x, y);
                    for (int x = W - margin; x < W; x++) out[y * W + x] = filter(in, p, x, y) * filter(in, q, x, y) - filter(in, r, x, y);
                });
            }
            return Float.floatToIntBits(out[99 * W + 3] + out[98 * W - 3]);
        });
    }
}
