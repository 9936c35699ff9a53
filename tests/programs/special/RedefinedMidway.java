// expect: same
import java.lang.instrument.ClassDefinition;
import java.nio.charset.StandardCharsets;
import java.util.stream.IntStream;

/** With {@link Redefined} as its agent. An element redefines a method between the rounds of its own loop. */
public class RedefinedMidway {
    static final class Rule {
        static int apply(int i) { return i * 0x414141; }
    }

    static synchronized void redefine(int round) {
        try (var in = Rule.class.getResourceAsStream("RedefinedMidway$Rule.class")) {
            String changed = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1).replace("AAA", "AA" + (char) ('A' + round));
            Redefined.instrumentation.redefineClasses(new ClassDefinition(Rule.class, changed.getBytes(StandardCharsets.ISO_8859_1)));
        } catch (Exception failure) {
            throw new IllegalStateException(failure);
        }
    }

    public static void main(String[] args) {
        long[] totals = new long[1];
        Rule.apply(0);
        for (int stream = 0; stream < 3; stream++) {
            IntStream.range(0, 1).parallel().forEach(i -> {
                for (int k = 0; k < 400_000; k++) {
                    totals[i] += Rule.apply(k);
                    if (k % 50_000 == 0) redefine(k / 50_000);
                }
            });
            System.out.println(totals[0]);
        }
    }
}
