// expect: kernels=4 deopts not-cuda
import java.util.Arrays;
import java.util.stream.IntStream;

/** Numbers that a kernel takes to stay the same, and that then change. */
public class Guesses {
    static final int N = 3001;
    static final int[] DATA = IntStream.range(0, N + 80).map(i -> i == 7 ? Integer.MIN_VALUE : (int) Show.mix(i)).toArray();
    static int terms;

    static final class Countdown {
        int left = 5;
    }

    static int[] smooth(int radius, int divisor) {
        int[] out = new int[N];
        IntStream.range(0, N).parallel().forEach(i -> {
            int sum = 0;
            for (int d = -radius; d <= radius; d++) sum = 31 * sum + DATA[i + 40 + d];
            out[i] = sum / divisor + DATA[i] % divisor;
        });
        return out;
    }

    public static void main(String[] args) {
        for (int[] pair : new int[][] {{2, 7}, {2, 7}, {2, -1}, {0, 3}, {-1, 3}, {33, Integer.MIN_VALUE}}) {
            Show.digest("smooth", (Object) smooth(pair[0], pair[1]));
        }
        Show.failure("zero", () -> smooth(2, 0));

        for (int count : new int[] {4, 4, 5}) {
            terms = count;
            System.out.println(IntStream.range(0, N).parallel().mapToLong(i -> {
                long power = 1;
                for (int k = terms; k > 0; k -= 2) power *= i + k;
                return power;
            }).sum());
        }

        // No sample shows the rows of other lengths.
        double[][] rows = new double[N][];
        Arrays.setAll(rows, i -> IntStream.range(0, i == 1234 ? 2 : i == 2345 ? 9 : 6).mapToDouble(k -> DATA[i + k]).toArray());
        for (int round = 0; round < 3; round++) {
            Show.digest("rows", (Object) Arrays.stream(rows).parallel().mapToDouble(row -> {
                double sum = 0;
                for (double value : row) sum = 0.5 * sum + value;
                return sum;
            }).toArray());
        }

        // The element itself changes the number.
        for (int round = 0; round < 3; round++) {
            Countdown[] all = new Countdown[N];
            Arrays.setAll(all, i -> new Countdown());
            System.out.println(IntStream.range(0, N).parallel().map(i -> {
                int sum = 0;
                for (int k = 0; k < all[i].left; k++) sum += k * i + all[i].left--;
                return sum;
            }).sum());
        }
    }
}
