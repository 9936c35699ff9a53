// expect: kernels=5 cpu-only
import java.util.Arrays;
import java.util.stream.IntStream;

/** Few elements, each with a long loop that adds something up. Lanes run along that loop. */
public class InnerTotals {
    static final int PER = 1003, CHUNKS = 3;

    static double[][] product(double[][] a, double[][] b, double[][] c) {
        IntStream.range(0, a.length).parallel().forEach(i -> {
            for (int j = 0; j < c[i].length; j++) {
                for (int k = 0; k < b.length; k++) c[i][j] += a[i][k] * b[k][j];
            }
        });
        return c;
    }

    static double[][] matrix(int n, int seed) {
        double[][] rows = new double[n][n];
        for (int i = 0; i < n * n; i++) rows[i / n][i % n] = Show.mix(seed * 9999L + i) % 100 / 1e3;
        return rows;
    }

    static long gathered(int[] values, int[] places) {
        return IntStream.range(0, CHUNKS).parallel().mapToLong(chunk -> {
            long sum = 0;
            int k = 0;
            try {
                for (; k < PER; k++) sum += values[places[chunk * PER + k]];
            } catch (ArrayIndexOutOfBoundsException thrown) {
                return sum * k;
            }
            return sum;
        }).sum();
    }

    public static void main(String[] args) {
        int[] values = IntStream.range(0, PER * CHUNKS).map(i -> (int) Show.mix(i)).toArray();
        double[] reals = Arrays.stream(values).mapToDouble(v -> v % 50 == 0 ? -0.0 : v / 1e9).toArray();
        for (int round = 0; round < 20; round++) {
            int length = PER - 47 * round;
            reals[PER + 900] = round % 2 == 0 ? Double.NaN : 1;
            Show.digest("ints", (Object) IntStream.range(0, CHUNKS).parallel().mapToLong(chunk -> {
                long sum = chunk, product = 1;
                int count = 5, least = 0, bits = 0;
                for (int k = chunk * PER; k < chunk * PER + length; k++) {
                    if (values[k] > 0) sum += values[k];
                    else sum -= 3;
                    if (values[k] % 3 == 0) count++;
                    for (int shift = 0; shift < length; shift += 200) bits ^= values[k] >> shift;
                    least = Math.min(least, values[k]);
                    product *= values[k] | 1;
                }
                return sum + 3L * count + 5L * least + 7L * bits + product;
            }).toArray());

            double[] out = new double[reals.length];
            Show.digest("reals", IntStream.range(0, CHUNKS).parallel().mapToDouble(chunk -> {
                double most = -0.0, sum = -0.0;
                for (int k = 0; k < length; k++) most = Math.max(most, reals[chunk * PER + k]);
                for (int k = 0; k < length; k++) {
                    double term = out[chunk * PER + k] = Math.exp(reals[chunk * PER + k] - most);
                    if (term < 0.5) sum -= term;
                }
                return sum;
            }).toArray(), out);

            // Neither total may be split up: one is added to twice, and the other is read.
            Show.digest("tied", (Object) IntStream.range(0, CHUNKS).parallel().mapToDouble(chunk -> {
                float twice = 0;
                int read = 1;
                for (int k = 0; k < length; k++) twice = twice + (float) Math.sin(k) + values[k] % 7 / 3f;
                for (int k = 0; k < length; k++) read += read % 5 == 0 ? chunk : values[k];
                return twice + read;
            }).toArray());

            int[] places = IntStream.range(0, values.length).map(i -> i * 7 % values.length).toArray();
            places[PER + 500] = round == 10 ? -1 : 0;
            System.out.println(gathered(values, places));
        }

        for (int round = 0; round < 4; round++) Show.digest("product", (Object) product(matrix(41, 1), matrix(41, 2), matrix(41, 3)));
        double[][] holed = matrix(41, 2), half = {new double[41]}, both = matrix(41, 1);
        holed[30] = new double[17];
        Show.failure("short", () -> product(new double[][] {both[0]}, holed, half));
        Show.digest("in place", half, product(both, matrix(41, 2), both));
    }
}
