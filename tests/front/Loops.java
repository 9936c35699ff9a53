import java.util.stream.Stage;

/** Loops are rotated, and their headers have parameters only for what changes. */
class Loops {
    // translate Sum{data: int[3, 1, 4]}; emits 0 3 4 8 bounds
    static class Sum extends Stage {
        int[] data;

        public long apply(int i) {
            int sum = 0;
            for (int k = 0; k < i; k++) sum += data[k];
            return sum;
        }
    }

    // translate Jumps{}; brief; emits 0 0 0 1 1 5 5 5
    static class Jumps extends Stage {
        public long apply(int i) {
            int sum = 0;
            outer:
            for (int row = 0; row < i; row++) {
                for (int column = 0; column < row; column++) {
                    if (row == 5) break outer;
                    if (row % 2 == 1) continue outer;
                    if (column < 3) sum += column;
                    else sum++;
                }
            }
            return sum;
        }
    }

    // translate Switch{}; emits 7 9 9 -1
    static class Switch extends Stage {
        public long apply(int i) {
            return switch (i) {
                case 0 -> 7;
                case 1, 2 -> 9;
                default -> -1;
            };
        }
    }
}
