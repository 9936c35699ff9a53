// expect: kernels=4
import java.util.stream.IntStream;

/** Arithmetic on bytes, shorts and chars that just fits in 16 bits, and some that just does not. */
public class NarrowLanes {
    public static void main(String[] args) {
        int n = 70_001;
        byte[] bytes = new byte[n], sharp = new byte[n];
        short[] shorts = new short[n];
        char[] chars = new char[n];
        int[] out = new int[n];
        for (int i = 0; i < n; i++) {
            bytes[i] = (byte) Show.mix(i);
            chars[i] = (char) (shorts[i] = (short) i);
        }
        IntStream.range(1, n - 1).parallel().forEach(i -> {
            int value = 3 * (bytes[i] & 255) - (bytes[i - 1] & 255) - (bytes[i + 1] & 255);
            sharp[i] = (byte) Math.max(0, Math.min(255, value));
        });
        Show.digest("sharpened", sharp);
        IntStream.range(2, n).parallel().forEach(i -> {
            int grey = 77 * (bytes[i] & 255) + 150 * (bytes[i - 1] & 255) + 29 * (bytes[i - 2] & 255);
            out[i] = (grey >> 8) + (grey + 256 >> 8) + bytes[i] * bytes[i - 1] * 2;
        });
        Show.digest("grey", out);
        IntStream.range(0, n).parallel()
            .forEach(i -> out[i] = Math.abs(shorts[i]) ^ -shorts[i] ^ shorts[i] >>> 3 ^ shorts[i] >> 17 ^ chars[i] >> 1 ^ bytes[i] << 9);
        Show.digest("ends", out);
        IntStream.range(0, n).parallel().forEach(i -> out[i] = chars[i] < shorts[i] + 1 ? bytes[i] : Math.min(chars[i], 40_000));
        Show.digest("compared", out);
    }
}
