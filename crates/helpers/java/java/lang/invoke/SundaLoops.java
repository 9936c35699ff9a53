package java.lang.invoke;

import java.lang.annotation.Native;
import jdk.internal.vm.annotation.DontInline;
import jdk.internal.vm.annotation.ForceInline;
import jdk.internal.vm.annotation.Hidden;
import jdk.internal.vm.annotation.Stable;

/**
 * What the hooks of plain loops call. It is public only because they lie in the program's classes. Each loop has a number,
 * and a local for its <i>fuel</i>, which counts down the iterations that Java is to run before it asks again.
 *
 * <p>A loop's <i>gate</i> is a call site, which nobody calls. HotSpot's compilers take the target of a constant call site
 * for a constant, and discard their code when it changes. So a closed gate costs nothing, and opening one reaches a loop that
 * is running.
 */
public final class SundaLoops {
    @Native
    private static final int MAX_LOOPS = 1 << 15;
    /** The fuel outside a run of the loop. The gate makes it one less before it asks. */
    private static final int NO_RUN = -1;
    /** What a thread gets that cannot enter the agent now. */
    private static final int LATER = 1 << 20;

    // What the agent is told of the fuel that it gave last.
    @Native
    private static final int IS_NEW_RUN = 0;
    @Native
    private static final int WAS_TIMED = 1;
    @Native
    private static final int WAS_NOT_TIMED = 2;

    // The agent's answer has the new fuel in its low half. Its other bytes are the exit, whether the fuel is timed, and how many
    // objects the stub is to take.
    @Native
    private static final int EXIT_SHIFT = 32;
    @Native
    private static final int TIMED_SHIFT = 40;
    @Native
    private static final int OBJECTS_SHIFT = 48;

    private static final MethodHandle CLOSED = token();
    private static final MethodHandle OPEN = token();
    @Stable
    private static final MutableCallSite[] GATES = new MutableCallSite[MAX_LOOPS];
    /** How many iterations of each run stay in Java without a word to the agent, so that short runs never get there. */
    private static final int[] DELAYS = new int[MAX_LOOPS];
    /** Whether any thread has had a slice of the loop timed. */
    private static final boolean[] MAY_BE_TIMED = new boolean[MAX_LOOPS];
    private static final ThreadLocal<Locals> LOCALS = new ThreadLocal<>();
    /** Null on a JDK that has no virtual threads. */
    private static final Class<?> VIRTUAL_THREAD = Class.forName(Object.class.getModule(), "java.lang.BaseVirtualThread");

    private SundaLoops() {}

    private static MethodHandle token() {
        try {
            return (MethodHandle) jdk.internal.misc.Unsafe.getUnsafe().allocateInstance(SimpleMethodHandle.class);
        } catch (InstantiationException impossible) {
            throw new InternalError(impossible);
        }
    }

    /** The agent calls these four. */
    private static boolean findHelpers(ClassLoader loader) throws ClassNotFoundException {
        for (Class<?> needed : new Class<?>[] {SundaLoops.class, Locals.class, Throwable.class}) {
            if (Class.forName(needed.getName(), false, loader) != needed) {
                return false;
            }
        }
        return true;
    }

    private static void add(int loop, boolean isOpen) {
        GATES[loop] = new MutableCallSite(isOpen ? OPEN : CLOSED);
    }

    private static void setGate(int loop, boolean isOpen) {
        MethodHandleNatives.setCallSiteTargetNormal(GATES[loop], isOpen ? OPEN : CLOSED);
    }

    private static void setDelay(int loop, int iterations) {
        DELAYS[loop] = iterations;
    }

    @Hidden
    @ForceInline
    public static boolean isOn(int loop) {
        return ((CallSite) GATES[loop]).target != CLOSED;
    }

    /** Gives new fuel, or zero if the loop is to offer its locals. */
    @Hidden
    @ForceInline
    public static int ask(int fuel, int loop) {
        int delay = DELAYS[loop];
        return fuel < NO_RUN && delay > 0 ? delay : prepare(fuel, loop);
    }

