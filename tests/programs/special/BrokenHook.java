// expect: kernels=1
import java.lang.reflect.Field;
import java.util.stream.IntStream;

/** Under Sunda, with java.util.stream opened: spoils one of the hook's tables between two streams. */
public class BrokenHook {
    public static void main(String[] args) throws ReflectiveOperationException {
        System.out.println(IntStream.range(0, 1000).parallel().map(i -> i).sum());
        Field sources = Class.forName("java.util.stream.SundaSource").getDeclaredField("ALL");
        sources.setAccessible(true);
        ((Object[]) sources.get(null))[0] = null;
        System.out.println(IntStream.range(0, 1000).parallel().map(i -> 2 * i).sum());
    }
}
