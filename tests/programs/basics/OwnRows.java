// expect: kernels=3 deopts not-cuda
import java.util.Arrays;
import java.util.stream.IntStream;

/** Rows that an element reads again and again, of any length; and its own fields, updated in a loop that may throw. */
public class OwnRows {
    static final class Tally {
        long sum;
        float scaled;
        int untouched = 7;
    }

    public static void main(String[] args) {
        int n = 5003;
        byte[][] rows = new byte[n][];
        Arrays.setAll(rows, i -> new byte[i % 97 == 0 ? 300 : i % 9]);
        for (int i = 0; i < n; i++) for (int k = 0; k < rows[i].length; k++) rows[i][k] = (byte) Show.mix(i * 999L + k);
        Show.digest("rows", (Object) Arrays.stream(rows).parallel().mapToLong(row -> {
            long best = Long.MIN_VALUE;
            for (int shift = 0; shift < 5; shift++) {
                long total = 0;
                for (int k = 0; k < row.length; k++) total = total * 3 + (row[k] ^ shift);
                best = Math.max(best, total);
            }
            return best;
        }).toArray());

        Tally[] tallies = new Tally[n];
        Arrays.setAll(tallies, i -> new Tally());
        int[] divisors = IntStream.range(0, 40).map(k -> 1000 * k).toArray();
        IntStream.range(0, n).parallel().forEach(i -> {
            Tally tally = tallies[i];
            try {
                for (int k = 0; k < 20 + i % 20; k++) {
                    tally.sum += k;
                    if (k % 3 == i % 3) tally.scaled += 0.1f * (100_000 / (divisors[k] - i));
                    if (i < 0) tally.untouched++;
                }
            } catch (ArithmeticException thrown) {
                tally.sum = -tally.sum;
            }
        });
        Show.digest("tallies", (Object) Arrays.stream(tallies).parallel().mapToDouble(t -> t.sum + t.scaled + t.untouched).toArray());
    }
}
