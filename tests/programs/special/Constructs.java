import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** One stream for each row of the manual's table of devices. A comment gives the start of the row. */
public class Constructs {
    static final int N = 4001;
    static volatile int flag = 1;

    record Pair(int a, int b) {}

    static int paths(int n) { return n < 2 ? 1 : paths(n - 1) + paths(n - 2); }

    static IntStream all() { return IntStream.range(0, N).parallel(); }

    static int median(int a, int b, int c) {
        int[] three = {a, b, c};
        java.util.Arrays.sort(three);
        return java.util.Arrays.equals(three, new int[] {a, b, c}) ? -b : three[1];
    }

    public static void main(String[] args) {
        int[][] grid = new int[N][3];
        Pair[] pairs = new Pair[N];
        List<Pair> list = new ArrayList<>();
        Map<Integer, String> names = new HashMap<>();
        for (int i = 0; i < N; i++) {
            list.add(new Pair(i, -i));
            names.put(i, "name" + i);
        }
        IntUnaryOperator[] functions = {x -> x + 1, x -> x * x};
        ByteBuffer buffer = ByteBuffer.allocateDirect(4 * N);
        AtomicLong total = new AtomicLong();
        Show.mix(new SplittableRandom(1).nextLong());

        all().forEach(i -> grid[i][i % 3] += i); // Arithmetic
        System.out.println(all().map(i -> functions[i % 2].applyAsInt(i)).sum()); // Virtual
        System.out.println(all().map(i -> (i % 2 == 0 ? new Pair(i, 1) : new Pair(2, i)).a + new int[1 + i % 5].length).sum()); // Objects and arrays that die
        System.out.println(all().map(i -> paths(i % 9)).sum()); // Recursion
        System.out.println(all().map(i -> names.get(i).charAt(4) + list.get(i).b).sum()); // Reads
        System.out.println(all().map(i -> list.get(i).equals(new Pair(i, 0)) ? 0 : new Pair(median(i, 7, 900), 1).hashCode()).sum()); // A record's
        System.out.println(all().mapToLong(i -> new SplittableRandom(i).nextLong() + (long) Math.random()).sum()); // Seeded
        System.out.println(all().map(i -> IntStream.range(0, i % 9).map(k -> k * i).sum()).sum()); // Streams inside
        System.out.println(list.parallelStream().mapToInt(pair -> pair.a * pair.b).max()); // Lists
        System.out.println(all().anyMatch(i -> grid[i][0] < 0)); // Matching
        all().forEach(i -> total.addAndGet(i)); // Atomic
        System.out.println(all().mapToDouble(i -> Math.exp(i / 999.0)).sum()); // `Math`
        all().forEach(i -> pairs[i] = new Pair(i, i)); // Objects that escape
        System.out.println(all().mapToObj(i -> 7L * i).toList().hashCode()); // Objects for
        all().forEach(i -> buffer.putInt(4 * i, i)); // Heap, direct
        System.out.println(all().map(i -> i * flag).sum()); // Locks
        System.out.println(total + " " + buffer.hashCode() + " " + pairs[N - 1] + " " + grid[N - 1][1]);
    }
}
