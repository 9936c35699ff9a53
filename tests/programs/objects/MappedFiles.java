// expect: kernels=4 cpu-only
import java.nio.*;
import java.nio.channels.FileChannel;
import java.nio.file.*;
import java.util.stream.IntStream;

/** Buffers over a file, two of which are the same memory. */
public class MappedFiles {
    public static void main(String[] args) throws Exception {
        int n = 4099;
        Path file = Files.createTempFile("mapped", ".bin");
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE)) {
            ByteBuffer bytes = channel.map(FileChannel.MapMode.READ_WRITE, 0, 4L * n).order(ByteOrder.nativeOrder());
            FloatBuffer floats = channel.map(FileChannel.MapMode.READ_ONLY, 0, 4L * n).order(ByteOrder.nativeOrder()).asFloatBuffer();
            IntStream.range(0, n).parallel().forEach(i -> bytes.putFloat(4 * i, 1f / (i + 1)));
            Show.digest("read", IntStream.range(0, n).parallel().mapToDouble(i -> floats.get(i) * floats.get(n - 1 - i)).toArray());
            IntBuffer same = bytes.asIntBuffer();
            IntStream.range(0, n / 40).parallel().forEach(row -> {
                for (int k = 40 * row + 1; k < 40 * row + 40; k++) same.put(k, 3 * bytes.getInt(4 * k - 4) + k);
            });
            Show.digest("written", IntStream.range(0, n).map(same::get).toArray());
            ByteBuffer again = channel.map(FileChannel.MapMode.READ_ONLY, 0, 4L * n).order(ByteOrder.nativeOrder());
            IntStream.range(0, n).parallel().forEach(i -> {
                for (int k = 0; k < 50; k++) bytes.putInt(4 * i, again.getInt(4 * i) + k);
            });
            Show.digest("mapped twice", IntStream.range(0, n).map(same::get).toArray());
            try {
                IntStream.rangeClosed(0, n).parallel().forEach(i -> floats.get(i));
            } catch (IndexOutOfBoundsException thrown) {
                // On JDK 17 its message differs from one run of the plain JVM to the next.
                System.out.println("past its end " + thrown.getClass());
            }
        }
    }
}
