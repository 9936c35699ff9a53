package java.lang.invoke;

import java.lang.module.ModuleDescriptor;
import java.util.Arrays;
import java.util.function.Supplier;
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

    private SundaTraces() {}

    /** Its caller must still call {@code computeFormat}, which is private. */
    static StackTraceElement frame(Class<?> holder, String method, String file, int line) {
        ClassLoader loader = holder.getClassLoader();
        ModuleDescriptor module = holder.getModule().getDescriptor();
        StackTraceElement frame = new StackTraceElement(loader == null ? null : loader.getName(), holder.getModule().getName(),
            module == null ? null : module.rawVersion().orElse(null), holder.getName(), method, file, line);
        UNSAFE.putReference(frame, DECLARING_CLASS, holder);
        return frame;
    }

    /** Both kinds of frames are innermost first. */
    @Hidden
    static void complete(Throwable thrown, StackTraceElement[] interpreted, Supplier<StackTraceElement[]> skipped) {
        complete(thrown, interpreted, skipped.get(), new Throwable().getStackTrace(), MAX_DEPTH);
    }

    private static void complete(Throwable thrown, StackTraceElement[] interpreted, StackTraceElement[] skipped,
            StackTraceElement[] below, int depth) {
        StackTraceElement[] trace = thrown.getStackTrace();
        int above = trace.length - below.length;
        // A trace that ends otherwise was made elsewhere, and one that has the skipped frames is whole.
        if (below.length > 0 && has(trace, above, below) && !has(trace, above - skipped.length, skipped)) {
            StackTraceElement[] whole = Arrays.copyOf(trace, trace.length + interpreted.length + skipped.length);
            System.arraycopy(interpreted, 0, whole, above, interpreted.length);
            System.arraycopy(skipped, 0, whole, above + interpreted.length, skipped.length);
            System.arraycopy(below, 0, whole, whole.length - below.length, below.length);
            UNSAFE.putReference(thrown, TRACE, whole);
        }
        if (depth == 0) {
            return;
        }
        if (UNSAFE.getReference(thrown, CAUSE) instanceof Throwable cause && cause != thrown) {
            complete(cause, interpreted, skipped, below, depth - 1);
        }
        for (Throwable suppressed : thrown.getSuppressed()) {
            complete(suppressed, interpreted, skipped, below, depth - 1);
        }
    }

    private static boolean has(StackTraceElement[] trace, int at, StackTraceElement[] part) {
        return at >= 0 && Arrays.equals(trace, at, at + part.length, part, 0, part.length);
    }
}
