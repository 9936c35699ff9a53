import java.util.stream.IntStream;

/** What {@code sunda doctor} runs: arithmetic, a loop, an array and an element that throws, in Java and in a kernel. */
final class SelfTest {
    private SelfTest() {}

    private static long work(int[] divisors, int i) {
        double x = i;
        for (int round = 0; round < 20 + i % 7; round++) {
            x = Math.sqrt(x) * 3.5 + round;
        }
        try {
            return Double.doubleToLongBits(x) / divisors[i];
        } catch (ArithmeticException expected) {
            return i;
        }
    }

    public static void main(String[] args) {
        int[] divisors = IntStream.range(0, 20_000).map(i -> i % 9973).toArray();
        long expected = 0;
        for (int i = 0; i < divisors.length; i++) {
            expected += work(divisors, i);
        }
        long got = IntStream.range(0, divisors.length).parallel().mapToLong(i -> work(divisors, i)).sum();
        System.exit(got == expected ? 0 : 3);
    }
}
