package java.util.stream;

import java.util.function.DoubleConsumer;
import java.util.function.IntConsumer;
import java.util.function.LongConsumer;
import jdk.internal.vm.annotation.Hidden;

/** The last sink of a kernel that runs only the first sinks of a chain. It hands their values on to the rest, in Java. */
final class SundaRelay implements Sink<Object>, IntConsumer, LongConsumer, DoubleConsumer {
    final Sink<Object> rest;
    /** Whether the rest may want no more. A kernel runs ahead of that. */
    private final boolean stopsEarly;
    /** Null unless the kernel may compute keys. */
    SundaKeys keys;

    SundaRelay(Sink<Object> rest, boolean stopsEarly) {
        this.rest = rest;
        this.stopsEarly = stopsEarly;
    }

    @Override
    public boolean cancellationRequested() {
        return stopsEarly && rest.cancellationRequested();
    }

    @Hidden
    @Override
    public void accept(Object value) {
        if (value instanceof SundaKeys.Keyed keyed) {
            keys.deliver(keyed);
        } else if (!cancellationRequested()) {
            rest.accept(value);
        }
    }

    @Hidden
    @Override
    public void accept(int value) {
        if (!cancellationRequested()) {
            rest.accept(value);
        }
    }

    @Hidden
    @Override
    public void accept(long value) {
        if (!cancellationRequested()) {
            rest.accept(value);
        }
    }

    @Hidden
    @Override
    public void accept(double value) {
        if (!cancellationRequested()) {
            rest.accept(value);
        }
    }
}
