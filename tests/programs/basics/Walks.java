// expect: kernels=7
import java.util.Arrays;
import java.util.stream.IntStream;

/** Lanes that each walk along their own row or read their own fields, and loops with several counters. */
public class Walks {
    static final int N = 403;

    static final class Mixed {
        int first;
        float second;
        byte between;
        long third;
        double fourth;
        int fifth;
    }

    static float[] dots(float[] flat, int columns, int from) {
        float[] out = new float[N];
        IntStream.range(0, N).parallel().forEach(row -> {
            float dot = 0;
            for (int j = from; j < columns; j++) dot += flat[row * columns + j] * flat[j];
            out[row] = dot;
        });
        return out;
    }

    /** The counter runs up to the end of the ints, or from their start. */
    static long[] near(long[][] rows, int first, int last) {
        return Arrays.stream(rows).parallel().mapToLong(row -> {
            long sum = 0;
            for (int k = first; k <= last; k++) sum = 3 * sum + row[k - first];
            return sum;
        }).toArray();
    }

    public static void main(String[] args) {
        float[] flat = new float[N * 70];
        for (int i = 0; i < flat.length; i++) flat[i] = Show.mix(i) % 1000 / 7f;
        for (int columns : new int[] {70, 64, 40, 17, 16, 15, 9, 8, 7, 1, 0}) {
            Show.digest("dots", dots(flat, columns, 0), dots(flat, columns, 1));
        }

        long[][] square = new long[N][];
        Arrays.setAll(square, i -> IntStream.range(0, 50).mapToLong(k -> Show.mix(i * 64L + k)).toArray());
        for (int length : new int[] {41, 16, 9, 8, 3}) {
            Show.digest("near", near(square, Integer.MAX_VALUE - length, Integer.MAX_VALUE - 1),
                    near(square, Integer.MIN_VALUE, Integer.MIN_VALUE + length));
        }

        double[][] ragged = new double[N][];
        Arrays.setAll(ragged, i -> IntStream.range(0, i % 43).mapToDouble(k -> flat[i + k]).toArray());
        Show.digest("ragged", (Object) Arrays.stream(ragged).parallel().mapToDouble(row -> {
            double sum = 0;
            int k = 1;
            for (; k < row.length; k++) sum = sum * 0.5 + row[k] - row[k - 1];
            return sum + k;
        }).toArray());

        // A read may not pass the store in front of it.
        int[] sums = IntStream.range(0, N * 45).toArray();
        IntStream.range(0, N).parallel().forEach(row -> {
            for (int j = 1; j < 45; j++) sums[row * 45 + j] += 3 * sums[row * 45 + j - 1];
        });
        Show.digest("prefix", (Object) sums);

        Mixed[] all = new Mixed[N];
        for (int i = 0; i < N; i++) {
            Mixed one = all[i] = new Mixed();
            one.third = Show.mix(i);
            one.fourth = one.second = one.first = (int) one.third;
            one.fifth = one.between = (byte) i;
        }
        Show.digest("fields", (Object) Arrays.stream(all).parallel().filter(one -> one.between % 5 != 0)
                .mapToDouble(one -> one.fifth + one.first * 2 + one.second * 3 + one.between + one.third % 99 + one.fourth).toArray());
        Show.digest("triples", (Object) IntStream.range(0, N).parallel()
                .mapToDouble(i -> flat[3 * i + 2] - flat[3 * i] * flat[3 * i + 1]).toArray());

        for (int width : new int[] {69, 1, 0}) {
            float[] out = new float[N * 140];
            Show.digest("counters", IntStream.range(0, N).parallel().map(row -> {
                int from = row, back = row + 200, at = row * 140;
                for (int part = 0; part < 2; part++) {
                    int end = from + width;
                    while (from < end) out[at++] += flat[from++] * flat[back -= 1];
                }
                return from * 7 + back * 5 + at;
            }).toArray(), out);
        }
    }
}
