package java.util.stream;

import jdk.internal.misc.Unsafe;

/** The links between a pipeline's stages, which are private. */
final class SundaStages {
    private static final Unsafe UNSAFE = Unsafe.getUnsafe();
    private static final long PREVIOUS = UNSAFE.objectFieldOffset(AbstractPipeline.class, "previousStage");
    private static final long DEPTH = UNSAFE.objectFieldOffset(AbstractPipeline.class, "depth");

    private SundaStages() {}

    /** Null for the head. */
    static AbstractPipeline<?, ?, ?> previous(Object stage) {
        return (AbstractPipeline<?, ?, ?>) UNSAFE.getReference(stage, PREVIOUS);
    }

    /** False for the head too. The result of a stateful stage is the source of those that follow. */
    static boolean isStateless(Object stage) {
        return UNSAFE.getInt(stage, DEPTH) > 0;
    }

    /** Whether the stages up to {@code last} start at another stage, and not at the stream's own source. */
    static boolean followStatefulStage(Object last) {
        Object first = last;
        while (isStateless(first)) {
            first = previous(first);
        }
        return previous(first) != null;
    }
}
