// expect: kernels=3 deopts cpu-only
import java.util.stream.IntStream;

/** Every element leaves the kernel, so only those that go back at a loop header count as finished in one. */
public class GoingBack {
    static int logged;

    static synchronized void log() { logged++; }

    static double row(double[] cells, int row) {
        double total = 0;
        for (int column = 0; column < cells.length; column++) {
            if (column % 400 == 399) log();
            for (int k = 1; k < 9; k++) cells[column] += (double) row / k;
            total += cells[column];
        }
        return total;
    }

    public static void main(String[] args) {
        double[][] grid = new double[200][1000];
        IntStream.range(0, grid.length).parallel().forEach(y -> {
            log();
            for (int x = 0; x < grid[y].length; x++) {
                float sum = 0;
                for (int k = 0; k < 20; k++) sum += 1f / (x + y + k + 1);
                grid[y][x] = sum;
            }
        });
        System.out.println(IntStream.range(0, grid.length).parallel().mapToDouble(y -> 1 + row(grid[y], y)).sum());
        System.out.println(IntStream.range(0, grid.length).parallel().mapToLong(y -> (long) row(grid[y], -y / 2)).filter(v -> v % 3 != 0).sum());
        Show.digest("logged " + logged, (Object) grid);
    }
}
