// expect: kernels=4 cpu-only
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;

/** Buffers of each order, their views, a read-only one, and a mapped file. */
public class Buffers {
    public static void main(String[] args) throws Exception {
        int n = 20_011;
        for (ByteOrder order : new ByteOrder[] {ByteOrder.BIG_ENDIAN, ByteOrder.LITTLE_ENDIAN}) {
            ByteBuffer heap = ByteBuffer.allocate(16 * n + 3).position(3).slice().order(order);
            ByteBuffer direct = ByteBuffer.allocateDirect(16 * n + 3).position(3).slice().order(order);
            IntStream.range(0, n).parallel().forEach(i -> {
                heap.putShort(16 * i, (short) (-77 * i)).putChar(16 * i + 2, (char) (91 * i)).putInt(16 * i + 4, ~i).putDouble(16 * i + 8, i / 3.0);
                direct.put(16 * i, (byte) i).putShort(16 * i + 1, heap.getShort(16 * i + 1)).putLong(16 * i + 3, heap.getLong(16 * i + 5));
            });
            System.out.println(IntStream.range(0, 16 * n - 8).parallel()
                .mapToLong(k -> direct.get(k) + direct.getChar(k) + heap.getShort(k) + heap.getChar(k) + direct.getInt(k)).sum());
        }
        DoubleBuffer view = ByteBuffer.allocateDirect(8 * n).order(ByteOrder.nativeOrder()).asDoubleBuffer(), fixed = view.asReadOnlyBuffer();
        IntStream.range(0, n).parallel().forEach(i -> view.put(i, i * 0.5));
        System.out.println(IntStream.range(0, n + 2).parallel().mapToDouble(i -> {
            try {
                if (i == 77) fixed.put(i, 0);
                return fixed.get(i);
            } catch (RuntimeException thrown) {
                return thrown.getClass().getName().hashCode();
            }
        }).sum());

        Path path = Files.createTempFile("buffers", ".bin");
        try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
            ByteBuffer mapped = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 4 * n), slice = mapped.slice();
            IntStream.range(0, n).parallel().forEach(i -> mapped.putInt(4 * i, i));
            System.out.println(IntStream.range(0, n).parallel().map(i -> slice.getInt(4 * i)).sum());
        } finally {
            Files.delete(path);
        }
    }
}
