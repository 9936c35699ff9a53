// expect: kernels=3 deopts not-cuda
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** An element updates its row on one of two paths, which then meet and leave the kernel. The update happens once. */
public class UpdateThenLeave {
    static final int COUNT = 5000;
    static final long[][] rows = new long[COUNT][2];
    static int notes;

    static synchronized void note(long value) { notes += value; }

    static void check(String label, IntConsumer element) {
        for (int i = 0; i < COUNT; i++) rows[i] = new long[] {0, i % 3};
        IntStream.range(0, COUNT).parallel().forEach(element);
        Show.digest(label + " " + notes, (Object) rows);
    }

    public static void main(String[] args) {
        check("then", i -> {
            long[] row = rows[i];
            if (i % 200 != 0) return;
            if (row[1] > 0) row[0] += 7;
            note(1);
        });
        check("else", i -> {
            long[] row = rows[i];
            if (i % 200 != 0) return;
            int weight = 1;
            if (row[1] > 0) weight = 2; else row[0] += 7;
            note(weight);
        });
        check("later", i -> {
            long[] row = rows[i];
            if (i % 200 != 0) return;
            int weight = 1;
            if (row[1] > 0) weight = 2; else row[0] += 7;
            for (int k = 0; k < i; k++) weight += weight >> 3 & k;
            note(weight);
        });
    }
}
