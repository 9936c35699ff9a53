// expect: kernels=3
import java.util.stream.IntStream;

/** Short loops with two ways out, whose counters are used afterwards. */
public class EarlyBreaks {
    public static void main(String[] args) {
        int size = 512, limit = 5 + args.length;
        int[] kinds = new int[size], rounds = new int[size], values = new int[size];
        double[] ends = new double[size], others = new double[size];
        for (int i = 0; i < size; i += 4) kinds[i] = 3;

        // The condition differs between elements, and does not change in the loop.
        IntStream.range(0, size).parallel().forEach(i -> {
            int kind = kinds[i], value = i, round;
            double end = ends[i], other = others[i];
            for (round = 0; round < limit; round++) {
                value = value * 3 + 1;
                if (kind != 3) {
                    end = value - Math.max(end, other);
                    break;
                }
            }
            rounds[i] = round;
            values[i] = value;
            ends[i] = end;
        });
        System.out.println(java.util.Arrays.toString(rounds) + java.util.Arrays.toString(values) + java.util.Arrays.toString(ends));

        // The second half divides by what the first test has ruled out, and swaps two variables.
        System.out.println(IntStream.range(0, size).parallel().mapToLong(i -> {
            int a = i * 7919, b = i % 97, round = 0;
            while (b != 0) {
                int rest = a % b;
                a = b;
                b = rest;
                if (++round >= limit) break;
            }
            return (a * 1000L + b) * 31 + round * i;
        }).sum());

        System.out.println(IntStream.range(0, size).parallel().mapToLong(i -> {
            double z = 0, c = i / 200.0 - 2.2;
            int round = 0;
            while (round < 9 * limit && z * z <= 4) {
                z = z * z + c;
                round++;
            }
            return Double.doubleToLongBits(z) * (round + i);
        }).sum());
    }
}
