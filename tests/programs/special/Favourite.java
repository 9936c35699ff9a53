// expect: kernels=5
import java.util.stream.IntStream;

/** One pipeline runs between each two of four others, which take turns. */
public class Favourite {
    static void favourite() {
        System.out.println(IntStream.range(0, 5000).parallel().map(i -> i * i).sum());
    }

    public static void main(String[] args) {
        for (int round = 0; round < 3; round++) {
            favourite();
            System.out.println(IntStream.range(0, 5000).parallel().map(i -> i * 3).sum());
            favourite();
            System.out.println(IntStream.range(0, 5000).parallel().map(i -> i ^ 3).sum());
            favourite();
            System.out.println(IntStream.range(0, 5000).parallel().map(i -> i | 3).sum());
            favourite();
            System.out.println(IntStream.range(0, 5000).parallel().map(i -> i & 3).sum());
        }
    }
}
