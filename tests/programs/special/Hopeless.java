// expect: kernels=0
import java.math.BigInteger;
import java.util.stream.IntStream;

/** A body that reaches much of the JDK, for two seconds on a processor, however busy the machine is. */
public class Hopeless {
    public static void main(String[] args) {
        long primes = 0;
        while (ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis() < 2000) {
            primes = IntStream.range(0, 500).parallel().filter(k -> BigInteger.valueOf(1_000_001L + 2L * k).isProbablePrime(40)).count();
        }
        System.out.println(primes);
    }
}
