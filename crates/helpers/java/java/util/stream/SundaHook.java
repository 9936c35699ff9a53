package java.util.stream;

import java.util.Spliterator;
import java.util.function.IntFunction;
import jdk.internal.vm.annotation.Hidden;

/** What the patched {@link AbstractPipeline} calls to evaluate a parallel pipeline. Only the source changes. */
final class SundaHook {
    private SundaHook() {}

    @Hidden
    static <E, R> R evaluateParallel(TerminalOp<E, R> terminal, PipelineHelper<E> last, Spliterator<Object> source) {
        return terminal.evaluateParallel(last, watch(last, terminal, source));
    }

    @Hidden
    static <E> Node<E> evaluateToNode(AbstractPipeline<?, E, ?> pipeline, PipelineHelper<E> last,
            Spliterator<Object> source, boolean flatten, IntFunction<E[]> generator) {
        return pipeline.evaluateToNode(last, watch(last, null, source), flatten, generator);
    }

    private static Spliterator<Object> watch(PipelineHelper<?> last, TerminalOp<?, ?> terminal, Spliterator<Object> source) {
        try {
            return SundaSite.watch((AbstractPipeline<?, ?, ?>) last, terminal, source);
        } catch (RuntimeException | LinkageError | VirtualMachineError fault) {
            // Such as a full stack or a security manager. The program must not see a fault that is not its own.
            return source;
        }
    }
}
