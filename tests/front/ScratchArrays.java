import java.util.stream.Stage;

/** New arrays of numbers lie in the element's scratch memory. */
class ScratchArrays {
    // translate Short{}; emits 5 0 bounds
    static class Short extends Stage {
        public long apply(int i) {
            int[] pair = new int[2];
            pair[0] = 5;
            return pair[i];
        }
    }

    // translate AnyLength{}; brief; emits throw 0 1500 unusual
    static class AnyLength extends Stage {
        public long apply(int i) {
            return new long[1500 * (i - 1)].length;
        }
    }

    // One bytecode makes an array while the one that it made before is alive.
    // translate Pascal{}; brief; emits 1 1 2 3 6 10
    static class Pascal extends Stage {
        public long apply(int i) {
            int[] row = {1};
            for (int n = 1; n <= i; n++) {
                int[] next = new int[n + 1];
                for (int k = 0; k < n; k++) {
                    next[k] += row[k];
                    next[k + 1] += row[k];
                }
                row = next;
            }
            return row[i / 2];
        }
    }

    // translate Copies{data: int[1, 2, 3, 4]}; brief; emits 1234 1124 1212 bounds
    static class Copies extends Stage {
        int[] data;

        public long apply(int i) {
            int[] digits = data.clone();
            System.arraycopy(digits, 0, digits, i, 2);
            return ((digits[0] * 10 + digits[1]) * 10 + digits[2]) * 10 + digits[3];
        }
    }
}
