import java.math.BigInteger;
import java.util.stream.IntStream;

/** A body that reaches much of BigInteger. No kernel could pay for it. */
public class BigIntegerBody {
    public static void main(String[] args) {
        System.out.println(IntStream.range(0, 250_000).parallel()
            .filter(k -> BigInteger.valueOf(1_000_001L + 2L * k).isProbablePrime(40)).count());
    }
}
