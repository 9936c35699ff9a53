// expect: kernels=1
import java.util.Arrays;
import java.util.stream.IntStream;

/** The program that docs/walkthrough.md follows. */
public class Scale {
    public static void main(String[] args) {
        float[] values = new float[100_000];
        Arrays.fill(values, 3);
        float factor = 1.5f + args.length;
        IntStream.range(0, values.length).parallel().forEach(i -> {
            if (values[i] > 0) values[i] *= factor;
        });
        System.out.println(values[0]);
    }
}
