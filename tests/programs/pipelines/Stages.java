// expect: kernels=3
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Stages fuse into one kernel, and results keep their encounter order. */
public class Stages {
    static int work(int i) {
        for (int k = 0; k < 40; k++) i = i * 1_103_515_245 + 12_345 ^ i >>> 7;
        return i;
    }

    public static void main(String[] args) {
        int n = 300_007;
        Show.digest("map", (Object) IntStream.range(0, n).parallel().map(Stages::work).asDoubleStream().map(v -> v / 7).toArray());
        Show.digest("filter", (Object) IntStream.range(0, n).parallel().filter(i -> work(i) % 5 == 0).mapToLong(i -> 3L * i).toArray());
        System.out.println(IntStream.range(0, n).parallel().mapToObj(i -> new int[] {work(i), i}).mapToLong(p -> (long) p[0] * p[1]).sum());
        System.out.println(IntStream.range(0, n).parallel().boxed().map(i -> work(i) & 1023).reduce(0, Integer::sum));
        System.out.println(IntStream.range(0, n).parallel().noneMatch(i -> work(i) == 12));
        System.out.println(IntStream.range(0, n).parallel().filter(i -> i > n - 9000 && work(i) % 100 == 0).findFirst());
        System.out.println(IntStream.range(0, n).parallel().map(i -> work(i + 1)).boxed().collect(Collectors.toList()).hashCode());
        Show.digest("sorted", (Object) IntStream.range(0, n).parallel().map(i -> work(i + 2)).sorted().toArray());
    }
}
