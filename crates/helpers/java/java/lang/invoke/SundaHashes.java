package java.lang.invoke;

import jdk.internal.misc.Unsafe;

/** Finds where an object's header keeps its identity hash. */
final class SundaHashes {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final int SAMPLES = 4;
    private static final long LOCK_BITS = 7;
    private static final long UNLOCKED = 1;

    private SundaHashes() {}

    /** The lowest of its 31 bits, or -1 if they are not in the first word. */
    static int shift() {
        for (int shift = 3; shift <= 33; shift++) {
            int matches = 0;
            while (matches < SAMPLES && liesAt(shift)) {
                matches++;
            }
            if (matches == SAMPLES) {
                return shift;
            }
        }
        return -1;
    }

    /** An object that has no hash yet must have zeros there. */
    private static boolean liesAt(int shift) {
        Object sample = new Object();
        long before = UNSAFE.getLongVolatile(sample, 0);
        int hash = System.identityHashCode(sample);
        long after = UNSAFE.getLongVolatile(sample, 0);
        return (after & LOCK_BITS) == UNLOCKED && (before >>> shift & Integer.MAX_VALUE) == 0
                && (after >>> shift & Integer.MAX_VALUE) == hash;
    }
}
