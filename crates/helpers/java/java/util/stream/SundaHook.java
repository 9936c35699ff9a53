package java.util.stream;

import java.util.Spliterator;
import java.util.function.IntFunction;
import jdk.internal.vm.annotation.Hidden;

/** What the patched {@link AbstractPipeline} calls to evaluate a parallel pipeline. Only the source changes. */
final class SundaHook {
    private SundaHook() {}

    @Hidden
    static <E, R> R evaluateParallel(TerminalOp<E, R> terminal, PipelineHelper<E> last, Spliterator<Object> source) {
        SundaClock clock = start();
        Spliterator<Object> watched = watch(last, terminal, source, clock);
        try {
            return terminal.evaluateParallel(last, watched);
        } catch (SundaLeaf.Declined declined) {
            return terminal.evaluateParallel(last, ((SundaLeaf) watched).splittable());
        } finally {
            stop(clock);
        }
    }

    @Hidden
    static <E> Node<E> evaluateToNode(AbstractPipeline<?, E, ?> pipeline, PipelineHelper<E> last,
            Spliterator<Object> source, boolean flatten, IntFunction<E[]> generator) {
        SundaClock clock = start();
        Spliterator<Object> watched = watch(last, null, source, clock);
        try {
            return pipeline.evaluateToNode(last, watched, flatten, generator);
        } catch (SundaLeaf.Declined declined) {
            return pipeline.evaluateToNode(last, ((SundaLeaf) watched).splittable(), flatten, generator);
        } finally {
            stop(clock);
        }
    }

    private static Spliterator<Object> watch(PipelineHelper<?> last, TerminalOp<?, ?> terminal, Spliterator<Object> source,
            SundaClock clock) {
        try {
            return SundaSite.watch((AbstractPipeline<?, ?, ?>) last, terminal, source, clock);
        } catch (RuntimeException | LinkageError | VirtualMachineError fault) {
            survive(fault);
            return source;
        }
    }

    private static SundaClock start() {
        try {
            return SundaClock.start();
        } catch (RuntimeException | LinkageError | VirtualMachineError fault) {
            survive(fault);
            return null;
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
            report(fault);
        } catch (StackOverflowError | OutOfMemoryError full) {
            // A fault that lasts will be met again.
        }
    }

    private static native void report(Throwable fault);
}
