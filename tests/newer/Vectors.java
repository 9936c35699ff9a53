import java.util.stream.IntStream;
import jdk.incubator.vector.FloatVector;

/** A body that runs in lanes already. */
public class Vectors {
    public static void main(String[] args) {
        float[] values = new float[4 * 1000];
        IntStream.range(0, 1000).parallel().forEach(i -> {
            for (int round = 0; round < 3; round++) FloatVector.fromArray(FloatVector.SPECIES_128, values, 4 * i).add(i).intoArray(values, 4 * i);
        });
        System.out.println(java.util.Arrays.hashCode(values));
    }
}
