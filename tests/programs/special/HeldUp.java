// expect: kernels=3
import java.util.stream.IntStream;

/** Under --eager: stops the compiler's process, has one pipeline wait for it, and meanwhile runs another. */
public class HeldUp {
    static void signal(String name, long process) throws Exception {
        new ProcessBuilder("sh", "-c", "kill -" + name + " " + process).start().waitFor();
    }

    public static void main(String[] args) throws Exception {
        IntStream.range(0, 1000).parallel().map(i -> 3 * i).sum();
        long compiler = ProcessHandle.current().children().findAny().orElseThrow().pid();
        signal("STOP", compiler);
        Thread first = new Thread(() -> IntStream.range(0, 1000).parallel().map(i -> 5 * i).sum());
        first.start();
        // Its job has been sent once the agent waits for the answer.
        for (int tries = 0; tries < 500 && !isAnyThreadReceiving(); tries++) Thread.sleep(10);
        IntStream.range(0, 1000).parallel().map(i -> 7 * i).sum();
        System.out.println(first.isAlive() ? "the second has ended first" : "the first has ended");
        signal("CONT", compiler);
        first.join();
    }

    static boolean isAnyThreadReceiving() throws Exception {
        for (java.io.File task : new java.io.File("/proc/self/task").listFiles()) {
            try {
                String name = java.nio.file.Files.readString(task.toPath().resolve("comm")).strip();
                String call = java.nio.file.Files.readString(task.toPath().resolve("syscall")).split(" ")[0];
                // The numbers of read and recvfrom.
                if (name.equals("sunda") && (call.equals("0") || call.equals("45"))) return true;
            } catch (java.io.IOException gone) {
                // The thread has ended.
            }
        }
        return false;
    }
}
