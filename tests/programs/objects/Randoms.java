// expect: kernels=4 not-cuda
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

/** Seeded numbers are the JVM's. The others differ in every lane, slice and thread, and are evenly spread. */
public class Randoms {
    public static void main(String[] args) {
        int n = 100_003;
        System.out.println(IntStream.range(0, n).parallel().mapToDouble(i -> {
            Random random = new Random(i);
            return random.nextInt(1 + i % 90) + random.nextDouble() + random.nextLong() % 7;
        }).sum());
        Random shared = new Random(5);
        System.out.println(IntStream.range(0, n).parallel().mapToLong(i -> shared.nextInt()).sum() + " " + shared.nextLong());
        long[] longs = IntStream.range(0, n).parallel().mapToLong(i -> ThreadLocalRandom.current().nextLong()).toArray();
        System.out.println(Arrays.stream(longs).distinct().count());
        double[] products = IntStream.range(0, n).parallel().mapToDouble(i -> Math.random() * Math.random()).toArray();
        double mean = Arrays.stream(products).average().orElseThrow();
        double neighbours = IntStream.range(1, n).mapToDouble(i -> products[i] * products[i - 1]).average().orElseThrow();
        System.out.println((Math.abs(mean - 0.25) < 0.005) + " " + (Math.abs(neighbours - 0.0625) < 0.003));
    }
}
