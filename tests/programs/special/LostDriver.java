// expect: kernels=0
import java.util.Arrays;
import java.util.stream.IntStream;

/** Kills the process that has the OpenCL runtime between two runs of a stream, which must go on with the right results. */
public class LostDriver {
    public static void main(String[] args) {
        int[] totals = new int[20_000];
        for (int round = 0; round < 12; round++) {
            IntStream.range(0, totals.length).parallel().forEach(i -> totals[i] += i * 7);
            if (round == 1) {
                ProcessHandle.current().children()
                        .filter(child -> child.info().command().orElse("").endsWith("sunda-opencl"))
                        .forEach(ProcessHandle::destroyForcibly);
            }
        }
        System.out.println(Arrays.hashCode(totals));
    }
}
