import java.util.Arrays;
import java.util.stream.Stage;

/** An access or a guard in the JDK's code is told at the program's own line. */
class Origins {
    static void put(int[] row, int i) {
        row[i] = i;
    }

    // translate Rows{from: int[1, 2], to: int[0, 0]}; brief; emits 1 2
    static class Rows extends Stage {
        int[] from;
        int[] to;

        public long apply(int i) {
            int first = from[i];
            put(to, i);
            Arrays.fill(to, first);
            return to[0];
        }
    }
}
