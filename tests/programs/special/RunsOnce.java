import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.regex.Pattern;

/** One loop in main, which goes on until the report in r.json shows a kernel. It says whether each picture was the same. */
public class RunsOnce {
    static volatile boolean isDone;

    static int escape(double re, double im) {
        double x = 0, y = 0;
        int count = 0;
        while (x * x + y * y < 4 && count < 200) {
            double next = x * x - y * y + re;
            y = 2 * x * y + im;
            x = next;
            count++;
        }
        return count;
    }

    static void watch() {
        Pattern hasKernel = Pattern.compile("\"kernel_elements\": [1-9]");
        Path report = Path.of("r.json");
        try {
            for (int tries = 0; tries < 1000 && !isDone; tries++) {
                Thread.sleep(200);
                isDone = Files.exists(report) && hasKernel.matcher(Files.readString(report)).find();
            }
        } catch (java.io.IOException | InterruptedException failure) {
            failure.printStackTrace();
        }
        isDone = true;
    }

    public static void main(String[] args) {
        new Thread(RunsOnce::watch).start();
        int[] first = null;
        int others = 0;
        while (!isDone) {
            int[] picture = new int[200_000];
            for (int i = 0; i < picture.length; i++) picture[i] = escape(i % 500 * 0.005 - 2, i / 500 * 0.005 - 1);
            if (first == null) first = picture;
            if (!Arrays.equals(first, picture)) others++;
        }
        System.out.println(others + " other pictures");
    }
}
