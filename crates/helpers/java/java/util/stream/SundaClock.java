package java.util.stream;

import java.lang.ref.Reference;
import jdk.internal.misc.Unsafe;

/** Times one evaluation of a stream, for the report. */
final class SundaClock {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    /** The address of the int that counts the streams that are running, or 0 if there is no report. */
    private static final long RUNNING = running();
    static final boolean REPORTS = RUNNING != 0;

    SundaSite site;
    private final long start = System.nanoTime();

    private static native long running();

    /** Null if there is no report. */
    static SundaClock start() {
        if (!REPORTS) {
            return null;
        }
        SundaClock clock = new SundaClock();
        UNSAFE.getAndAddInt(null, RUNNING, 1);
        return clock;
    }

    void stop() {
        UNSAFE.getAndAddInt(null, RUNNING, -1);
        if (site != null) {
            UNSAFE.getAndAddLong(null, site.address + 4 * Long.BYTES, System.nanoTime() - start);
            Reference.reachabilityFence(site);
        }
    }
}
