import java.util.Comparator;
import java.util.stream.IntStream;

/** All the work is in the key of max(Comparator.comparing(..)). */
public class MaxByKey {
    static int score(int v) {
        for (int k = 0; k < 200; k++) v = (v ^ v >>> 11) * 0x2c1b3c6d + k;
        return v;
    }

    public static void main(String[] args) {
        System.out.println(IntStream.range(0, 4_000_000).parallel().boxed().max(Comparator.comparing(MaxByKey::score)).get());
    }
}
