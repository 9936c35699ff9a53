import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.stream.IntStream;

/** b[j] = a[j] + 1, where b is a shifted by one int: as two segments, and as a buffer and a segment. */
public class OverlappingSegments {
    static final int N = 400, ROWS = 4;

    public static void main(String[] args) {
        MemorySegment[] from = new MemorySegment[ROWS], to = new MemorySegment[ROWS], over = new MemorySegment[ROWS];
        ByteBuffer[] buffers = new ByteBuffer[ROWS];
        for (int r = 0; r < ROWS; r++) {
            from[r] = Arena.ofAuto().allocate(4L * (N + 1), 4);
            to[r] = from[r].asSlice(4);
            buffers[r] = ByteBuffer.allocateDirect(4 * (N + 1)).order(ByteOrder.nativeOrder());
            over[r] = MemorySegment.ofBuffer(buffers[r]).asSlice(4);
        }
        for (int round = 0; round < 8; round++) {
            for (int r = 0; r < ROWS; r++) {
                to[r].fill((byte) 0);
                over[r].fill((byte) 0);
            }
            IntStream.range(0, ROWS).parallel().forEach(r -> {
                MemorySegment a = from[r], b = to[r];
                for (int j = 0; j < N; j++) b.setAtIndex(JAVA_INT, j, a.getAtIndex(JAVA_INT, j) + 1);
            });
            IntStream.range(0, ROWS).parallel().forEach(r -> {
                ByteBuffer a = buffers[r];
                MemorySegment b = over[r];
                for (int j = 0; j < N; j++) b.setAtIndex(JAVA_INT, j, a.getInt(4 * j) + 1);
            });
            System.out.println(Arrays.stream(to[1].toArray(JAVA_INT)).sum() + " " + Arrays.stream(over[1].toArray(JAVA_INT)).sum());
        }
    }
}
