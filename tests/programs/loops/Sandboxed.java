// expect: what the comments at its loops say
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;

/** A class loader that finds only the classes which its one class names. That class then gets no hooks. */
public class Sandboxed {
    public static class Job implements Runnable {
        @Override
        public void run() {
            double sum = 0;
            for (int i = 0; i < 100_000; i++) sum += Math.sqrt(i) / (i + 1) + Math.sqrt(i + 2); // in a kernel
            System.out.println(sum);
        }
    }

    static final Set<String> ALLOWED =
            Set.of("java.lang.Object", "java.lang.Runnable", "java.lang.Math", "java.lang.System", "java.io.PrintStream");

    public static void main(String[] args) throws Exception {
        byte[] job = Files.readAllBytes(Path.of("Sandboxed$Job.class"));
        ClassLoader sandbox = new ClassLoader(null) {
            @Override
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                if (name.equals("Sandboxed$Job")) return defineClass(name, job, 0, job.length);
                if (ALLOWED.contains(name)) return super.loadClass(name, resolve);
                throw new SecurityException(name + " is not allowed");
            }
        };
        ((Runnable) sandbox.loadClass("Sandboxed$Job").getConstructor().newInstance()).run();
        new Job().run();
    }
}
