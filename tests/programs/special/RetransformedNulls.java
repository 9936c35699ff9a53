import java.util.Arrays;
import java.util.TreeSet;
import java.util.stream.IntStream;

/** Runs with {@link Redefined} as its agent. The JVM explains a null by the version of a class that is current. */
public class RetransformedNulls {
    static final class Work {
        static String nothing;

        static void run() {
            int[] counts = new int[64];
            String[] messages = new String[counts.length];
            IntStream.range(0, counts.length).parallel().forEach(i -> {
                counts[i]++;
                try {
                    counts[i] += nothing.length();
                } catch (NullPointerException thrown) {
                    messages[i] = thrown.getMessage();
                }
            });
            System.out.println(new TreeSet<>(Arrays.stream(messages).map(String::valueOf).toList()));
        }
    }

    public static void main(String[] args) throws Exception {
        for (int round = 0; round < 3; round++) {
            Redefined.instrumentation.retransformClasses(Work.class);
            // That frees the older versions.
            System.gc();
            Work.run();
        }
    }
}
