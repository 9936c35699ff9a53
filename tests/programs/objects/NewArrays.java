// expect: kernels=6 deopts cpu-only
import java.util.Arrays;
import java.util.stream.IntStream;

/** Arrays that an element makes: anew in each round of a loop, too long for scratch memory, nested, copied and of objects. */
public class NewArrays {
    record Link(int value, Link next) {}

    public static void main(String[] args) {
        int n = 20_011;
        Show.digest("rounds", (Object) IntStream.range(0, n).parallel().mapToLong(i -> {
            long[] older = null, old = {i, 1};
            for (int round = 0; round < 2 + i % 6; round++) {
                long[] row = new long[old.length + 1];
                for (int k = 0; k < old.length; k++) row[k + 1] = old[k] + row[k] + (older == null ? 0 : older[k / 2]);
                older = old;
                old = row;
            }
            return old[old.length - 1] + older[1];
        }).toArray());
        System.out.println(IntStream.range(0, n).parallel().mapToLong(i -> {
            short[] cells = new short[i > n / 2 && i % 500 == 0 ? 5000 : 9];
            for (int k = 0; k < cells.length; k++) cells[k] += i * k;
            return cells[cells.length - 1];
        }).sum());
        double[] shared = IntStream.range(0, 12).mapToDouble(k -> k / 3.0).toArray();
        Show.digest("copies", (Object) IntStream.range(0, n).parallel().mapToDouble(i -> {
            double[] own = shared.clone(), longer = Arrays.copyOf(own, 12 + i % 3);
            own[i % 12] = i;
            try {
                System.arraycopy(own, i % 4, own, i % 5, i % 3001 == 7 ? 12 : 7);
            } catch (IndexOutOfBoundsException thrown) {
                return thrown.getMessage().hashCode();
            }
            return own[5] + own[8] + longer[longer.length - 1] + Arrays.copyOfRange(own, 2, 6)[i % 4];
        }).toArray());
        System.out.println(IntStream.range(0, n).parallel().mapToLong(i -> {
            int[][] grid = new int[2 + i % 3][3];
            for (int k = 0; k < grid.length; k++) grid[k][k % 3] = i + k;
            return grid[1][1] + grid[grid.length - 1][0];
        }).sum());
        Object[][] slots = new Object[n][];
        Arrays.setAll(slots, i -> i % 4001 == 9 ? new String[2] : i % 2 == 0 ? new Link[2] : new Object[2]);
        System.out.println(IntStream.range(0, n).parallel().map(i -> {
            Link[] pair = {new Link(i, null), null};
            pair[1] = new Link(-i, pair[0]);
            try {
                slots[i][0] = pair[1];
                slots[i][1] = pair[0];
                return 0;
            } catch (ArrayStoreException thrown) {
                return thrown.getMessage().length();
            }
        }).sum());
        System.out.println(Arrays.stream(slots).filter(slot -> slot[0] instanceof Link link && link.next == slot[1]).count());
        System.out.println(IntStream.range(0, n).parallel().mapToLong(i -> {
            Link list = null;
            for (int k = 0; k < i % 30; k++) list = new Link(k * i, list);
            long total = 0;
            for (; list != null; list = list.next) total = total * 31 + list.value;
            return total;
        }).sum());
    }
}
