// expect: kernels=0
import java.util.stream.IntStream;

/** Each stream is far too short to watch. */
public class ShortStreams {
    public static void main(String[] args) {
        long total = 0;
        for (int round = 0; round < 20_000; round++) total += IntStream.range(0, 8).parallel().map(i -> 3 * i).sum();
        System.out.println(total);
    }
}
