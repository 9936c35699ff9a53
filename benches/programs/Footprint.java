import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;

/** Usage: Footprint none|sequential|ELEMENTS. Prints the peak memory in KiB of this JVM, and of any process that it started. */
public final class Footprint {
    public static void main(String[] args) throws IOException {
        boolean isParallel = Character.isDigit(args[0].charAt(0));
        if (isParallel) {
            work(new double[Integer.parseInt(args[0])]);
        } else if (args[0].equals("sequential")) {
            IntStream.range(0, 10).sum();
        }
        System.out.println(peak("self"));
        if (isParallel) {
            for (ProcessHandle child : ProcessHandle.current().children().toList()) System.out.println(peak(String.valueOf(child.pid())));
        }
    }

    /** Stores, an ordered sum, and scratch arrays. */
    private static void work(double[] values) {
        for (long end = System.nanoTime() + 2_000_000_000L; System.nanoTime() < end; ) {
            IntStream.range(0, values.length).parallel().forEach(i -> values[i] = Math.sin(i));
            IntStream.range(0, values.length).parallel().mapToDouble(i -> Math.exp(values[i])).sum();
            IntStream.range(0, values.length / 64).parallel().map(i -> {
                int[] counts = new int[16];
                for (int k = 0; k < 64; k++) counts[(int) (values[64 * i + k] * 7 + 8)]++;
                return counts[i % 16];
            }).sum();
        }
    }

    private static String peak(String process) throws IOException {
        String status = Files.readString(Path.of("/proc", process, "status"));
        int start = status.indexOf("VmHWM:") + "VmHWM:".length();
        return status.substring(start, status.indexOf("kB", start)).strip();
    }
}
