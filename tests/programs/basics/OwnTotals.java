// expect: kernels=5
import java.util.Arrays;
import java.util.stream.IntStream;

/** Several totals that an element keeps in its own part of the heap, and strides that lie in variables. */
public class OwnTotals {
    static final int N = 301;

    static void records(double[] all, int slot) {
        IntStream.range(0, N).parallel().forEach(i -> {
            for (int j = 0; j < N; j++) {
                if (j == i) continue;
                all[6 * i + 3] += all[6 * j] - all[6 * i];
                all[6 * i + slot] += all[6 * j + 1] * all[6 * i + 2];
            }
        });
    }

    static void rows(double[][] totals, double[][] points, int length) {
        IntStream.range(0, N).parallel().forEach(i -> {
            double[] mine = totals[i];
            for (int j = 0; j < length; j++) {
                mine[0] += points[j][0] * i;
                mine[1] -= points[j][1] + mine[0];
            }
        });
    }

    static int[] strided(int[] values, int step) {
        return IntStream.range(0, N).parallel().map(i -> {
            int sum = values[i * step];
            for (int k = 0, at = i; k < 100; k++, at += step) sum = 3 * sum + values[at];
            return sum;
        }).toArray();
    }

    public static void main(String[] args) {
        double[] all = IntStream.range(0, 6 * N).mapToDouble(k -> Show.mix(k) * 0x1p-60).toArray();
        records(all, 4);
        // Now both totals are one.
        records(all, 3);
        double[][] points = IntStream.range(0, N).mapToObj(k -> new double[] {all[k], all[k + 1]}).toArray(double[][]::new);
        double[][] totals = new double[N][2];
        rows(totals, points, N);
        Show.digest("totals", all, totals);

        // An element's own record is among those that it reads.
        int[] ints = IntStream.range(0, 40 * N).toArray();
        IntStream.range(0, N).parallel().forEach(i -> {
            for (int j = 0; j < 10; j++) {
                ints[40 * i + 8] += ints[40 * i + 4 * j] + j;
                ints[40 * i + 9] ^= ints[40 * i + 4 * j + 2];
            }
        });
        IntStream.range(0, N).parallel().forEach(i -> {
            try {
                for (int j = 0; j < 50; j++) {
                    ints[40 * i] += 1000 / (i % 100 == 7 ? j - 30 : j + 1);
                    ints[40 * i + 1] += j;
                }
            } catch (ArithmeticException expected) {
                ints[40 * i + 2] = -1;
            }
        });
        Show.digest("ints", ints, strided(ints, 1), strided(ints, 3), Arrays.hashCode(strided(ints, 0)));
    }
}
