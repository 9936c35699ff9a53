// expect: kernels=2 deopts
import java.util.Arrays;
import java.util.stream.IntStream;

/** Rows that are read again while others are stored to, and loads behind branches that do or do not protect them. */
public class Distances {
    static double[][] points(int count, int length) {
        double[][] points = new double[count][length];
        for (int i = 0; i < count; i++) {
            for (int k = 0; k < length; k++) points[i][k] = (i + k) % 13 == 0 ? Double.NaN : Show.mix(i * 99L + k) >> 50;
        }
        return points;
    }

    static double apart(double[] p, double[] q) {
        double sum = 0;
        for (int k = 0; k < p.length; k++) {
            if (!Double.isNaN(p[k]) && !Double.isNaN(q[k])) sum += (p[k] - q[k]) * (p[k] - q[k]);
        }
        return sum;
    }

    public static void main(String[] args) {
        double[][] own = points(900, 41), others = points(41, 41), results = new double[900][41];
        // These elements store into the row that they read.
        for (int i = 500; i < 900; i += 100) results[i] = own[i];
        IntStream.range(0, 900).parallel().forEach(i -> {
            double[] row = own[i], out = results[i];
            for (int j = 0; j < others.length; j++) out[j] = apart(others[j], row);
        });
        Show.digest("pairs", (Object) results);

        // Some rows are short, and only the data keeps the index within them.
        double[][] ragged = points(3000, 41);
        for (int i = 700; i < 3000; i += 300) ragged[i] = Arrays.copyOf(ragged[i], 37);
        double[] centre = others[1];
        Arrays.fill(centre, 37, 41, Double.NaN);
        Show.digest("gaps", (Object) Arrays.stream(ragged).parallel().mapToDouble(row -> apart(centre, row)).toArray());
    }
}
