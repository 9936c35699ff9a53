// expect: deopts cpu-only
import java.util.stream.IntStream;

/** A round of a loop throws. The rounds behind it, which Java never reaches, would take hours or not end. */
public class NeverReached {
    static long endless(int size) {
        long hash = 0;
        for (int j = 0; j <= size; j++) hash = Show.mix(hash + j);
        return hash;
    }

    static long square(int size) {
        long hash = 0;
        for (int j = 0; j < size; j++) for (int k = 0; k < size; k++) hash = Show.mix(hash + (j ^ k));
        return hash;
    }

    public static void main(String[] args) {
        int[] sizes = IntStream.range(0, 200).map(i -> i < 20 ? 3 + i : i == 20 ? 0 : Integer.MAX_VALUE).toArray();
        int huge = 1_000_000 + args.length;
        Show.digest("split", (Object) IntStream.range(0, 4).parallel().mapToLong(part -> {
            long hash = part;
            try {
                for (int size : sizes) hash = 31 * hash + endless(size) / size;
            } catch (ArithmeticException zero) {
                hash++;
            }
            return hash;
        }).toArray());
        Show.digest("total", (Object) IntStream.range(0, 4).parallel().mapToLong(part -> {
            long total = part;
            try {
                for (int size : sizes) total += square(size) / size;
            } catch (ArithmeticException zero) {
                total++;
            }
            return total;
        }).toArray());
        Show.digest("behind a branch", (Object) IntStream.range(0, 4).parallel().mapToLong(part -> {
            long total = part;
            try {
                for (int size : sizes) total += (size > 99 ? square(huge) : Show.mix(size)) / size;
            } catch (ArithmeticException zero) {
                total++;
            }
            return total;
        }).toArray());
    }
}
