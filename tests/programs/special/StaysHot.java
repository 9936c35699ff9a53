// expect: kernels=1
import java.util.stream.LongStream;

/** Runs one pipeline for some seconds, and says whether it ever gave another result. */
public class StaysHot {
    public static void main(String[] args) {
        long expected = LongStream.rangeClosed(1, 50_000).map(UnevenLoops::steps).sum(), wrong = 0;
        for (long end = System.nanoTime() + 6_000_000_000L; System.nanoTime() < end; ) {
            wrong += LongStream.rangeClosed(1, 50_000).parallel().map(UnevenLoops::steps).sum() == expected ? 0 : 1;
        }
        System.out.println(expected + " " + wrong);
    }
}
