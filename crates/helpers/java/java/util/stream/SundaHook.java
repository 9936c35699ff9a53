package java.util.stream;

import java.util.Spliterator;
import java.util.function.IntFunction;
import jdk.internal.vm.annotation.Hidden;

/** What the patched {@link AbstractPipeline} calls to evaluate a parallel pipeline. Only the source changes. */
final class SundaHook {
    private SundaHook() {}

    @Hidden
    static <E, R> R evaluateParallel(TerminalOp<E, R> terminal, PipelineHelper<E> last, Spliterator<Object> source) {
        Spliterator<Object> watched = watch(last, terminal, source);
        try {
            return terminal.evaluateParallel(last, watched);
        } catch (SundaLeaf.Declined declined) {
            return terminal.evaluateParallel(last, ((SundaLeaf) watched).splittable());
        }
    }

    @Hidden
    static <E> Node<E> evaluateToNode(AbstractPipeline<?, E, ?> pipeline, PipelineHelper<E> last,
            Spliterator<Object> source, boolean flatten, IntFunction<E[]> generator) {
        Spliterator<Object> watched = watch(last, null, source);
        try {
            return pipeline.evaluateToNode(last, watched, flatten, generator);
        } catch (SundaLeaf.Declined declined) {
            return pipeline.evaluateToNode(last, ((SundaLeaf) watched).splittable(), flatten, generator);
        }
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
