// expect: kernels=3
import java.util.stream.IntStream;

/** Whole traces: of the last sink, of a closed range's last value, and where the JVM cuts them. */
public class LongTraces {
    static void show(Runnable stream) {
        try {
            stream.run();
        } catch (RuntimeException thrown) {
            Throwable first = thrown.getCause() == null ? thrown : thrown.getCause();
            System.out.println(first);
            for (StackTraceElement frame : first.getStackTrace()) {
                if (frame.getMethodName().equals("copyInto")) break;
                if (!frame.getMethodName().equals("descend")) System.out.println("  " + frame);
            }
        }
    }

    static void descend(int depth, Runnable then) {
        if (depth == 0) then.run(); else descend(depth - 1, then);
    }

    public static void main(String[] args) {
        int[] out = new int[10_000];
        for (int round = 0; round < 2; round++) {
            show(() -> IntStream.range(0, out.length).parallel().map(i -> i + 1).filter(i -> i > 0).reduce(0, (a, b) -> {
                if (b == 9999) throw new IllegalStateException("operator");
                return a | b & 1;
            }));
            show(() -> IntStream.rangeClosed(0, out.length - 1).parallel().forEach(i -> out[i] = 1 + ++out[i] / (i - 9999)));
        }
        // One element, so that it runs on this thread.
        for (int value = -30; value <= 0; value++) {
            int divisor = value;
            descend(1100, () -> show(() -> IntStream.range(0, 1).parallel().forEach(i -> out[i] = ++out[i] / divisor)));
        }
    }
}
