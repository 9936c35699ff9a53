import java.util.function.IntUnaryOperator;
import java.util.stream.Stage;

/** Every call is inlined, and a guard's state has a frame for each. */
class Inlining {
    static int quotient(int x, int y) {
        return x / y;
    }

    // translate Nested{}; emits zero 12 6
    static class Nested extends Stage {
        public long apply(int i) {
            return quotient(12, i);
        }
    }

    // translate Lambdas{}; emits 0 4 16
    static class Lambdas extends Stage {
        public long apply(int i) {
            IntUnaryOperator square = x -> x * x;
            IntUnaryOperator shift = x -> x + i;
            return square.applyAsInt(shift.applyAsInt(i));
        }
    }

    static int noisy(int[] log, int x) {
        log[0] = x;
        return (int) System.nanoTime();
    }

    // No path gets through the callee, so the element leaves in front of the call, and the store is not compiled.
    // translate RolledBack{log: int[0]}; brief; emits 0 unsupported 2
    static class RolledBack extends Stage {
        int[] log;

        public long apply(int i) {
            return i == 1 ? noisy(log, i) : i;
        }
    }
}
