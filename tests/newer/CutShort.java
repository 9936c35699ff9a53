import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.stream.IntStream;

/** A mapped buffer, and segments over a mapped file that have the class of any native one. The file is then cut short. */
public class CutShort {
    /** One element, so that the error comes on this thread. */
    static long sum(MemorySegment ints) {
        return IntStream.range(0, 1).parallel().mapToLong(i -> {
            long total = 0;
            for (int k = 0; k < 1024; k++) total += ints.getAtIndex(ValueLayout.JAVA_INT, k);
            return total;
        }).sum();
    }

    static long sum(IntBuffer ints) {
        return IntStream.range(0, 1).parallel().mapToLong(i -> {
            long total = 0;
            for (int k = 0; k < 1024; k++) total += ints.get(k);
            return total;
        }).sum();
    }

    public static void main(String[] args) throws Exception {
        var path = Files.createTempFile("cut", ".bin");
        try (FileChannel file = FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE)) {
            MemorySegment viewed = MemorySegment.ofBuffer(file.map(FileChannel.MapMode.READ_WRITE, 0, 4096).asIntBuffer());
            MemorySegment mapped = file.map(FileChannel.MapMode.READ_WRITE, 0, 4096, Arena.ofAuto());
            MemorySegment addressed = MemorySegment.ofAddress(mapped.address()).reinterpret(4096);
            for (int round = 0; round < 30; round++) sum(round % 2 == 0 ? viewed : addressed);
            IntBuffer buffer = file.map(FileChannel.MapMode.READ_ONLY, 0, 4096).order(ByteOrder.nativeOrder()).asIntBuffer();
            for (int round = 0; round < 30; round++) sum(buffer);
            file.truncate(0);
            try {
                sum(buffer);
                Thread.sleep(1);
            } catch (InternalError thrown) {
                System.out.println(thrown.getMessage());
            }
            try {
                // Java's own access, whose signal Sunda must pass on.
                buffer.get(0);
                Thread.sleep(1);
            } catch (InternalError thrown) {
                System.out.println(thrown.getMessage());
            }
            for (MemorySegment ints : new MemorySegment[] {viewed, addressed, mapped}) {
                try {
                    sum(ints);
                    Thread.sleep(1);
                } catch (InternalError thrown) {
                    System.out.println(thrown.getMessage());
                }
            }
            System.out.println(sum(Arena.ofAuto().allocate(4096, 4)));
        }
    }
}
