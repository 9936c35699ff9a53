// expect: kernels=3
import java.util.Arrays;
import java.util.function.DoubleUnaryOperator;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;

/** A kernel's lambdas are the JVM's own, and compiling one that never runs initializes no interface. */
public class Lambdas {
    static int setting;

    interface Fallback {
        int LIMIT = setting;
        int get();
        default int capped() { return Math.min(get(), LIMIT); }
    }

    static IntSupplier supplier(int value) { return () -> value; }

    public static void main(String[] args) {
        int[] values = IntStream.range(0, 100_000).toArray();
        System.out.println(IntStream.of(values).parallel().mapToLong(v -> {
            if (v >= 0) return (long) v * v;
            Fallback fallback = () -> v;
            return fallback.capped();
        }).sum());
        setting = 100;
        System.out.println("LIMIT " + Fallback.LIMIT);

        DoubleUnaryOperator[] steps = new DoubleUnaryOperator[100_000];
        Arrays.setAll(steps, i -> i % 2 == 0 ? DoubleUnaryOperator.identity() : Math::abs);
        System.out.println(Arrays.stream(steps).parallel().filter(f -> f == DoubleUnaryOperator.identity()).count());

        Object[] made = new Object[100_000];
        IntStream.range(0, made.length).parallel().forEach(i -> {
            made[i] = supplier(i);
            if (i % 20_000 == 19_999) made[i] = Long.toString(i).isEmpty() ? null : supplier(-i);
        });
        System.out.println(Arrays.stream(made).map(Object::getClass).distinct().count() + " " + (made[5].getClass() == supplier(0).getClass()));
    }
}
