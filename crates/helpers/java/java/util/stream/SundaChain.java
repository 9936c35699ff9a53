package java.util.stream;

/**
 * The sinks of one leaf, as Java runs them and as a kernel does. Mostly those are the same. Where a kernel runs only the
 * first sinks, it gets copies of them that end in a {@link SundaRelay}. They keep no state, so either may take any element.
 */
final class SundaChain {
    final Sink<Object> inJava;
    final Object first;
    final Object last;
    /** Whether the leaf ends when its sinks want no more. */
    final boolean stopsEarly;
    /** Whether the sinks behind the kernel's may depend on the order of effects, so that the kernel must have none. */
    final boolean isOrdered;

    SundaChain(SundaRun run, Sink<Object> sink, boolean stopsEarly) {
        this.stopsEarly = stopsEarly;
        inJava = sink;
        Sink<Object> end = SundaSinks.skip(sink, run.sinks);
        boolean endsAtExpansion = run.plainSinks < run.sinks && run.plainSinks > 0 && !SundaSinks.takesAnyOrder(end);
        isOrdered = run.ending == SundaRun.FOR_EACH_ORDERED || run.ending == SundaRun.STATEFUL_STAGE || endsAtExpansion;
        if (isOrdered) {
            last = new SundaRelay(SundaSinks.skip(sink, run.plainSinks), stopsEarly);
            first = copy(sink, run.plainSinks, last);
            return;
        }
        SundaKeys keys = run.plainSinks == run.sinks ? SundaKeys.of(end) : null;
        first = keys == null ? sink : copy(sink, run.sinks, keys);
        last = keys == null ? end : keys.relay;
    }

    /** So many sinks, of which the last passes its values to {@code end}. */
    private static Object copy(Sink<Object> sink, int count, Object end) {
        if (count == 0) {
            return end;
        }
        Sink<Object> next = SundaSinks.skip(sink, 1);
        return SundaCopies.with(sink, next, copy(next, count - 1, end));
    }
}
