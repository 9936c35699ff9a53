// expect: kernels=1 deopts unforced
import java.util.Objects;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.IntStream;

/**
 * Exceptions made after a kernel gave up have the JVM's text and frames, down into the stream library. A forced guard can
 * fail before the lambda is entered. The JVM then runs the lambda, and what that catches lacks the interpreted frames.
 */
public class WholeTraces {
    static final ConcurrentSkipListMap<Integer, String> SEEN = new ConcurrentSkipListMap<>();
    static final Object[] STRINGS = new String[1];

    static final class Broken {
        static int value = 1 / Integer.parseInt("0");
    }

    record Pair(Pair next, int[] values) {}

    static int fail(int how, Object thing, Pair pair) {
        switch (how) {
            case 0: return pair.next().values()[0];
            case 1: return ((String) thing).length();
            case 2: return ((Pair) (Object) STRINGS).values()[0];
            case 3: STRINGS[0] = thing; return 0;
            case 4: return new int[2][how - 9].length;
            case 5: return new String[how - 9].length;
            case 6: return Objects.checkIndex(how, 3);
            case 7: throw new IllegalStateException("outer", new Error("inner"));
            case 8: return Broken.value;
            case 9: synchronized (pair.next()) { return 0; }
            case 10: return (int) (5L % (how - 10));
            case 11: throw null;
            case 12: return ((Integer) (Object) pair);
            case 13: return pair.values()[how];
            default: return how;
        }
    }

    static String text(Throwable thrown) {
        StringBuilder text = new StringBuilder(thrown.toString());
        for (StackTraceElement frame : thrown.getStackTrace()) {
            text.append("\n  ").append(frame);
            if (frame.getMethodName().equals("copyInto")) break;
        }
        return thrown.getCause() == null ? text.toString() : text + "\ncaused by " + text(thrown.getCause());
    }

    public static void main(String[] args) {
        int[] out = new int[140_000];
        Pair pair = new Pair(null, new int[2]);
        Object thing = 7L;
        IntStream.range(0, out.length).parallel().map(i -> i).forEach(i -> {
            out[i]++;
            try {
                out[i] += fail(i % 10_000 == 9000 ? i / 10_000 : 99, thing, pair);
            } catch (RuntimeException | Error thrown) {
                SEEN.put(i, text(thrown));
            }
        });
        SEEN.values().forEach(System.out::println);
        Show.digest("out", (Object) out);
    }
}
