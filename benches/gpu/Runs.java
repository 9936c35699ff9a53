import java.util.Locale;

/** Usage: Runs WORKLOAD COUNT SECONDS. Stops at either limit, and prints "name best-ms checksum runs". */
public final class Runs {
    public static void main(String[] args) throws ReflectiveOperationException {
        Workload workload = (Workload) Class.forName(args[0]).getDeclaredConstructor().newInstance();
        long end = System.nanoTime() + Long.parseLong(args[2]) * 1_000_000_000, best = Long.MAX_VALUE;
        int runs = 0;
        do {
            long start = System.nanoTime();
            workload.run();
            best = Math.min(best, System.nanoTime() - start);
        } while (++runs < Integer.parseInt(args[1]) && System.nanoTime() < end);
        System.out.printf(Locale.ROOT, "%s %.4f %016x %d%n", args[0], best / 1e6, workload.checksum(), runs);
    }
}
