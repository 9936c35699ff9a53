// expect: kernels=4 deopts
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Loops that look for something: they end at any distance from a vector's end, at an exception, or past a wrap-around. */
public class Scouts {
    record Item(int weight) {}

    static int leastDivisor(int n) {
        for (int d = 2; d <= Math.sqrt(n); d++) if (n % d == 0) return d;
        return n;
    }

    static long leastDivisor(long n) {
        for (long d = 3; d < 3000 && d * d <= n; d += 2) if (n % d == 0) return d;
        return n / 2999;
    }

    static int firstHeavy(Item[] items, int from, int least) {
        int at = from;
        try {
            while (items[at].weight < least) at++;
            return at;
        } catch (NullPointerException hole) {
            return -at;
        } catch (ArrayIndexOutOfBoundsException end) {
            return Integer.MIN_VALUE + at;
        }
    }

    public static void main(String[] args) {
        Show.digest("ints", (Object) IntStream.range(-5, 60_000).parallel().map(Scouts::leastDivisor).toArray());
        // Around 2^52, where a division of longs no longer fits in doubles.
        Show.digest("longs", (Object) LongStream.range(0, 6000).parallel().map(k -> leastDivisor((1L << 50 + k % 4) - 3000 + k)).toArray());

        Item[] items = IntStream.range(0, 3000).mapToObj(k -> k == 1500 ? null : new Item((int) (Show.mix(k) & 127))).toArray(Item[]::new);
        Show.digest("items", (Object) IntStream.range(0, 3000).parallel().map(k -> firstHeavy(items, k, 120 + k % 8)).toArray());

        byte[] text = new byte[700];
        for (int k = 0; k < text.length; k++) text[k] = (byte) (Show.mix(k) & 63);
        Show.digest("two ends", (Object) IntStream.range(0, 700).parallel().map(k -> {
            int up = Integer.MAX_VALUE - 40;
            for (int down = k; down >= 0; down--, up += 3) if (text[down] == (up & 63)) return up;
            return 0;
        }).toArray());
    }
}
