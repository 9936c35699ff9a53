// expect: kernels=2 deopts
import java.util.stream.IntStream;

/** A class has failed to initialize, as when a program probes for an optional library. */
public class FailedClass {
    static final class Missing {
        static final int VALUE = 1 / Integer.parseInt("0");

        static int get() {
            return VALUE;
        }
    }

    static boolean isThere;

    public static void main(String[] args) {
        try {
            isThere = Missing.get() > 0;
        } catch (ExceptionInInitializerError expected) {
            System.out.println("it is missing");
        }
        int[] out = new int[2000];
        IntStream.range(0, out.length).parallel().forEach(i -> out[i] = isThere ? Missing.get() : 3 * i);
        IntStream.range(0, out.length).parallel().forEach(i -> {
            out[i]++;
            if (i == 40) {
                synchronized (out) {
                    for (int k = 0; k < 4000; k++) {
                        try {
                            out[i] += k > 3900 ? Missing.get() : 1;
                        } catch (NoClassDefFoundError error) {
                            if (k == 3999) System.out.println(error + " at " + error.getStackTrace()[0]);
                        }
                    }
                }
            }
        });
        Show.digest("out", out);
    }
}
