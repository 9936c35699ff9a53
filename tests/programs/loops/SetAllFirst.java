// expect: what the comments at its loops say
import java.util.Arrays;

/** The first class that gets a hook is also the first that names setAll. */
public class SetAllFirst {
    static final double[] ROOTS = new double[5000];

    static void fill(int shift) {
        Arrays.setAll(ROOTS, i -> Math.sqrt(i + shift) / (i + 1)); // in a kernel
        System.out.println(ROOTS[7] * 2);
    }

    public static void main(String[] args) {
        for (int shift = 0; shift < 3; shift++) fill(shift);
    }
}
