// expect: what the comments at its loops say
import java.io.ObjectStreamClass;
import java.io.Serializable;
import java.util.Arrays;

/** A class whose loops have hooks looks the same to reflection and to serialization, and its lines keep their numbers. */
public class SameClass implements Serializable {
    static final double[] TABLE = new double[500];
    final double[] values = new double[500];

    static {
        for (int i = 0; i < TABLE.length; i++) TABLE[i] = Math.sqrt(i) / 3;
    }

    SameClass(double scale) {
        for (int i = 0; i < values.length; i++) { // in a kernel
            values[i] = Math.sqrt(TABLE[i] * scale) / (i + 1);
        }
        System.out.println(Arrays.toString(new Throwable().getStackTrace()));
    }

    double afterItsLoop(double[] missing) {
        double[] copy = values.clone();
        for (int i = 0; i < copy.length; i++) copy[i] /= Math.sqrt(i + 2); // in a kernel
        return copy[7] + missing[0];
    }

    public static void main(String[] args) {
        SameClass made = new SameClass(1.5);
        Show.digest("made", made.values);
        Show.failure("the message names the local", () -> made.afterItsLoop(null));
        System.out.println(ObjectStreamClass.lookup(SameClass.class).getSerialVersionUID());
        for (Object[] members : new Object[][] {SameClass.class.getDeclaredFields(), SameClass.class.getDeclaredMethods()}) {
            System.out.println(Arrays.stream(members).map(Object::toString).sorted().toList());
        }
    }
}
