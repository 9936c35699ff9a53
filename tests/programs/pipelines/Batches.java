// expect: kernels=18 cpu-only
import java.util.*;
import java.util.concurrent.*;
import java.util.stream.*;

/** Sources that have no index. */
public class Batches {
    static final int N = 6007;

    static long work(long value) {
        return Show.mix(value) >> 40;
    }

    static <C extends Collection<Integer>> C filled(C collection) {
        for (int k = 0; k < N; k++) collection.add(k * 7919 % 10007);
        return collection;
    }

    /** The last elements, which the JDK runs straight from the iterator, on one thread. */
    static int[] ranBeforeItsSourceThrew() {
        int[] ran = new int[3500];
        Iterator<Integer> source = IntStream.range(0, ran.length).map(k -> k + 0 / (ran.length - 1 - k)).iterator();
        Runnable stream = () -> StreamSupport.stream(Spliterators.spliterator(source, ran.length, Spliterator.ORDERED), true).forEach(k -> ran[k] = 1);
        CompletableFuture.runAsync(stream, new ForkJoinPool(1)).exceptionally(thrown -> null).join();
        return Arrays.copyOfRange(ran, 3100, ran.length);
    }

    public static void main(String[] args) {
        List<Integer> list = filled(new ArrayList<>());
        int[] ints = IntStream.range(0, N).map(k -> k * k).toArray();
        Show.digest("ranges", LongStream.concat(LongStream.range(0, N), LongStream.rangeClosed(-N, 5)).parallel().map(v -> work(v)).toArray());
        Show.digest("mixed", IntStream.concat(IntStream.concat(IntStream.range(0, N), Arrays.stream(ints)), IntStream.of(3)).parallel()
            .mapToLong(v -> work(v)).toArray());
        Show.digest("lists", Stream.concat(list.stream(), List.of(1, 2, 3).stream()).parallel().mapToLong(v -> work(v)).toArray());
        Show.digest("iterate", IntStream.iterate(1, v -> v < 3 * N, v -> v + 2).parallel().mapToLong(v -> work(v)).toArray());
        Show.digest("doubles", DoubleStream.iterate(1, v -> v < N, v -> v + 0.7).parallel().map(v -> 1 / v).sum());
        Show.digest("iterator", StreamSupport.stream(Spliterators.spliterator(list.iterator(), N, 0), true).mapToDouble(v -> 1.0 / work(v)).sum());
        Show.digest("unsized", StreamSupport.stream(Spliterators.spliteratorUnknownSize(list.iterator(), Spliterator.ORDERED), true)
            .map(v -> work(v)).toList().toArray());
        Show.digest("hash set", filled(new HashSet<>()).parallelStream().mapToDouble(v -> 1.0 / work(v)).sum());
        Show.digest("linked set", filled(new LinkedHashSet<>()).parallelStream().mapToLong(v -> work(v)).toArray());
        Show.digest("tree set", filled(new TreeSet<>()).parallelStream().filter(v -> work(v) > 0).toArray());
        Show.digest("linked list", filled(new LinkedList<>()).parallelStream().mapToLong(v -> work(v)).toArray());
        Show.digest("deque", filled(new ArrayDeque<>()).parallelStream().mapToLong(v -> work(v)).toArray());
        Show.digest("concurrent", filled(ConcurrentHashMap.newKeySet()).parallelStream().mapToLong(v -> work(v)).sum());
        Map<Integer, Double> map = new HashMap<>();
        list.forEach(key -> map.put(key, key * 0.5));
        Show.digest("entries", map.entrySet().parallelStream().mapToDouble(entry -> entry.getValue() / work(entry.getKey())).sum());
        Show.digest("characters", "some text ".repeat(N).chars().parallel().mapToLong(v -> work(v)).sum());
        Show.digest("skipped", IntStream.range(0, 2 * N).parallel().skip(17).limit(N).mapToLong(v -> work(v)).toArray());
        Show.digest("found", IntStream.iterate(0, v -> v < 9 * N, v -> v + 1).parallel().filter(v -> work(v) % 4999 == 0).findFirst().orElse(-1));
        Show.failure("thrown", () -> filled(new HashSet<>()).parallelStream().mapToInt(v -> 1 / (v - 7919 * 5000 % 10007)).sum());

        // The change comes in the last batch of a leaf, after the set has looked for changes.
        Set<Integer> changed = new HashSet<>(List.of(5));
        Show.failure("changed", () -> changed.parallelStream().forEach(v -> changed.add(v + 1024)));
        Set<Integer> emptied = new HashSet<>(List.of(5));
        Show.failure("emptied", () -> emptied.parallelStream().forEach(v -> emptied.clear()));
        Show.digest("before the throw", ranBeforeItsSourceThrew());
        // The stream has objects, and its source ints.
        Show.digest("letters", StreamSupport.stream("some text ".repeat(N).chars().spliterator(), true).map(v -> v + 1).toArray());
        Show.digest("boxed", StreamSupport.stream(IntStream.range(0, N).spliterator(), true).toArray());
    }
}
