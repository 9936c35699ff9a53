import java.lang.ref.Reference;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stage;

/** Methods of the JDK that become operations. */
class Intrinsics {
    // translate Arithmetic{}; emits 2 2 3 3 5
    static class Arithmetic extends Stage {
        public long apply(int i) {
            return Long.bitCount(Math.abs(i - 3L)) + (long) Math.sqrt(Math.pow(i, 2));
        }
    }

    // translate Routines{}; brief
    static class Routines extends Stage {
        public long apply(int i) {
            return (long) (Math.exp(i) + Math.pow(i, 3) % 7);
        }
    }

    // The greatest half is 65504, and 2049 lies midway between two.
    // translate Halves{floats: float[1.5, 2049, 2051, 65519, -3]}; brief; emits 1 2048 2052 65504 -3
    static class Halves extends Stage {
        float[] floats;

        public long apply(int i) {
            return (long) Float.float16ToFloat(Float.floatToFloat16(floats[i]));
        }
    }

    // translate Randoms{}; brief
    static class Randoms extends Stage {
        public long apply(int i) {
            return ThreadLocalRandom.current().nextLong() + (long) (10 * Math.random());
        }
    }

    // translate Fence{owner: int[]}; brief; emits 1
    static class Fence extends Stage {
        Object owner;

        public long apply(int i) {
            Reference.reachabilityFence(owner);
            return owner.getClass() == int[].class ? 1 : 0;
        }
    }

    static class ColorModel {
        int bits;

        static int abs(int x) {
            return -x;
        }
    }

    // A class of the program's means nothing to the compiler, whatever it and its methods are called.
    // translate Namesakes{model: ColorModel{bits: 8}}; brief; emits 8 7
    static class Namesakes extends Stage {
        ColorModel model;

        public long apply(int i) {
            return model.bits + ColorModel.abs(i);
        }
    }

    // translate Settings{model: java.awt.image.DirectColorModel{pixel_bits: 24}}; brief; emits 24
    static class Settings extends Stage {
        java.awt.image.ColorModel model;

        public long apply(int i) {
            return model.getPixelSize();
        }
    }
}
