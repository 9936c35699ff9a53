// expect: kernels=1 deopts
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** The rest of an element uses what JNI cannot call, and every kind of field, array and constant. */
public class EveryBytecode {
    static final VarHandle LONGS = MethodHandles.arrayElementVarHandle(long[].class);
    static final MethodHandle TWICE;
    static volatile char lastChar;

    static {
        try {
            TWICE = MethodHandles.lookup().findStatic(EveryBytecode.class, "twice", MethodType.methodType(float.class, byte.class));
        } catch (ReflectiveOperationException missing) {
            throw new AssertionError(missing);
        }
    }

    interface Named {
        default String name() { return "named"; }
    }

    record Point(int x, double y) {}

    static class Base implements Named {
        boolean z; byte b; char c; short s; float f; long j; double d; Object o;

        String describe() { return name() + z + b + c + s + f + j + d + o; }
    }

    static final class Worker extends Base {
        @Override String describe() { return "not this one"; }

        String work(int i, int[] out) throws Throwable {
            out[i]++;
            if (i % 2503 != 7) return null;
            Base own = new Base();
            own.z = i % 2 == 0; own.b = (byte) i; own.c = (char) ('a' + i % 26); own.s = (short) (i * 77);
            own.f = i / 7f % 3; own.j = (long) i << 35 >>> 3; own.d = -own.f; own.o = new Point(i, own.d);
            lastChar = own.c;
            long[] longs = {1, 2};
            boolean[] flags = new boolean[2];
            byte[][] grid = new byte[2][3];
            Point[] points = new Point[1];
            flags[1] = longs[0]++ < own.j;
            grid[1][2] -= 200;
            LONGS.getAndAdd(longs, 1, own.j += 3);
            int captured = i;
            IntSupplier lambda = () -> captured * 3;
            Supplier<StringBuilder> maker = StringBuilder::new;
            String access = "";
            try {
                // Only the caller's own loader finds this class.
                access = Class.forName("EveryBytecode").getName();
                open(String.class.getDeclaredField("value"));
            } catch (RuntimeException closed) {
                access += closed.getClass().getSimpleName();
            }
            int chosen = switch ("k" + i % 3) { case "k0" -> 5; case "k1" -> 6; default -> 7; };
            return own.describe() + super.describe() + Arrays.toString(longs.clone()) + flags[1] + grid[1][2] + points[0]
                + lambda.getAsInt() + maker.get().append(1.5) + (float) TWICE.invokeExact(own.b) + access + chosen
                + Class.forName("EveryBytecode$Point").getSimpleName() + (own.o instanceof Record) + (own.f < Float.NaN);
        }
    }

    static float twice(byte value) { return 2f * value; }

    static void open(java.lang.reflect.Field field) { field.setAccessible(true); }

    public static void main(String[] args) {
        int[] out = new int[100_000];
        String[] texts = new String[out.length];
        Worker worker = new Worker();
        IntStream.range(0, out.length).parallel().forEach(i -> {
            try {
                String text = worker.work(i, out);
                if (text != null) texts[i] = text;
            } catch (Throwable thrown) {
                throw new AssertionError(thrown);
            }
        });
        System.out.println(texts[7]);
        Show.digest("all", out, Arrays.toString(texts));
    }
}
