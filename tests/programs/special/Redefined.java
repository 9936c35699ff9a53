// expect: kernels=1
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.util.stream.IntStream;

/** Is its own agent. It redefines a method that a kernel has inlined, and retransforms the stream library. */
public class Redefined {
    static Instrumentation instrumentation;

    static final class Rule {
        static int apply(int i) { return i * 0x414141; }
    }

    public static void premain(String options, Instrumentation given) { instrumentation = given; }

    public static void main(String[] args) throws Exception {
        String original = new String(Rule.class.getResourceAsStream("Redefined$Rule.class").readAllBytes(), StandardCharsets.ISO_8859_1);
        for (String factor : new String[] {"AAA", "BCD", "EFG", "HIJ"}) {
            byte[] changed = original.replace("AAA", factor).getBytes(StandardCharsets.ISO_8859_1);
            instrumentation.redefineClasses(new ClassDefinition(Rule.class, changed));
            System.out.println(IntStream.range(0, 200_000).parallel().map(Rule::apply).sum());
            instrumentation.retransformClasses(Class.forName("java.util.stream.AbstractPipeline"));
        }
    }
}
