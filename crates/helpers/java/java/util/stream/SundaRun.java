package java.util.stream;

import java.util.Spliterator;

/** What all leaves of one stream share. */
final class SundaRun {
    // What follows the stages that a kernel may run.
    /** A terminal operation that takes all elements, in leaves that do not wait for each other. */
    static final int TERMINAL = 0;
    /** A match or a find. */
    static final int SEARCH = 1;
    static final int FOR_EACH_ORDERED = 2;
    /** A stage such as {@code limit} or {@code takeWhile}. */
    static final int STATEFUL_STAGE = 3;

    private static final int PROCESSORS = Runtime.getRuntime().availableProcessors();
    /** Only {@code flatMap} and {@code mapMulti} have these flags. */
    private static final int EXPANDS = StreamOpFlag.NOT_SORTED | StreamOpFlag.NOT_DISTINCT | StreamOpFlag.NOT_SIZED;

    final SundaAccount account;
    final int ending;
    /** The number of elements, or a guess unless it {@link #isSized}. */
    final long size;
    private final boolean isSized;
    /** What the account's kernels read: a kind of range or of array. */
    final SundaSource kind;
    /** Whether the source is of that kind, and does not only have such parts. */
    final boolean hasIndex;
    /** How many stages have a sink, and how many of those come before the first that may pass on several values. */
    final int sinks;
    final int plainSinks;
    /** Unless it is zero, the agent knows by this number the values that a GPU has computed for the leaves. It is set before they fork. */
    long computed;
    /** Racy, since it only makes the next guess. */
    private long seen;

    SundaRun(SundaAccount account, AbstractPipeline<?, ?, ?> last, int ending, SundaSource kind, boolean hasIndex, long size,
            boolean isSized) {
        this.account = account;
        this.ending = ending;
        this.kind = kind;
        this.hasIndex = hasIndex;
        this.size = size;
        this.isSized = isSized;
        sinks = countSinks(last, false);
        plainSinks = countSinks(last, true);
    }

    /** With {@code arePlain}, only those in front of the first stage that may pass on several values for one. */
    static int countSinks(AbstractPipeline<?, ?, ?> last, boolean arePlain) {
        int count = 0;
        for (AbstractPipeline<?, ?, ?> stage = last; SundaStages.isStateless(stage); stage = SundaStages.previous(stage)) {
            if (arePlain && stage.sourceOrOpFlags == EXPANDS) {
                count = 0;
            } else if (stage.sourceOrOpFlags != StreamOpFlag.NOT_ORDERED) {
                // That is `unordered`, which adds no sink.
                count++;
            }
        }
        return count;
    }

    /** Null unless the account's kernels can read the part where it lies. */
    SundaSource kindOf(Spliterator<?> part) {
        SundaSource found = SundaSource.of(part);
        return found != null && found.element == kind.element && found.isRange() == kind.isRange() ? found : null;
    }

    /** The largest multiple that still gives each processor a leaf. */
    long fairShare() {
        return (size - 1) / PROCESSORS + 1;
    }

    void noteElements(long count) {
        if (!isSized) {
            account.usualSize = seen += count;
        }
    }
}
