// expect: kernels=1
import java.util.Arrays;
import java.util.stream.IntStream;

/** Objects and arrays that die inside the element: carried round a loop, sized at run time, recursive. */
public class ShortLived {
    record Complex(double re, double im) {
        Complex times(Complex o) { return new Complex(re * o.re - im * o.im, re * o.im + im * o.re); }
        Complex plus(Complex o) { return new Complex(re + o.re, im + o.im); }
    }

    static int gcd(int a, int b) { return b == 0 ? a : gcd(b, a % b); }

    static int paths(int n) { return n < 2 ? 1 : paths(n - 1) + paths(n - 2); }

    public static void main(String[] args) {
        int n = 100_003;
        Show.digest("julia", (Object) IntStream.range(0, n).parallel().map(i -> {
            Complex z = new Complex(i % 317 / 200.0 - 0.8, i / 317 / 200.0 - 0.8), c = new Complex(-0.8, 0.156);
            int steps = 0;
            while (steps++ < 50 && z.re() * z.re() + z.im() * z.im() < 4) z = z.times(z).plus(c);
            return steps;
        }).toArray());
        Show.digest("median", (Object) IntStream.range(0, n).parallel().map(i -> {
            int[] window = new int[3 + i % 7], copy = new int[window.length];
            Arrays.fill(copy, -1);
            for (int k = 0; k < window.length; k++) {
                int value = (int) Show.mix(i + k), at = k;
                for (; at > 0 && window[at - 1] > value; at--) window[at] = window[at - 1];
                window[at] = value;
            }
            System.arraycopy(window, 1, copy, 0, window.length - 1);
            return copy[copy.length / 2] + copy[copy.length - 1];
        }).toArray());
        System.out.println(IntStream.range(0, n).parallel().mapToLong(i -> gcd(i, 720_720) + paths(i % 9)).sum());
    }
}
