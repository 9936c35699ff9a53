// expect: kernels=2 deopts
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.stream.IntStream;

/** A rare path, after a store, calls methods that ask who called them. */
public class Callers {
    static final Set<String> SEEN = new ConcurrentSkipListSet<>();
    static final RuntimeException STORED = new RuntimeException("stored");
    static final Logger LOG = Logger.getLogger("callers");
    private static int secret = 7;
    private volatile int ticks;

    static synchronized RuntimeException stored() { return STORED; }

    static synchronized String trace() {
        StringBuilder text = new StringBuilder();
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            if (frame.getClassName().startsWith("java.")) break;
            text.append(' ').append(frame);
        }
        return text.toString();
    }

    static class Library {
        static synchronized Class<?> caller() { return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE).getCallerClass(); }
    }

    static final class Checked {
        Checked(int[] out, int i) {
            for (int k = 0; k < 3; k++) out[i]++;
            if (i == 7000) LOG.info("constructor" + trace());
        }

        @Override
        public String toString() { return trace(); }
    }

    static void reflect(Field field, Method lookup) {
        try {
            SEEN.add("field " + field.getInt(null) + ", lookup " + lookup.invoke(null));
            SEEN.add("updater " + AtomicIntegerFieldUpdater.newUpdater(Callers.class, "ticks").get(new Callers()));
        } catch (ReflectiveOperationException denied) {
            SEEN.add(denied.toString());
        }
    }

    public static void main(String[] args) throws Exception {
        LOG.setUseParentHandlers(false);
        LOG.addHandler(new Handler() {
            public void publish(LogRecord record) { SEEN.add(record.getSourceClassName() + "." + record.getSourceMethodName() + ": " + record.getMessage()); }
            public void flush() { }
            public void close() { }
        });
        Field field = Callers.class.getDeclaredField("secret");
        Method lookup = java.lang.invoke.MethodHandles.class.getMethod("lookup");
        int[] out = new int[20_000];
        Library.caller();
        IntStream.range(0, out.length).parallel().forEach(i -> {
            Checked checked = new Checked(out, i);
            if (i != 12_345) return;
            LOG.info("lambda");
            SEEN.add("joined" + checked);
            SEEN.add("stored frames " + stored().getStackTrace().length);
            SEEN.add("name " + Logger.getLogger("other").getName());
        });
        IntStream.range(0, out.length).parallel().forEach(i -> {
            out[i]++;
            if (i == 12_345) reflect(field, lookup);
        });
        IntStream.range(0, out.length).parallel().forEach(i -> {
            out[i]++;
            try {
                if (i == 12_345) SEEN.add("own field " + field.getInt(null));
            } catch (IllegalAccessException denied) {
                SEEN.add(denied.toString());
            }
        });
        IntStream.range(0, out.length).parallel().forEach(i -> {
            out[i]++;
            if (i == 12_345) SEEN.add("caller " + (Library.caller() == Callers.class));
        });
        SEEN.forEach(System.out::println);
    }
}
