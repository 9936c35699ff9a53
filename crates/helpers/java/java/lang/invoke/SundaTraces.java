package java.lang.invoke;

import java.lang.module.ModuleDescriptor;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.security.CodeSource;
import java.util.Arrays;
import java.util.function.LongFunction;
import jdk.internal.misc.Unsafe;
import jdk.internal.vm.annotation.Hidden;

/** Puts the interpreter's frames in the stack traces of exceptions that were made while it ran. */
final class SundaTraces {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long TRACE = UNSAFE.objectFieldOffset(Throwable.class, "stackTrace");
    private static final long CAUSE = UNSAFE.objectFieldOffset(Throwable.class, "cause");
    private static final long DECLARING_CLASS = UNSAFE.objectFieldOffset(StackTraceElement.class, "declaringClassObject");
    /** How far causes and suppressed exceptions are followed. They may form a cycle. */
    private static final int MAX_DEPTH = 6;

    /** All are innermost first. Those that the JVM has on its stack lie below the others. */
    private final StackTraceElement[] interpreted;
    /** Null for a plain loop. The outermost interpreted frame then takes the place of the first below. */
    private final StackTraceElement[] skipped;
    private final StackTraceElement[] below;
    private final int standIns;
    private final int maxFrames;

    private SundaTraces(StackTraceElement[] interpreted, int standIns, StackTraceElement[] skipped,
            StackTraceElement[] below, int maxFrames) {
        this.interpreted = interpreted;
        this.standIns = standIns;
        this.skipped = skipped;
        this.below = below;
        this.maxFrames = maxFrames > 0 ? maxFrames : Integer.MAX_VALUE;
    }

    /** Its caller must still call {@code computeFormat}, which is private. */
    static StackTraceElement frame(Class<?> holder, String method, String file, int line) {
        ClassLoader loader = holder.getClassLoader();
        ModuleDescriptor module = holder.getModule().getDescriptor();
        StackTraceElement frame = new StackTraceElement(loader == null ? null : loader.getName(), holder.getModule().getName(),
            module == null ? null : module.rawVersion().orElse(null), holder.getName(), method, file, line);
        UNSAFE.putReference(frame, DECLARING_CLASS, holder);
        return frame;
    }

    /** Its name without the folders, or null. A jar inside another has a location such as {@code outer.jar!/lib/inner.jar!/}. */
    static String jar(Class<?> type) {
        CodeSource source = type.getProtectionDomain().getCodeSource();
        String path = source == null || source.getLocation() == null ? "" : source.getLocation().getPath();
        int end = path.lastIndexOf(".jar");
        if (end < 0) {
            return null;
        }
        // The decoder is made for forms, in which a plus stands for a space.
        String name = path.substring(path.lastIndexOf('/', end) + 1, end).replace("+", "%2B");
        return URLDecoder.decode(name, StandardCharsets.UTF_8) + ".jar";
    }

    @Hidden
    static void complete(Throwable thrown, StackTraceElement[] interpreted, int standIns,
            LongFunction<StackTraceElement[]> skipped, long element, int maxFrames) {
        StackTraceElement[] below = new Throwable().getStackTrace();
        StackTraceElement[] between = skipped == null ? null : skipped.apply(element);
        if (between == null) {
            // The two frames may be equal. No frame that the JVM has described keeps its class, so that tells them apart.
            UNSAFE.putReference(interpreted[interpreted.length - 1], DECLARING_CLASS, SundaTraces.class);
        }
        new SundaTraces(interpreted, standIns, between, below, maxFrames).complete(thrown, MAX_DEPTH);
    }

    private void complete(Throwable thrown, int depth) {
        StackTraceElement[] trace = thrown.getStackTrace();
        int start = startOfBelow(trace);
        // A trace that ends otherwise was made elsewhere.
        if (start >= 0 && !isWhole(trace, start)) {
            int above = endsInStandIns(trace, start) ? start - standIns : start;
            int between = skipped == null ? -1 : skipped.length;
            StackTraceElement[] whole = Arrays.copyOf(trace, above + interpreted.length + between + below.length);
            System.arraycopy(below, 0, whole, whole.length - below.length, below.length);
            System.arraycopy(interpreted, 0, whole, above, interpreted.length);
            if (skipped != null) {
                System.arraycopy(skipped, 0, whole, above + interpreted.length, skipped.length);
            }
            UNSAFE.putReference(thrown, TRACE, Arrays.copyOf(whole, Math.min(whole.length, maxFrames)));
        }
        if (depth == 0) {
            return;
        }
        if (UNSAFE.getReference(thrown, CAUSE) instanceof Throwable cause && cause != thrown) {
            complete(cause, depth - 1);
        }
        for (Throwable suppressed : thrown.getSuppressed()) {
            complete(suppressed, depth - 1);
        }
    }

    private boolean isWhole(StackTraceElement[] trace, int startOfBelow) {
        if (skipped == null) {
            return UNSAFE.getReference(trace[startOfBelow], DECLARING_CLASS) == SundaTraces.class;
        }
        return has(trace, startOfBelow - skipped.length, skipped, skipped.length);
    }

    /** Where the trace goes on with the JVM's own frames, or -1. One that the JVM has cut has only the first of them. */
    private int startOfBelow(StackTraceElement[] trace) {
        int least = trace.length < maxFrames ? below.length : 1;
        for (int count = Math.min(below.length, trace.length); count >= Math.max(least, 1); count--) {
            if (has(trace, trace.length - count, below, count)) {
                return trace.length - count;
            }
        }
        return -1;
    }

    private boolean endsInStandIns(StackTraceElement[] trace, int end) {
        int next = end - standIns;
        for (StackTraceElement frame : interpreted) {
            if (next >= 0 && next < end && trace[next].getClassName().equals(frame.getClassName())
                    && trace[next].getMethodName().equals(frame.getMethodName())
                    && trace[next].getLineNumber() == frame.getLineNumber()) {
                next++;
            }
        }
        return next == end;
    }

    private static boolean has(StackTraceElement[] trace, int at, StackTraceElement[] part, int count) {
        return at >= 0 && Arrays.equals(trace, at, at + count, part, 0, count);
    }
}
