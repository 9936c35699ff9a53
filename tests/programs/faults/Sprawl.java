// expect: kernels=2 deopts
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** Calls without end on a path that no element takes, and calls nested too deeply on one that a few take. */
public class Sprawl {
    static int a(int x) { return b(b(b(b(b(b(b(b(x)))))))); }
    static int b(int x) { return c(c(c(c(c(c(c(c(x)))))))); }
    static int c(int x) { return d(d(d(d(d(d(d(d(x)))))))); }
    static int d(int x) { return e(e(e(e(e(e(e(e(x)))))))); }
    static int e(int x) { return f(f(f(f(f(f(f(f(x)))))))); }
    static int f(int x) { return g(g(g(g(g(g(g(g(x)))))))); }
    static int g(int x) { return h(h(h(h(h(h(h(h(x)))))))); }
    static int h(int x) { return i(i(i(i(i(i(i(i(x)))))))); }
    static int i(int x) { return j(j(j(j(j(j(j(j(x)))))))); }
    static int j(int x) { return k(k(k(k(k(k(k(k(x)))))))); }
    static int k(int x) { return l(l(l(l(l(l(l(l(x)))))))); }
    static int l(int x) { return x; }

    public static void main(String[] args) {
        int[] data = IntStream.range(0, 20_000).toArray(), out = new int[data.length];
        IntStream.range(0, data.length).parallel().forEach(i -> out[i] = data[i] < 0 ? a(i) : 3 * i);
        IntUnaryOperator deep = x -> x + 1;
        for (int level = 0; level < 200; level++) deep = deep.andThen(x -> 3 * x);
        IntUnaryOperator chain = deep;
        IntStream.range(0, data.length).parallel().forEach(i -> out[i] += data[i] % 5000 == 7 ? chain.applyAsInt(i) : 1);
        Show.digest("out", out);
    }
}
