// expect: same
import java.util.Arrays;
import java.util.stream.IntStream;

/** Objects made in a kernel outlive it, and references stored into old objects survive collections. */
public class Escaping {
    record Point(float x, long id, Point parent) {}

    static final class Node {
        Point nearest;
    }

    public static void main(String[] args) {
        int n = 200_003;
        Node[] nodes = new Node[n];
        Arrays.setAll(nodes, i -> new Node());
        double[][] rows = new double[n][];
        System.gc();
        for (int round = 0; round < 12; round++) {
            int shift = round;
            Point root = new Point(0, -round, null);
            Point[] points = IntStream.range(0, n).parallel().mapToObj(i -> new Point(i * 0.25f, Show.mix(i + shift), root)).toArray(Point[]::new);
            IntStream.range(0, n).parallel().forEach(i -> nodes[i].nearest = points[(i * 7 + shift) % n]);
            IntStream.range(0, n).parallel().forEach(i -> {
                double[] row = new double[1 + i % 6];
                for (int k = 0; k < row.length; k++) row[k] = points[i].x() + k;
                rows[i] = row;
            });
            Arrays.fill(points, null);
            for (int k = 0; k < 300_000; k++) points[k % 64] = new Point(k, k, null);
            long total = 0;
            for (Node node : nodes) total = total * 31 + node.nearest.id() + (node.nearest.parent() == root ? 1 : 0);
            Show.digest("round " + round + " " + total, (Object) rows);
        }
    }
}
