// expect: kernels=1
import java.util.stream.IntStream;

/** Serves one stream for each line of its input, and says so. */
public class Server {
    record Point(int x, int y) {}
    static final Point LOADED = new Point(0, 0);

    static int serve(int[] divisors, int[] out, int i) {
        Point point = new Point(i, out[i]++);
        int share = point.x() / divisors[i & 63];
        return share + point.y();
    }

    public static void main(String[] args) throws Exception {
        int[] divisors = IntStream.range(1, 100).toArray(), out = new int[10_000];
        do {
            System.out.println(IntStream.range(0, out.length).parallel().map(i -> serve(divisors, out, i)).sum());
        } while (System.in.read() >= 0);
    }
}
