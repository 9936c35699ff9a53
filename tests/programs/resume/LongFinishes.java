// expect: kernels=9 deopts cpu-only unforced
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** One element of each stream has had an effect, and then goes round a long loop that no kernel can run. */
public class LongFinishes extends ArrayList<String> {
    static final int N = 512, RARE = 77, ROUNDS = 6000;
    static final Object OUTER = new Object(), INNER = new Object();
    static final int[] OUT = new int[N];
    static final StringBuilder LOG = new StringBuilder();
    static final MethodHandle ABS = abs();
    private static volatile long shared;

    private char letter = 'a';

    record Pair(int left, double right) {}

    static final class Table {
        final int[] cells;
        final int sum;

        Table(int i) {
            OUT[i]++;
            cells = new int[i == RARE ? ROUNDS : 1];
            int total = 0;
            if (i == RARE) {
                synchronized (OUTER) {
                    for (int k = 0; k < cells.length; k++) total += cells[k] = k == 5000 ? caller().hashCode() : k;
                }
            }
            sum = total;
        }
    }

    static final class Late {
        static final int VALUE = LOG.append("late is initialized\n").length() > 0 ? 3 : 4;
    }

    static MethodHandle abs() {
        try {
            return MethodHandles.publicLookup().findStatic(Math.class, "abs", MethodType.methodType(int.class, int.class));
        } catch (ReflectiveOperationException impossible) {
            throw new AssertionError(impossible);
        }
    }

    static String caller() {
        return StackWalker.getInstance().walk(frames -> frames.skip(1).findFirst()).orElseThrow().toString();
    }

    static IntStream all() {
        return IntStream.range(0, N).parallel();
    }

    static void note(Throwable thrown) {
        LOG.append(thrown).append('\n');
        for (StackTraceElement frame : thrown.getStackTrace()) {
            if (frame.getMethodName().equals("copyInto")) break;
            LOG.append("  ").append(frame).append('\n');
        }
    }

    static void numbers(int i) {
        OUT[i] += i;
        if (i != RARE) return;
        boolean[] flags = new boolean[7];
        byte[] bytes = new byte[7];
        char[] chars = new char[7];
        short[] shorts = new short[7];
        long[] longs = new long[7];
        float f = 0.1f;
        double d = -0.0;
        synchronized (OUTER) {
            for (int k = 0; k < ROUNDS; k++) {
                int at = k % 7;
                flags[at] ^= f > d;
                bytes[at] += k;
                chars[at] -= bytes[at];
                shorts[at] = (short) (chars[at] * 1000003);
                longs[at] += longs[6 - at] = longs[at] >>> 3 ^ (long) shorts[at] << k;
                f = f * 0.75f + longs[at] % 9;
                d = flags[at] ? d / 3 - f : -d % 11 + 1e-3;
                switch (at) {
                    case 0, 2 -> shared += 100_000;
                    case 3 -> k += 1;
                    default -> shared--;
                }
            }
        }
        LOG.append(Arrays.toString(flags)).append(Arrays.toString(longs)).append(f).append(d).append(shared).append('\n');
    }

    static void text(int i, byte[] state) {
        OUT[i] += 3;
        if (i != RARE) return;
        StringBuilder text = new StringBuilder();
        for (byte b : state) text.append(b).append(',');
        LOG.append(text.toString().hashCode()).append('\n');
    }

    void members(int i) {
        OUT[i] ^= 5;
        if (i != RARE) return;
        long hash = 0;
        synchronized (this) {
            for (int k = 0; k < ROUNDS; k++) {
                Object made = k % 2 == 0 ? new Pair(k, new Pair(letter++, k).right()) : "at " + k + letter;
                hash = 31 * hash + (made instanceof Pair pair ? pair.left : ((String) made).length());
                int factor = k;
                IntUnaryOperator times = x -> x * factor;
                int[][][] cube = new int[2][k % 3][];
                hash += times.applyAsInt(cube[1].length) + new String[k % 4].length + int[].class.getName().length();
                hash += super.size() + modCount + (k > 4000 ? Late.VALUE : 0);
                if (k % 1000 == 999) super.add(caller());
            }
        }
        LOG.append(hash).append(this).append('\n');
    }

