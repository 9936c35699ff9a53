// expect: kernels=6 cpu-only
import java.util.SplittableRandom;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;

/**
 * Usage: MathSweep [ROUNDS]. Counts where a parallel stream's Math differs from a plain loop's,
 * a million at a time. Run it with --no-loops.
 */
public class MathSweep {
    static final int N = 1_000_000;
    static final SplittableRandom RANDOM = new SplittableRandom(Runtime.version().feature());
    static final double[] XS = new double[N], YS = new double[N], RESULTS = new double[N];

    static double within(double size) {
        return RANDOM.nextDouble(-size, size);
    }

    /** Between two powers of two, evenly by exponent. */
    static double sized(int least, int most) {
        return Math.scalb(RANDOM.nextDouble(1, 2), RANDOM.nextInt(least, most));
    }

    static double signed(double x) {
        return RANDOM.nextBoolean() ? x : -x;
    }

    static double angle(int kind) {
        return switch (kind) {
            case 0 -> within(7);
            case 1 -> signed(sized(-60, 8));
            case 2 -> signed(sized(8, 41));
            default -> Math.rint(sized(0, 39)) * (Math.PI / 2) + signed(sized(-60, 0));
        };
    }

    static final double[] ODD = {0, -0.0, 1, -1, 2, 0.5, Double.NaN, Double.MIN_VALUE, Double.MAX_VALUE, 1 / 0.0, -1 / 0.0};

    /** Now and then an operand that a routine treats apart, or any bits at all. */
    static double mostly(double x) {
        int choice = RANDOM.nextInt(1000);
        return choice < ODD.length ? ODD[choice] : choice < 20 ? Double.longBitsToDouble(RANDOM.nextLong()) : x;
    }

    static double positive(int kind) {
        return switch (kind) {
            case 0 -> RANDOM.nextDouble(0, 4);
            case 1 -> sized(-1030, 1024);
            case 2 -> sized(-8, 20);
            default -> 1 + signed(sized(-53, -1));
        };
    }

    interface Draw {
        double next(int kind);
    }

    static void sweep(String name, int rounds, Draw x, DoubleUnaryOperator y, DoubleBinaryOperator function) {
        long differences = 0;
        for (int round = 0; round < rounds; round++) {
            for (int i = 0; i < N; i++) YS[i] = mostly(y.applyAsDouble(XS[i] = mostly(x.next(i / (N / 4)))));
            IntStream.range(0, N).parallel().forEach(i -> RESULTS[i] = function.applyAsDouble(XS[i], YS[i]));
            for (int i = 0; i < N; i++) {
                if (Double.compare(RESULTS[i], function.applyAsDouble(XS[i], YS[i])) != 0 && differences++ < 3) {
                    System.out.println(name + " differs at " + XS[i] + ", " + YS[i]);
                }
            }
        }
        System.out.println(name + ": " + differences + " of " + rounds + " million differ");
    }

    public static void main(String[] args) {
        int rounds = args.length > 0 ? Integer.parseInt(args[0]) : 1;
        sweep("exp", rounds, kind -> kind == 0 ? within(720) : kind == 1 ? within(2) : signed(sized(-60, 7)), x -> 0, (x, y) -> Math.exp(x));
        sweep("log", rounds, MathSweep::positive, x -> 0, (x, y) -> Math.log(x));
        sweep("log10", rounds, MathSweep::positive, x -> 0, (x, y) -> Math.log10(x));
        sweep("sin", rounds, MathSweep::angle, x -> 0, (x, y) -> Math.sin(x));
        sweep("cos", rounds, MathSweep::angle, x -> 0, (x, y) -> Math.cos(x));
        DoubleUnaryOperator power = x -> switch (RANDOM.nextInt(4)) {
            case 0 -> RANDOM.nextInt(-12, 13) / 2.0;
            case 1 -> within(1100);
            default -> within(42) / Math.log(x);
        };
        sweep("pow", rounds, MathSweep::positive, power, Math::pow);
    }
}
