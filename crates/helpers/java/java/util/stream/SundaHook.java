package java.util.stream;

import java.util.Spliterator;
import java.util.function.IntFunction;
import jdk.internal.vm.annotation.Hidden;

/**
 * What the patched {@link AbstractPipeline} calls for a parallel pipeline. Only the source changes. A stream that is not
 * watched is evaluated from there, so that it needs no more stack than without Sunda.
 */
final class SundaHook {
    /** Racy, since a thread that misses it only meets the fault once more. */
    private static boolean hasStoodDown;

    private SundaHook() {}

    /** A stream that the agent may see, or that is timed. */
    static final class Watched {
        final Spliterator<Object> source;
        final SundaClock clock;

        Watched(Spliterator<Object> source, SundaClock clock) {
            this.source = source;
            this.clock = clock;
        }
    }

    /** Gives the source itself, or a {@link Watched}. The terminal operation is null for {@code toArray}. */
    @Hidden
    static Object watch(Spliterator<Object> source, AbstractPipeline<?, ?, ?> last, TerminalOp<?, ?> terminal) {
        if (hasStoodDown) {
            return source;
        }
        try {
            SundaClock clock = SundaClock.ifWanted();
            Spliterator<Object> watched = SundaAccount.watch(last, terminal, source, clock);
            return watched == source && clock == null ? source : new Watched(watched, clock);
        } catch (RuntimeException | LinkageError | VirtualMachineError fault) {
            survive(fault);
            return source;
        }
    }

    @Hidden
    static <E, R> R evaluateParallel(TerminalOp<E, R> terminal, PipelineHelper<E> last, Object stream) {
        Watched watched = (Watched) stream;
        try {
            start(watched.clock);
            return terminal.evaluateParallel(last, watched.source);
        } catch (SundaLeaf.Declined declined) {
            return terminal.evaluateParallel(last, ((SundaLeaf) watched.source).splittable());
        } finally {
            stop(watched.clock);
        }
    }

    @Hidden
    static <E> Node<E> evaluateToNode(AbstractPipeline<?, E, ?> pipeline, PipelineHelper<E> last, Object stream,
            boolean flatten, IntFunction<E[]> generator) {
        Watched watched = (Watched) stream;
        try {
            start(watched.clock);
            return pipeline.evaluateToNode(last, watched.source, flatten, generator);
        } catch (SundaLeaf.Declined declined) {
            return pipeline.evaluateToNode(last, ((SundaLeaf) watched.source).splittable(), flatten, generator);
        } finally {
            stop(watched.clock);
        }
    }

    private static void start(SundaClock clock) {
        try {
            if (clock != null) {
                clock.start();
            }
        } catch (VirtualMachineError fault) {
            survive(fault);
        }
    }

    private static void stop(SundaClock clock) {
        try {
            if (clock != null) {
                clock.stop();
            }
        } catch (VirtualMachineError fault) {
            // The report's times are then a little wrong.
            survive(fault);
        }
    }

    /** The program must not see a fault that is not its own, and the report must. */
    private static void survive(Throwable fault) {
        // HotSpot throws its error for a bad page some time after the program's access.
        if (fault instanceof InternalError error && String.valueOf(error.getMessage()).contains("unsafe memory access operation")) {
            throw error;
        }
        if (fault instanceof StackOverflowError || fault instanceof OutOfMemoryError) {
            return;
        }
        try {
            hasStoodDown = report(fault);
        } catch (StackOverflowError | OutOfMemoryError full) {
            // A fault that lasts will be met again.
        }
    }

    /** Says whether Sunda stands down for it. */
    private static native boolean report(Throwable fault);
}
