import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.util.stream.Stage;

/** Buffers and segments, with the guards that keep a kernel away from freed memory. */
class NativeMemory {
    // translate Buffer{buffer: java.nio.DirectByteBuffer{}}; brief;
    //     static java.nio.MappedByteBuffer.SCOPED_MEMORY_ACCESS = jdk.internal.misc.ScopedMemoryAccess{};
    //     static java.nio.Buffer.IOOBE_FORMATTER = null
    // translate Buffer{buffer: java.nio.DirectByteBuffer{}}; gpu heap;
    //     static java.nio.MappedByteBuffer.SCOPED_MEMORY_ACCESS = jdk.internal.misc.ScopedMemoryAccess{};
    //     static java.nio.Buffer.IOOBE_FORMATTER = null
    static class Buffer extends Stage {
        ByteBuffer buffer;

        public long apply(int i) {
            return buffer.get(i);
        }
    }

    // translate Segment{segment: jdk.internal.foreign.NativeMemorySegmentImpl{}}; brief;
    //     static java.nio.ByteOrder.BIG_ENDIAN = java.nio.ByteOrder{}
    // translate Segment{segment: jdk.internal.foreign.MappedMemorySegmentImpl{}}; brief;
    //     static java.nio.ByteOrder.BIG_ENDIAN = java.nio.ByteOrder{}
    static class Segment extends Stage {
        MemorySegment segment;
        ValueLayout.OfInt layout;

        public long apply(int i) {
            segment.setAtIndex(layout, i, i);
            return i;
        }
    }

    // translate Catches{segment: jdk.internal.foreign.NativeMemorySegmentImpl{}}
    static class Catches extends Segment {
        public long apply(int i) {
            try {
                return segment.get(layout, i);
            } catch (Error error) {
                return -1;
            }
        }
    }
}
