// expect: what the comments at its loops say

/** The heap runs out in a kernel's loop. The method's handler finds its counter, a total and the arrays in step. */
public class FullHeapInLoop {
    static int count;
    static Object[] kept;

    static int fill(int length) {
        Object[] rows = kept;
        int i = 0;
        try {
            for (; i < rows.length; i++) { // in a kernel
                double root = i + 1;
                for (int k = 0; k < 100; k++) root = Math.sqrt(root * root + k) + 1 / (root + 2);
                double[] row = new double[length];
                row[0] = root;
                rows[i] = row;
                count++;
            }
        } catch (OutOfMemoryError full) {
            return i;
        }
        return -1;
    }

    static void once() {
        kept = new Object[400_000];
        count = 0;
        int reached = fill(30), stored = 0;
        while (kept[stored] != null) stored++;
        kept = null;
        System.out.println((stored - reached) + " " + (stored - count));
    }

    public static void main(String[] args) {
        kept = new Object[5000];
        fill(4);
        once();
        once();
    }
}
