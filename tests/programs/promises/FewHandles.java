// expect: kernels=1 jvm=-XX:MaxJNILocalCapacity=100
import java.util.stream.IntStream;

/** With this flag the JVM refuses a large frame of handles, and throws nothing. */
public class FewHandles {
    public static void main(String[] args) {
        System.out.println(IntStream.range(0, 100_000).parallel().map(i -> i * i ^ i).sum());
    }
}