    static void faults(int i, Object[] things, int[] numbers, List<Integer> list) {
        OUT[i] -= 7;
        if (i != RARE) return;
        int sum = 0;
        synchronized (OUTER) {
            for (int k = 0; k < ROUNDS; k++) {
                try {
                    sum += (k == 3000 ? null : numbers)[k == 3100 ? 9 : 0] + 100 / (k - 3200);
                    sum += ((String) (k == 3300 ? list : things[0])).length() + (k == 3400 ? null : list).get(k == 3500 ? 5 : 0);
                    things[0] = k == 3600 ? list : "text";
                    sum += new int[k == 3700 ? -1 : 1].length + (k == 3800 ? null : numbers).length;
                    sum += (k == 3900 ? null : new LongFinishes()).letter;
                    if (k == 4000) throw new IllegalStateException("at " + k);
                } catch (RuntimeException thrown) {
                    note(thrown);
                }
            }
        }
        LOG.append(sum).append('\n');
    }

    static void locks(int i, int[] numbers) {
        OUT[i] *= 3;
        if (i != RARE) return;
        int held = 0;
        synchronized (LOG) {
            for (int k = 0; k < ROUNDS; k++) {
                try {
                    synchronized (OUTER) {
                        synchronized (INNER) {
                            held += numbers[k % 500 == 499 ? -1 : 0] + (Thread.holdsLock(OUTER) ? 1 : 0);
                            if (k == 4321) held += new Error().getStackTrace()[0].getLineNumber() + (Thread.holdsLock(INNER) ? 1 : 0);
                        }
                    }
                } catch (ArrayIndexOutOfBoundsException thrown) {
                    held += Thread.holdsLock(OUTER) || Thread.holdsLock(INNER) ? 1_000_000 : 2;
                }
            }
        }
        LOG.append(held).append(Thread.holdsLock(OUTER) || Thread.holdsLock(INNER) || Thread.holdsLock(LOG)).append('\n');
    }

    static void handles(int i) {
        OUT[i] += 11;
        if (i != RARE) return;
        int sum = 0;
        synchronized (OUTER) {
            for (int k = 0; k < ROUNDS; k++) {
                try {
                    sum += (int) ABS.invokeExact(-k) + String.format("%d", k).length();
                } catch (Throwable thrown) {
                    note(thrown);
                }
            }
        }
        LOG.append(sum).append('\n');
    }

    static void escapes(int i, int[] numbers) {
        OUT[i] += 13;
        if (i != RARE) return;
        synchronized (OUTER) {
            for (int k = 0; ; k++) numbers[k] += Integer.parseInt(k < 5000 ? "1" : "one");
        }
    }

    /** It has no loop, but every tenth element gets here. */
    static int tail(int i, int[] out) {
        out[i] = i;
        if (i % 10 != 0) return 0;
        return new StringBuilder().append(i).append('x').reverse().toString().hashCode();
    }

    public static void main(String[] args) {
        byte[] state = new byte[50_000];
        new java.util.Random(1).nextBytes(state);
        LongFinishes finishes = new LongFinishes();
        int[] two = {1, 2}, counts = new int[ROUNDS], many = new int[60_000];
        Object[] things = new String[] {"text"};
        List<Integer> list = new ArrayList<>(List.of(4));
        new Table(0);
        all().forEach(i -> numbers(i));
        all().forEach(i -> text(i, state));
        all().forEach(i -> finishes.members(i));
        all().forEach(i -> faults(i, things, two, list));
        all().forEach(i -> locks(i, two));
        all().forEach(i -> handles(i));
        all().forEach(i -> OUT[i] += new Table(i).sum);
        LOG.append(IntStream.range(0, many.length).parallel().map(i -> tail(i, many)).sum()).append('\n');
        Show.digest("before the exception", OUT, many);
        all().forEach(i -> {
            try {
                escapes(i, counts);
            } catch (NumberFormatException thrown) {
                note(thrown);
                LOG.append(Thread.holdsLock(OUTER));
            }
        });
        Show.digest("after it", OUT, counts);
        System.out.println(LOG);
    }
}