    @Hidden
    @DontInline
    private static int prepare(int fuel, int loop) {
        try {
            // A native frame would pin a virtual thread to its carrier.
            if (VIRTUAL_THREAD != null && VIRTUAL_THREAD.isInstance(Thread.currentThread())) {
                return Integer.MAX_VALUE;
            }
            Locals locals = LOCALS.get();
            if (locals == null) {
                locals = new Locals();
                LOCALS.set(locals);
            }
            locals.loop = loop;
            locals.isNewRun = fuel < NO_RUN;
            locals.rewind();
            return hasStack() ? 0 : LATER;
        } catch (StackOverflowError | OutOfMemoryError full) {
            return LATER;
        }
    }

    private static native boolean hasStack();

    @Hidden
    public static Locals open() {
        return LOCALS.get();
    }

    /** Java has left the loop, or has come here another way. Gives the fuel for the next run. */
    @Hidden
    @ForceInline
    public static int left(int fuel, int loop) {
        if (isOn(loop) && fuel >= 0 && MAY_BE_TIMED[loop]) {
            endTiming(fuel, loop);
        }
        return NO_RUN;
    }

    @Hidden
    @DontInline
    private static void endTiming(int fuel, int loop) {
        try {
            Locals locals = VIRTUAL_THREAD != null && VIRTUAL_THREAD.isInstance(Thread.currentThread()) ? null : LOCALS.get();
            if (locals != null && locals.stopTiming(loop)) {
                ended(loop, fuel);
            }
        } catch (StackOverflowError | OutOfMemoryError full) {
            // The race misses one slice.
        }
    }

    @Hidden
    private static native void ended(int loop, int fuel);

    /**
     * Carries a loop's locals to the agent and back. Each thread has one. The agent reads all at once and writes all at once,
     * so other loops may use it in between.
     */
    public static final class Locals {
        private static final int CAPACITY = 64;

        private final long[] numbers = new long[CAPACITY];
        private final Object[] objects = new Object[CAPACITY];
        private int numberCount;
        private int objectCount;
        private int loop;
        private boolean isNewRun;
        /** A bit for each loop whose fuel the agent is timing, by the low bits of its number. */
        private long timed;
        /** Zero for the header, and else one more than the exit's position. */
        private int exit;
        private int fuel;

        private Locals() {}

        private void rewind() {
            numberCount = 0;
            objectCount = 0;
        }

        private boolean stopTiming(int number) {
            long before = timed;
            timed &= ~(1L << number);
            return timed != before;
        }

        public Locals put(int value) {
            return put((long) value);
        }

        public Locals put(long value) {
            numbers[numberCount++] = value;
            return this;
        }

        public Locals put(float value) {
            return put(Float.floatToRawIntBits(value));
        }

        public Locals put(double value) {
            return put(Double.doubleToRawLongBits(value));
        }

        public Locals put(Object value) {
            objects[objectCount++] = value;
            return this;
        }

        @Hidden
        @DontInline
        public Locals run() {
            int number = loop;
            int last = stopTiming(number) ? WAS_TIMED : WAS_NOT_TIMED;
            int objectsPut = objectCount;
            long answer = 0;
            try {
                answer = offer(number, isNewRun ? IS_NEW_RUN : last, numbers, objects);
            } finally {
                for (int index = (byte) (answer >>> OBJECTS_SHIFT); index < objectsPut; index++) {
                    objects[index] = null;
                }
            }
            fuel = (int) answer;
            exit = (byte) (answer >>> EXIT_SHIFT);
            if ((byte) (answer >>> TIMED_SHIFT) != 0) {
                timed |= 1L << number;
                MAY_BE_TIMED[number] = true;
            }
            rewind();
            return this;
        }

        @Hidden
        private static native long offer(int loop, int last, long[] numbers, Object[] objects);

        /** It is asked once for each exit, in their order. */
        public boolean isExit() {
            return --exit == 0;
        }

        public int fuel() {
            return fuel;
        }

        public int takeInt() {
            return (int) takeLong();
        }

        public long takeLong() {
            return numbers[numberCount++];
        }

        public float takeFloat() {
            return Float.intBitsToFloat(takeInt());
        }

        public double takeDouble() {
            return Double.longBitsToDouble(takeLong());
        }

        public Object takeObject() {
            Object value = objects[objectCount];
            objects[objectCount++] = null;
            return value;
        }
    }
}
