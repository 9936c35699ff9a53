import java.util.stream.Stage;

/** A recursion becomes one loop, with a stack in scratch memory. */
class Recursion {
    static int triangle(int n) {
        return n == 0 ? 0 : n + triangle(n - 1);
    }

    // translate Linear{step: 30}; emits 0 465 1830 unsupported
    static class Linear extends Stage {
        int step;

        public long apply(int i) {
            return triangle(step * i);
        }
    }

    static long fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    // translate Tree{}; brief; emits 0 1 1 2 3 5 8 13 21
    static class Tree extends Stage {
        public long apply(int i) {
            return fibonacci(i);
        }
    }

    static class Counter {
        int calls;

        boolean isEven(int n) {
            calls++;
            return n == 0 || isOdd(n - 1);
        }

        boolean isOdd(int n) {
            calls++;
            return n != 0 && isEven(n - 1);
        }
    }

    // The object that the outermost call is given may change.
    // translate Mutual{}; brief; emits 1 -2 3 -4 5 -6 7 -8 9 -10 11
    static class Mutual extends Stage {
        public long apply(int i) {
            Counter counter = new Counter();
            return counter.isEven(i) ? counter.calls : -counter.calls;
        }
    }

    static int visit(Counter parent, int n) {
        parent.calls++;
        if (n == 0) return 0;
        Counter counter = new Counter();
        return visit(counter, n - 1) + counter.calls;
    }

    // The callee changes an object of which the stack has a copy.
    // translate Copied{}; brief; emits 0 unsupported
    static class Copied extends Stage {
        public long apply(int i) {
            return i == 0 ? 0 : visit(new Counter(), i);
        }
    }
}
