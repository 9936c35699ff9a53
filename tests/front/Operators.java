import java.util.stream.Stage;

/** A reduction may combine its values in any order only if its function is one associative operation. */
class Operators {
    abstract static class Reduction extends Stage {
        int calls;

        public long apply(int i) {
            return i;
        }
    }

    // translate Sum{}; operator
    static class Sum extends Reduction {
        int applyAsInt(int x, int y) {
            return Integer.sum(y, x);
        }
    }

    // translate Maximum{}; operator
    static class Maximum extends Reduction {
        int applyAsInt(int x, int y) {
            return Math.max(x, y);
        }
    }

    // translate Difference{}; operator
    static class Difference extends Reduction {
        int applyAsInt(int x, int y) {
            return x - y;
        }
    }

    // translate Doubling{}; operator
    static class Doubling extends Reduction {
        int applyAsInt(int x, int y) {
            return x + x;
        }
    }

    // translate Counting{}; operator
    static class Counting extends Reduction {
        int applyAsInt(int x, int y) {
            calls++;
            return x + y;
        }
    }
}
