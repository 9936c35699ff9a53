import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stage;

/** A kernel keeps atomic operations only where no element can wait for another. */
class Atomics {
    static class Counter extends AtomicInteger {}

    // translate Ticket{counter: Counter{value: 5}}; brief; emits 5 6 7;
    //     static Counter.U = jdk.internal.misc.Unsafe{}; static Counter.VALUE = 16
    static class Ticket extends Stage {
        Counter counter;

        public long apply(int i) {
            return counter.getAndIncrement();
        }
    }

    // translate Maximum{counter: Counter{value: 1}}; brief; emits 1 1 2 3;
    //     static Counter.U = jdk.internal.misc.Unsafe{}; static Counter.VALUE = 16
    static class Maximum extends Stage {
        Counter counter;

        public long apply(int i) {
            return counter.accumulateAndGet(i, Math::max);
        }
    }

    // The elements count each other.
    // translate UpAndDown{counter: Counter{}}; brief;
    //     static Counter.U = jdk.internal.misc.Unsafe{}; static Counter.VALUE = 16
    static class UpAndDown extends Stage {
        Counter counter;

        public long apply(int i) {
            int busy = counter.incrementAndGet();
            counter.decrementAndGet();
            return busy;
        }
    }

    // The code that waits is not in the kernel, but in a handler.
    // translate WaitsInHandler{counter: Counter{}}; brief;
    //     static Counter.U = jdk.internal.misc.Unsafe{}; static Counter.VALUE = 16
    static class WaitsInHandler extends Stage {
        Counter counter;

        public long apply(int i) {
            counter.incrementAndGet();
            try {
                return 1 / i;
            } catch (ArithmeticException zero) {
                while (counter.get() < 2) {}
                return 0;
            }
        }
    }

    // translate Histogram{bins: java.util.concurrent.atomic.AtomicIntegerArray{array: int[10, 20]}}; brief;
    //     static java.util.concurrent.atomic.AtomicIntegerArray.AA = java.lang.invoke.VarHandleInts$Array{};
    //     emits 10 20 11 21
    static class Histogram extends Stage {
        AtomicIntegerArray bins;

        public long apply(int i) {
            return bins.getAndIncrement(i % 2);
        }
    }

    // translate Adder{total: java.util.concurrent.atomic.LongAdder{}}; brief
    // translate Adder{total: java.util.concurrent.atomic.LongAdder{}}; brief; gpu heap
    // translate Adder{total: java.util.concurrent.atomic.LongAdder{}}; gpu own
    static class Adder extends Stage {
        LongAdder total;

        public long apply(int i) {
            total.add(i);
            return i;
        }
    }

    // No other thread sees the object, so nothing is atomic.
    // translate Private{}; brief; emits 1 2;
    //     static Counter.U = jdk.internal.misc.Unsafe{}; static Counter.VALUE = 16
    static class Private extends Stage {
        public long apply(int i) {
            Counter counter = new Counter();
            counter.compareAndSet(0, i);
            return counter.incrementAndGet();
        }
    }
}
