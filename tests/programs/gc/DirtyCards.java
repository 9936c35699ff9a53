// expect: kernels=1 cpu-only
import java.util.stream.IntStream;

/** Kernels store in an old array whose cards a collection has left dirty, since it holds young objects. */
public class DirtyCards {
    static Object garbage;

    static void collectYoung() {
        var witness = new java.lang.ref.WeakReference<>(new Object());
        for (int i = 0; i < 4096 && !witness.refersTo(null); i++) garbage = new byte[1 << 16];
    }

    public static void main(String[] args) {
        int n = 1 << 13;
        long[][] table = new long[2 * n][];
        System.gc();
        long total = 0;
        for (int round = 0; round < 3; round++) {
            for (int i = 0; i < n; i++) {
                table[2 * i] = new long[] {i + round};
                table[2 * i + 1] = null;
            }
            collectYoung();
            IntStream.range(0, n).parallel().forEach(i -> table[2 * i + 1] = new long[] {3 * table[2 * i][0]});
            collectYoung();
            for (long[] row : table) total = 31 * total + row[0];
        }
        System.out.println(total);
    }
}
