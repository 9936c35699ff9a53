// expect: kernels=0
import java.math.BigInteger;
import java.util.stream.IntStream;

/** A body that reaches much of the JDK, for a few tenths of a second. */
public class Hopeless {
    public static void main(String[] args) {
        long primes = 0;
        for (long end = System.nanoTime() + 600_000_000L; System.nanoTime() < end; ) {
            primes = IntStream.range(0, 500).parallel().filter(k -> BigInteger.valueOf(1_000_001L + 2L * k).isProbablePrime(40)).count();
        }
        System.out.println(primes);
    }
}
