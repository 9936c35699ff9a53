import java.util.HexFormat;
import sun.jvm.hotspot.utilities.Unsigned5;

/** Decodes the hexadecimal bytes of its argument with the JDK's own reader, as unsigned and as signed numbers. */
public class ReadUnsigned5 {
    public static void main(String[] args) {
        byte[] bytes = HexFormat.of().parseHex(args[0]);
        for (int[] at = {0}; at[0] < bytes.length; ) {
            long value = Unsigned5.readUint(bytes, at[0], (array, k) -> (short) (array[k] & 0xFF), (array, k) -> at[0] = k);
            System.out.println((value & 0xFFFFFFFFL) + " " + Unsigned5.decodeSign((int) value));
        }
    }
}
