import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;

/** Memory segments: their checks, an arena that is closed under a running kernel, and a mapped file that is cut short. */
public class Segments {
    static String outcome(Runnable work) {
        try {
            work.run();
            return "no exception";
        } catch (RuntimeException | InternalError thrown) {
            return thrown.getClass().getName();
        }
    }

    /** The JVM reports a bad page some time after the access, so there are several. */
    static void readCutFile(Runnable read) {
        System.out.println(outcome(() -> {
            for (int round = 0; round < 100; round++) read.run();
        }));
    }

    public static void main(String[] args) throws Exception {
        int n = 50_003;
        MemorySegment floats = Arena.ofAuto().allocate(4L * n, 8);
        ValueLayout.OfInt swapped = JAVA_INT_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);
        IntStream.range(0, n).parallel().forEach(i -> floats.setAtIndex(JAVA_FLOAT, i, i / 7f));
        System.out.println(IntStream.range(-1, n + 1).parallel().mapToLong(i -> {
            try {
                return floats.get(swapped, 3L * i) + floats.get(JAVA_BYTE, 4L * i) + floats.get(JAVA_LONG, i % 9973 == 5 ? 4 : i & ~7);
            } catch (RuntimeException thrown) {
                return thrown.getClass().getName().hashCode();
            }
        }).sum());
        MemorySegment fixed = floats.asReadOnly();
        System.out.println(outcome(() -> IntStream.range(0, n).parallel().forEach(i -> fixed.set(JAVA_BYTE, i, (byte) 1))));

        // So large a block goes back to the system at once, and a late access would kill the process.
        for (int round = 0; round < 3; round++) {
            Arena arena = Arena.ofShared();
            MemorySegment large = arena.allocate(64 << 20, 8);
            Thread closer = Thread.ofPlatform().start(() -> {
                java.util.concurrent.locks.LockSupport.parkNanos(400_000_000);
                arena.close();
            });
            System.out.println(outcome(() -> IntStream.range(0, 1 << 28).parallel().mapToLong(i -> {
                long total = 0;
                for (int k = 0; k < 3000; k++) total += large.getAtIndex(JAVA_LONG, (i + 2741L * k) & 0x7F_FFFF);
                return total;
            }).sum()));
            // HotSpot also interrupts a thread that it finds in the middle of an access when the arena is closed.
            Thread.interrupted();
            closer.join();
        }

        Path path = Files.createTempFile("segments", ".bin");
        try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
            MemorySegment mapped = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 4096, Arena.ofAuto());
            var buffer = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 4096);
            // One element, so that the error comes on this thread.
            Runnable fromSegment = () -> IntStream.range(0, 1).parallel().map(i -> mapped.get(JAVA_BYTE, i)).sum();
            Runnable fromBuffer = () -> IntStream.range(0, 1).parallel().map(i -> buffer.get(i)).sum();
            System.out.println(outcome(fromSegment) + ", " + outcome(fromBuffer));
            file.setLength(0);
            readCutFile(fromSegment);
            readCutFile(fromBuffer);
        } finally {
            Files.delete(path);
        }
    }
}
