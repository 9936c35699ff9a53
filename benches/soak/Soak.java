import java.lang.management.ManagementFactory;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;

/**
 * Usage: Soak SECONDS. Loads a job again and again, runs it while the heap churns, and drops its classes. After each it
 * prints the elements that came out wrong, and in KiB this process's anonymous memory and the JVM's pools for code and
 * classes.
 */
public final class Soak {
    public static final class Job implements LongUnaryOperator {
        record Node(int value, double[] row, Node next) {}

        static Node make(int i, long seed) {
            double[] row = new double[1 + i % 5];
            for (int k = 0; k < 40; k++) row[k % row.length] += Math.sqrt(i + k + seed);
            return new Node(i, row, i % 3 == 0 ? new Node(-i, row, null) : null);
        }

        static long weigh(Node node) {
            long weight = node.value % 4099 == 0 ? Integer.toString(node.value).length() : 0;
            for (int k = 0; k < 30; k++) weight += (long) node.row[k % node.row.length] * (node.next == null ? k : node.next.value);
            return weight;
        }

        @Override public long applyAsLong(long seed) {
            Node[] nodes = new Node[50_000];
            long wrong = 0;
            for (long end = System.nanoTime() + 700_000_000L; System.nanoTime() < end; seed++) {
                long now = seed;
                IntStream.range(0, nodes.length).parallel().forEach(i -> nodes[i] = make(i, now));
                long[] weights = Arrays.stream(nodes).parallel().mapToLong(Job::weigh).toArray();
                for (int i = (int) (seed % 7); i < nodes.length; i += 7) wrong += weights[i] == weigh(make(i, now)) ? 0 : 1;
            }
            return wrong;
        }
    }

    public static void main(String[] args) throws Exception {
        URL[] path = {Soak.class.getProtectionDomain().getCodeSource().getLocation()};
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000_000L;
        for (long round = 0; System.nanoTime() < end; round++) {
            long wrong;
            try (URLClassLoader loader = new URLClassLoader(path, null)) {
                wrong = ((LongUnaryOperator) loader.loadClass("Soak$Job").getConstructor().newInstance()).applyAsLong(1000 * round);
            }
            System.gc();
            String memory = Files.readAllLines(Path.of("/proc/self/status")).stream().filter(line -> line.startsWith("RssAnon")).findAny().orElseThrow();
            long pools = ManagementFactory.getMemoryMXBean().getNonHeapMemoryUsage().getCommitted() >> 10;
            System.out.println(wrong + " " + memory.replaceAll("\\D", "") + " " + pools);
        }
    }
}
