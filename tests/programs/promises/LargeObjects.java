// expect: kernels=1 deopts jvm=-Xmx64m jvm=-XX:+ExitOnOutOfMemoryError option=lanes=32
import java.util.concurrent.ForkJoinPool;
import java.util.stream.IntStream;

/** Java holds one element's objects on each of two threads. The heap has no room for those of all lanes. */
public class LargeObjects {
    record Link(Link next, long a, long b) {}

    static long scatter(int i, int length) {
        int[] seen = new int[length];
        long repeats = 0;
        for (int k = 0, x = i + 1; k < 1000; k++) {
            x = x * 1_103_515_245 + 12_345;
            repeats += seen[(x >>> 8) % seen.length]++;
        }
        return repeats;
    }

    static void all() {
        new Link(null, scatter(1, 1), 0);
        System.out.println(IntStream.range(0, 256).parallel().mapToLong(i -> scatter(i, 1 << 20)).sum());
        // These wait for the collector, and each is small.
        System.out.println(IntStream.range(0, 20_000).parallel().mapToObj(i -> {
            float[] tile = new float[16_000];
            tile[i % 1000] = i;
            return tile;
        }).collect(() -> new long[1], (sum, tile) -> sum[0] += (long) tile[7], (a, b) -> a[0] += b[0])[0]);
        // No object is large here, but the list is.
        System.out.println(IntStream.range(0, 64).parallel().mapToLong(i -> {
            Link list = null;
            for (int k = 0; k < 100_000; k++) list = new Link(list, k, i);
            long total = 0;
            for (; list != null; list = list.next) total += list.a ^ list.b;
            return total;
        }).sum());
        // Few elements need much. The others stay in the kernel, in scratch memory, however much garbage the heap holds.
        System.out.println(IntStream.range(0, 20_000).parallel().mapToLong(i -> scatter(i, i % 1000 < 32 ? 1 << 20 : 1000)).sum());
    }

    public static void main(String[] args) {
        new ForkJoinPool(2).submit(LargeObjects::all).join();
    }
}
