// A thread watches an array with no synchronization, as one that draws it may, and ends the program once it has seen it change thrice.
import java.util.stream.IntStream;

public class WatchedSteps {
    public static void main(String[] args) {
        int[] cells = new int[64];
        new Thread(() -> {
            for (int changes = 0, last = 0; changes < 3; java.util.concurrent.locks.LockSupport.parkNanos(1_000_000)) {
                if (cells[5] != last) changes++;
                last = cells[5];
            }
            System.out.println("it moves");
            System.exit(0);
        }).start();
        while (true) IntStream.range(0, 64).parallel().forEach(i -> cells[i] += i);
    }
}
