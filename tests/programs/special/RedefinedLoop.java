// expect: what the comments at its loops say
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;

/** Is its own agent. It redefines the class of a loop that has run in a kernel, and retransforms it. */
public class RedefinedLoop {
    static Instrumentation instrumentation;

    static final class Rule {
        static int sum(int[] values) {
            int sum = 0;
            for (int i = 0; i < values.length; i++) sum += (values[i] + i) * 0x414141 % 1009 + (i >> 2); // in a kernel
            return sum;
        }
    }

    public static void premain(String options, Instrumentation given) { instrumentation = given; }

    public static void main(String[] args) throws Exception {
        byte[] original = Rule.class.getResourceAsStream("RedefinedLoop$Rule.class").readAllBytes();
        int[] values = new java.util.SplittableRandom(1).ints(50_000).toArray();
        for (String factor : new String[] {"AAA", "BCD", "EFG"}) {
            System.out.println(Rule.sum(values));
            String changed = new String(original, StandardCharsets.ISO_8859_1).replace("AAA", factor);
            instrumentation.redefineClasses(new ClassDefinition(Rule.class, changed.getBytes(StandardCharsets.ISO_8859_1)));
            System.out.println(Rule.sum(values));
            instrumentation.retransformClasses(Rule.class);
        }
    }
}
