// expect: kernels=7 deopts not-cuda
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Branching recursion: tree walks with effects, several methods, new objects on the stack, and ways out from deep inside. */
public class Recursion {
    sealed interface Term {
        long value(int x);
    }

    record Sum(Term left, Term right) implements Term {
        public long value(int x) { return left.value(x) + right.value(x + 1); }
    }

    record Choice(Term even, Term odd) implements Term {
        public long value(int x) { return 3 * (x % 2 == 0 ? even : odd).value(x / 2); }
    }

    record Leaf(int weight) implements Term {
        public long value(int x) { return (long) weight * x; }
    }

    record Node(float middle, Node low, Node high) {}

    record Vec(double x, double y) {
        Vec plus(Vec o) { return new Vec(x + o.x, y + o.y); }
    }

    static final class Probe {
        float at, pull;
        int visits;
    }

    static Term term(int seed, int depth) {
        if (depth == 0) return new Leaf(seed % 97);
        Term a = term(seed * 3 + 1, depth - 1), b = term(seed * 5 + 2, seed % 3 == 0 ? depth / 2 : depth - 1);
        return seed % 4 == 1 ? new Sum(a, b) : new Choice(a, b);
    }

    static Node tree(float low, float high, int depth) {
        float middle = (low + high) / 2;
        return depth == 0 ? null : new Node(middle, tree(low, middle, depth - 1), tree(middle, high, depth - 1));
    }

    static void visit(Node node, float width, Probe probe) {
        if (node == null) return;
        probe.visits++;
        if (Math.abs(node.middle - probe.at) > width) {
            probe.pull += width / (node.middle - probe.at);
            return;
        }
        visit(node.low, width / 2, probe);
        visit(node.high, width / 2, probe);
    }

    static Vec bounce(Vec from, SplittableRandom random, int depth) {
        if (depth > 20 || random.nextDouble() < 0.55) return depth % 3 == 0 ? from : new Vec(from.y, depth);
        Vec total = from;
        for (int ray = 0; ray < 2; ray++) {
            Vec seen = bounce(ray == 0 ? from : new Vec(random.nextDouble(), from.x), random, depth + 1);
            total = seen == from ? total.plus(total) : total.plus(seen);
        }
        return total;
    }

    static void sort(int[] a, int low, int high) {
        if (low >= high) return;
        int pivot = a[high], at = low;
        for (int k = low; k <= high; k++) {
            int value = a[k];
            if (value < pivot || k == high) {
                a[k] = a[at];
                a[at++] = value;
            }
        }
        sort(a, low, at - 2);
        sort(a, at, high);
    }

    static int down(int n, int[] marks, int i) {
        marks[i] += n;
        return n == 0 ? 1000 / (i % 5003) : up(n - 1, marks, i) + n;
    }

    static int up(int n, int[] marks, int i) { return n == 0 ? 7 : 2 * down(n - 1, marks, i); }

    public static void main(String[] args) {
        int n = 20_011;
        Term term = term(1, 9);
        System.out.println(IntStream.range(0, n).parallel().mapToLong(term::value).sum());

        Node root = tree(0, 1, 10);
        Probe[] probes = IntStream.range(0, n).mapToObj(i -> new Probe()).toArray(Probe[]::new);
        IntStream.range(0, n).parallel().forEach(i -> {
            probes[i].at = (float) i / n;
            visit(root, 1, probes[i]);
        });
        Show.digest("in the heap", (Object) IntStream.range(0, n).mapToDouble(i -> probes[i].pull + probes[i].visits).toArray());
        Show.digest("virtual", (Object) IntStream.range(0, n).parallel().mapToDouble(i -> {
            Probe probe = new Probe();
            probe.at = (float) i / n;
            visit(root, 1, probe);
            return probe.pull + probe.visits;
        }).toArray());

        Show.digest("paths", (Object) IntStream.range(0, n).parallel().mapToDouble(i -> {
            Vec seen = bounce(new Vec(i, 1), new SplittableRandom(i), 0);
            return seen.x - seen.y;
        }).toArray());

        Show.digest("sorted", (Object) IntStream.range(0, n).parallel().map(i -> {
            int[] window = new int[5 + i % 20];
            for (int k = 0; k < window.length; k++) window[k] = (int) Show.mix(i + k) % 100;
            sort(window, 0, window.length - 1);
            return window[1] * 1000 + window[window.length / 2];
        }).toArray());

        // A few go deeper than the stack, and a few throw at the bottom.
        int[] marks = new int[n];
        System.out.println(IntStream.range(0, n).parallel().mapToLong(i -> {
            try {
                return down(i % 1009 == 1 ? 150 : 60 - i % 2 * (i % 50), marks, i);
            } catch (ArithmeticException thrown) {
                return java.util.Arrays.stream(thrown.getStackTrace()).filter(frame -> frame.getMethodName().equals("up")).count();
            }
        }).sum());
        Show.digest("marks", (Object) marks);
        System.out.println(IntStream.range(1, 5003).parallel().mapToLong(i -> down(64, marks, i)).sum());
    }
}
