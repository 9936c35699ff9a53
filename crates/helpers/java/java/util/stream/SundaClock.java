package java.util.stream;

import jdk.internal.misc.Unsafe;

/** Times one evaluation of a stream, for the report. */
final class SundaClock {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    /** The address of the int that counts the streams that are running, or 0 if there is no report. */
    private static final long RUNNING = running();
    static final boolean REPORTS = RUNNING != 0;

    /** Timing takes a frame, so streams that are nested more deeply than this count for those around them. */
    private static final int MAX_DEPTH = 8;
    /** How many clocks are running on the thread. */
    private static final ThreadLocal<int[]> DEPTHS = REPORTS ? new ThreadLocal<>() : null;

    SundaAccount account;
    private final int[] depth;
    private long start;
    private boolean isRunning;

    private SundaClock(int[] depth) {
        this.depth = depth;
    }

    private static native long running();

    /** Null if there is no report. */
    static SundaClock ifWanted() {
        if (!REPORTS) {
            return null;
        }
        int[] depth = DEPTHS.get();
        if (depth == null) {
            depth = new int[1];
            DEPTHS.set(depth);
        }
        return depth[0] < MAX_DEPTH ? new SundaClock(depth) : null;
    }

    void start() {
        start = System.nanoTime();
        UNSAFE.getAndAddInt(null, RUNNING, 1);
        depth[0]++;
        isRunning = true;
    }

    void stop() {
        if (!isRunning) {
            return;
        }
        depth[0]--;
        UNSAFE.getAndAddInt(null, RUNNING, -1);
        if (account != null) {
            account.addTime(System.nanoTime() - start);
        }
    }
}
