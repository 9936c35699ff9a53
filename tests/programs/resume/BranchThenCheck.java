// expect: kernels=1 deopts
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** An element that fails a check just after a cold branch has not taken that branch. */
public class BranchThenCheck {
    public static void main(String[] args) {
        int n = 100_000;
        int[] out = new int[n], table = new int[990];
        AtomicInteger cold = new AtomicInteger();
        IntStream.range(0, n).parallel().forEach(i -> {
            out[i]++;
            if (i % 7001 == 5) cold.incrementAndGet();
            try {
                out[i] += table[i % 991];
            } catch (ArrayIndexOutOfBoundsException outside) {
                out[i] = -1;
            }
        });
        Show.digest("cold " + cold, (Object) out);
    }
}
