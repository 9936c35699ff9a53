// expect: kernels=1
import java.util.stream.IntStream;

/** Prints only whether Math's results lie as near StrictMath's as its specification demands. */
public class NearMath {
    public static void main(String[] args) {
        double[] results = IntStream.range(0, 20_000).parallel().mapToDouble(i -> i % 2 == 0 ? Math.exp(i / 100.0) : Math.sin(i)).toArray();
        int far = 0;
        for (int i = 0; i < results.length; i++) {
            double strict = i % 2 == 0 ? StrictMath.exp(i / 100.0) : StrictMath.sin(i);
            if (!(Math.abs(results[i] - strict) <= 2 * Math.ulp(strict))) far++;
        }
        System.out.println(far);
    }
}
