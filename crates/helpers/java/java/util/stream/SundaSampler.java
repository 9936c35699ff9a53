package java.util.stream;

import jdk.internal.misc.Unsafe;

/**
 * Keeps an eye on the streams of one account that are too small to watch, in case their elements have become slow.
 *
 * <p>A stream whose source is replaced teaches HotSpot a second class at the JDK's calls, and that costs every later stream
 * some time. So a sample is at first only timed from outside. The agent sees one only after several slow ones in a row.
 *
 * <p>All is racy, since any rate of sampling will do.
 */
final class SundaSampler {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long PERIOD_NANOS = 20_000_000;
    /** No kernel could gain on a stream that takes less. */
    private static final long TINY_NANOS = 60_000;
    private static final int SLOW_IN_A_ROW = 3;

    /** Of the streams that are tiny, one in so many asks whether a sample is due. */
    private static final int ASKING = 256;
    private static final long THREAD_ID = UNSAFE.objectFieldOffset(Thread.class, "tid");
    private static final int LINES = 64;
    private static final int INTS_IN_LINE = 16;
    private static final int[] SKIPPED = new int[LINES * INTS_IN_LINE];

    private long sampledAt;
    private int slow;

    /** Threads count in different lines of the processor's cache, so that none waits for another. */
    static boolean isTurnToAsk() {
        int line = (int) UNSAFE.getLong(Thread.currentThread(), THREAD_ID) & LINES - 1;
        return ++SKIPPED[line * INTS_IN_LINE] % ASKING == 0;
    }

    boolean isDue() {
        return Math.abs(System.nanoTime() - sampledAt) >= PERIOD_NANOS;
    }

    /** Says whether a sample was due, which this stream then is. */
    boolean takeTurn() {
        if (!isDue()) {
            return false;
        }
        sampledAt = System.nanoTime();
        return true;
    }

    /** For a sample that is due. */
    boolean isForAgent() {
        if (slow < SLOW_IN_A_ROW) {
            return false;
        }
        slow = SLOW_IN_A_ROW - 1;
        return true;
    }

    /** Says whether the stream was tiny. If not, the next one is a sample too. */
    boolean note(long nanos) {
        boolean isTiny = nanos < TINY_NANOS;
        slow = isTiny ? 0 : slow + 1;
        sampledAt -= isTiny ? 0 : PERIOD_NANOS;
        return isTiny;
    }
}
