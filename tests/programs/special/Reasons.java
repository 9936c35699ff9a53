// expect: kernels=2
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/** A line that ends with a reason's code has a stream that gets it. */
public class Reasons {
    /** Its name has the words of other reasons in it. */
    static final class BadContextForGPU {
        int total;

        synchronized void add(int number) {
            total += number;
        }
    }

    static IntStream all() {
        return IntStream.range(0, 2000).parallel();
    }

    static IntStream fourStages(IntStream stream) {
        return stream.map(k -> k + 1).map(k -> 3 * k).map(k -> k ^ 5).map(k -> k - 2);
    }

    static IntStream longStream(int i) {
        return fourStages(fourStages(fourStages(fourStages(fourStages(IntStream.range(0, i % 7))))));
    }

    /** Each element has a range of its own, which the compiler cannot see. */
    static void follow(int[] values, int[] starts, int[] order, int i) {
        for (int k = starts[i] + 1; k < starts[i + 1]; k++) {
            int before = values[order[k - 1]]; // the load
            values[order[k]] = 3 * before + 1; // the store
        }
    }

    public static void main(String[] args) {
        int[] out = new int[2000];
        BadContextForGPU context = new BadContextForGPU();
        System.out.println(all().filter(i -> i > 3).unordered().limit(10).map(i -> 0 * i).sum()); // after-stateful-stage
        Map<Integer, Integer> map = new ConcurrentHashMap<>();
        all().forEach(i -> map.put(i, i)); // a concurrent map
        all().forEach(i -> out[i] = Integer.toString(i).length()); // digits
        all().forEachOrdered(i -> out[i] = i); // for-each-ordered
        System.out.println(IntStream.generate(() -> 1).parallel().map(i -> i + 1).anyMatch(i -> i > 1)); // unknown-source
        System.out.println(all().mapMulti((i, next) -> next.accept(i)).toArray().length); // unknown-stage
        all().forEach(i -> context.add(i)); // synchronized-method
        all().forEach(i -> out[i] += new StringBuilder().append(i).length()); // text-building
        all().forEach(i -> out[i] += longStream(i).sum()); // long-inner-stream
        all().forEach(i -> { if (i == 7) System.out.println("seven"); }); // a rare exit
        System.out.println(all().mapToObj(i -> new int[] {i}).toArray().length); // gpu-objects

        int[] values = new int[8000];
        int[] starts = new int[2001];
        for (int i = 0; i < starts.length; i++) starts[i] = 4 * i;
        int[] order = IntStream.range(0, values.length).map(k -> k ^ 1).toArray();
        all().forEach(i -> follow(values, starts, order, i));
        Show.digest("all " + context.total, out, values);
    }
}
