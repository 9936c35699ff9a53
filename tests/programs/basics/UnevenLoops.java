// expect: kernels=3
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Loops that lanes leave at different times, by several ways, with values that cross them. Such lanes can be refilled. */
public class UnevenLoops {
    static long steps(long n) {
        long steps = 0;
        for (; n != 1; steps++) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
        return steps;
    }

    public static void main(String[] args) {
        for (int n : new int[] {1, 15, 33, 5003}) {
            System.out.println(LongStream.rangeClosed(1, n).parallel().map(i -> steps(i) * i).sum());
            System.out.println(IntStream.range(0, n).parallel().filter(i -> i % 3 != 0 && steps(i) % 2 == 0).count());

            double[] out = new double[n];
            IntStream.range(0, n).parallel().forEach(i -> {
                double c = i % 5 == 0 ? 0.1 : 0.24 + i * 1e-5, z = 0, total = i;
                int k = 0;
                if (i % 7 != 0) {
                    double bound = 2 + c;
                    while (k < 150) {
                        z = z * z + c;
                        total += z;
                        if (z > bound) break;
                        if (k == i) {
                            out[i] = -total;
                            return;
                        }
                        k++;
                    }
                }
                out[i] = c * k + z + total;
            });
            Show.digest("escape", (Object) out);
        }
    }
}
