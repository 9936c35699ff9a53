package example;

import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
@Fork(1)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
public class NearestBenchmark {
    private final float[] xs = new float[8192], ys = new float[xs.length];

    @Setup
    public void scatter() {
        Random random = new Random(1);
        for (int point = 0; point < xs.length; point++) {
            xs[point] = random.nextFloat();
            ys[point] = random.nextFloat();
        }
    }

    @Benchmark
    public int[] neighbours() {
        return Nearest.neighbours(xs, ys);
    }
}
