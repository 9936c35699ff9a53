import java.util.stream.Stage;

/** A path that has never run is left out, unless it is light or is the only way out of a loop. */
class Profiles {
    // translate Rare{table: int[5, 6, 7]}; counts 500/0; brief; emits 0 1 untaken 3
    // translate Rare{table: int[5, 6, 7]}; counts 500/0; has run; brief; emits 0 1 7 3
    // translate Rare{table: int[5, 6, 7]}; counts 50/0; brief; emits 0 1 7 3
    // translate Rare{table: int[5, 6, 7]}; bytecodes 5
    static class Rare extends Stage {
        int[] table;

        public long apply(int i) {
            if (i == 2) return table[i];
            return i;
        }
    }

    // translate Light{}; counts 500/0; brief; emits 0 1 14 3
    static class Light extends Stage {
        public long apply(int i) {
            return i == 2 ? 7 * i : i;
        }
    }

    // translate Unended{table: int[5, 6, 7]}; counts 0/9000; brief; emits 5 6 8
    // translate Unended{table: int[5, 6, 7]}; counts 100/300; emits 5 6 8
    static class Unended extends Stage {
        int[] table;

        public long apply(int i) {
            int sum = 0;
            for (int k = 0; k < i; k++) sum += k;
            return sum + table[i];
        }
    }
}
