// expect: kernels=0
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;

/**
 * Runs a hot stream while something happens to the first compiler process that this JVM starts. The property
 * {@code mishap} says what, and {@code witness} names a file for that process's number.
 */
public class Mishaps {
    static long work() {
        return IntStream.range(0, 200_000).parallel().mapToLong(i -> Show.mix(i) % 1000).sum();
    }

    static void signal(String name, long process) throws IOException, InterruptedException {
        new ProcessBuilder("sh", "-c", "kill -" + name + " " + process).start().waitFor();
    }

    static void strike() {
        try {
            ProcessHandle compiler = null;
            while (compiler == null) {
                compiler = ProcessHandle.current().children()
                        .filter(child -> child.info().command().orElse("").endsWith("sunda-compiler")).findAny().orElse(null);
            }
            Files.writeString(Path.of(System.getProperty("witness")), String.valueOf(compiler.pid()));
            String mishap = System.getProperty("mishap");
            if (mishap.equals("killed")) {
                compiler.destroyForcibly();
                return;
            }
            // It has started by now. Stopped, it stands for one that is deep in a compilation.
            Thread.sleep(200);
            signal("STOP", compiler.pid());
            if (mishap.equals("exit")) System.exit(7);
            if (!mishap.equals("hangs")) signal(mishap, ProcessHandle.current().pid());
        } catch (IOException | InterruptedException thrown) {
            thrown.printStackTrace();
        }
    }

    public static void main(String[] args) throws InterruptedException {
        Thread striker = new Thread(Mishaps::strike);
        striker.start();
        long expected = work(), wrong = 0;
        while (striker.isAlive()) wrong += work() == expected ? 0 : 1;
        // Another pipeline needs the compiler afterwards.
        for (long end = System.nanoTime() + 1_500_000_000L; System.nanoTime() < end; ) {
            wrong += IntStream.range(0, 200_000).parallel().mapToLong(i -> 1 + Show.mix(i) % 1000).sum() == expected + 200_000 ? 0 : 1;
        }
        System.out.println(wrong + " wrong");
    }
}
