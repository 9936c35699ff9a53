package java.util.stream;

import java.util.Spliterator;
import java.util.function.IntFunction;
import jdk.internal.vm.annotation.DontInline;
import jdk.internal.vm.annotation.Hidden;

/**
 * What the patched {@link AbstractPipeline} calls for a parallel pipeline. Only the source changes. A stream that is not
 * watched is evaluated from there, so that it needs no more stack than without Sunda.
 *
 * <p>The busiest ways in, here and in {@link SundaLeaf}, are not inlined. HotSpot would optimize them anew in each caller.
 */
final class SundaHook {
    /** Racy, since a thread that misses it only meets the fault once more. */
    private static boolean hasStoodDown;

    /** Whether some thread may have data on a GPU that the heap lacks. Each such thread has set this itself. */
    private static boolean mayBeBehind;

    private SundaHook() {}

    /** The agent calls this. */
    private static void expectStays() {
        mayBeBehind = true;
    }

    /** Before any element runs that the agent does not see. */
    @Hidden
    static void catchUp() {
        if (mayBeBehind) {
            bringUpToDate();
        }
    }

    @Hidden
    private static native void bringUpToDate();

    /** A stream that the agent may see, or that is timed. */
    static final class Watched {
        final Spliterator<Object> source;
        /** Null unless there is a report. */
        final SundaClock clock;
        /** Null unless the stream is a sample of that account's, with this size. */
        final SundaAccount sampled;
        final long size;
        final long began;

        Watched(Spliterator<Object> source, SundaClock clock, SundaAccount sampled, long size) {
            this.source = source;
            this.clock = clock;
            this.sampled = sampled;
            this.size = size;
            began = sampled == null ? 0 : System.nanoTime();
        }
    }

    /** Gives the source itself, or a {@link Watched}. The terminal operation may be a stateful stage, and is null for {@code toArray}. */
    @Hidden
    @DontInline
    static Object watch(Spliterator<Object> source, AbstractPipeline<?, ?, ?> last, Object terminal) {
        Object stream = choose(source, last, terminal);
        if (!(stream instanceof Watched watched && watched.source instanceof SundaLeaf leaf && leaf.isWhole)) {
            catchUp();
        }
        return stream;
    }

    @Hidden
    private static Object choose(Spliterator<Object> source, AbstractPipeline<?, ?, ?> last, Object terminal) {
        if (hasStoodDown) {
            return source;
        }
        try {
            SundaClock clock = SundaClock.ifWanted();
            Watched watched = SundaAccount.watch(last, terminal, source, clock);
            if (watched != null) {
                return watched;
            }
            return clock == null ? source : new Watched(source, clock, null, 0);
        } catch (RuntimeException | LinkageError | VirtualMachineError fault) {
            survive(fault);
            return source;
        }
    }

    @Hidden
    @DontInline
    static <E, R> R evaluateParallel(TerminalOp<E, R> terminal, PipelineHelper<E> last, Object stream) {
        Watched watched = (Watched) stream;
        try {
            start(watched.clock);
            return terminal.evaluateParallel(last, watched.source);
        } catch (SundaLeaf.Declined declined) {
            return terminal.evaluateParallel(last, ((SundaLeaf) watched.source).splittable());
        } finally {
            stop(watched);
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
            stop(watched);
        }
    }

    @Hidden
    static <E> Spliterator<E> opEvaluateParallelLazy(AbstractPipeline<?, E, ?> stage, PipelineHelper<E> last, Spliterator<Object> source) {
        if (!(watchStagesBefore(stage, last, source) instanceof Watched watched)) {
            return stage.opEvaluateParallelLazy(last, source);
        }
        try {
            start(watched.clock);
            return stage.opEvaluateParallelLazy(last, watched.source);
        } finally {
            stop(watched);
        }
    }

    @Hidden
    static <E> Node<E> opEvaluateParallel(AbstractPipeline<?, E, ?> stage, PipelineHelper<E> last, Spliterator<Object> source,
            IntFunction<E[]> generator) {
        if (!(watchStagesBefore(stage, last, source) instanceof Watched watched)) {
            return stage.opEvaluateParallel(last, source, generator);
        }
        try {
            start(watched.clock);
            return stage.opEvaluateParallel(last, watched.source, generator);
        } finally {
            stop(watched);
        }
    }

    /** Those before a {@code sorted} end in a {@code toArray}, and are watched there. */
    @Hidden
    private static Object watchStagesBefore(AbstractPipeline<?, ?, ?> stage, PipelineHelper<?> helper, Spliterator<Object> source) {
        try {
            if (hasStoodDown || !(helper instanceof AbstractPipeline<?, ?, ?> last) || SundaRun.countSinks(last, true) == 0) {
                return source;
            }
            SundaShape shape = SundaShape.of(stage);
            return shape.mayStopEarly || shape.isDistinct ? watch(source, last, stage) : source;
        } catch (RuntimeException | LinkageError | VirtualMachineError fault) {
            survive(fault);
            return source;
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

    private static void stop(Watched watched) {
        try {
            if (watched.source instanceof SundaLeaf leaf) {
                leaf.releaseComputed();
            }
            if (watched.clock != null) {
                watched.clock.stop();
            }
            if (watched.sampled != null) {
                watched.sampled.noteSample(watched.size, System.nanoTime() - watched.began);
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
