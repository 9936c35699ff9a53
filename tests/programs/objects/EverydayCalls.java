// expect: kernels=22 deopts cpu-only
import java.util.*;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

/** Records, hashes, and the methods of {@code Arrays} that the JDK does not write as plain loops. */
public class EverydayCalls {
    static final int N = 1003;

    enum Colour { RED, GREEN, BLUE }

    record Cell(int x, int y) {}

    record Everything(boolean flag, byte small, char letter, short half, long big, float single, double real, String text, Cell cell) {}

    record Chain(int value, Chain next) {}

    record Holder(Object held) {}

    record Fenced(int first, Ring ring, int last) {}

    static final class Ring {
        Ring next = this;

        @Override
        public boolean equals(Object other) {
            for (Ring ring = this; ring != null; ) ring = ring.next;
            return true;
        }

        @Override
        public int hashCode() {
            return 0;
        }
    }

    static final class Counted {
        int calls;

        @Override
        public int hashCode() {
            return ++calls;
        }

        @Override
        public boolean equals(Object other) {
            return other == this;
        }
    }

    static final double[] REALS = {0.0, -0.0, Double.NaN, Double.longBitsToDouble(0x7ff8000000000123L), 1.5};
    static final String[] TEXTS = {"one", new String("one"), "two", null};

    static Everything everything(int i) {
        return new Everything(i % 2 == 0, (byte) -(i % 2), (char) (i % 2 - 1), (short) (i % 2), -1L << i % 2 * 40, (float) REALS[i % 5], REALS[i / 5 % 5],
            TEXTS[i % 4], i % 7 == 0 ? null : new Cell(i % 2, 0));
    }

    static IntStream all() {
        return IntStream.range(0, N).parallel();
    }

    static void show(String label, IntStream values) {
        Show.digest(label, values.toArray());
    }

    static void records() {
        Everything[] stored = IntStream.range(0, N).mapToObj(EverydayCalls::everything).toArray(Everything[]::new);
        Arrays.stream(TEXTS).forEach(Objects::hashCode);
        show("hash", all().map(i -> stored[i].hashCode()));
        show("new hash", all().map(i -> everything(i).hashCode()));
        show("equals", all().map(i -> stored[i].equals(stored[i * 101 % N]) ? 1 : 0));
        show("new equals", all().map(i -> everything(i % 300).equals(stored[i]) ? 1 : 0));
        Object[] others = {new Cell(1, 2), "cell", null};
        show("other classes", all().map(i -> new Cell(i % 2, 2).equals(others[i % 3]) ? 1 : 0));
        Map<Cell, Integer> byCell = new HashMap<>(Map.of(new Cell(1, 2), 5, new Cell(0, 0), 6));
        show("as a key", all().map(i -> byCell.getOrDefault(new Cell(i % 3, i % 4), -1)));
        Chain[] chains = new Chain[N];
        Arrays.setAll(chains, i -> new Chain(i, i % 9 == 0 ? null : chains[i - 1]));
        show("recursive", all().map(i -> chains[i].hashCode()));
        Holder[] holders = new Holder[N];
        Arrays.setAll(holders, i -> new Holder(i % 100 == 0 ? new Counted() : i));
        show("effect", all().map(i -> holders[i].hashCode()));
        Fenced[] fenced = new Fenced[N + 1];
        Arrays.setAll(fenced, i -> new Fenced(i, new Ring(), i));
        show("never compared", all().map(i -> fenced[i].equals(fenced[i + 1]) ? 1 : 0));
    }

    static void hashes() {
        Colour[] colours = Colour.values();
        Map<Colour, Integer> byColour = new HashMap<>(Map.of(Colour.RED, 1, Colour.GREEN, 20, Colour.BLUE, 300));
        show("enum", all().map(i -> byColour.get(colours[i % 3])));
        Object[] objects = new Object[N];
        Arrays.setAll(objects, i -> new Object());
        IntStream.range(0, N).filter(i -> i % 50 > 0).forEach(i -> objects[i].hashCode());
        int[] hashes = all().map(i -> i % 2 == 0 ? objects[i].hashCode() : System.identityHashCode(objects[i])).toArray();
        System.out.println(IntStream.range(0, N).allMatch(i -> hashes[i] == objects[i].hashCode()));
    }

    static void arrays() {
        int[][] rows = new int[N][];
        Arrays.setAll(rows, i -> IntStream.range(0, i % 14).map(k -> k == 9 ? i % 3 : (int) Show.mix(k)).toArray());
        double[][] reals = new double[N][];
        Arrays.setAll(reals, i -> new double[] {REALS[i % 2], 3 - i % 7, i % 100 == 0 ? REALS[2 + i / 100 % 2] : -0.0, REALS[i / 2 % 2]});
        show("equal ints", all().map(i -> Arrays.equals(rows[i], rows[12]) ? 1 : 0));
        show("mismatch", all().map(i -> Arrays.mismatch(rows[i], 0, rows[i].length, rows[13], 0, 13)));
        show("equal doubles", all().map(i -> Arrays.mismatch(reals[i], reals[700])));
        String[] words = new String[N];
        Arrays.setAll(words, i -> "word number " + i * 37 % 200);
        show("compare text", all().map(i -> words[i].compareTo(words[9])));
        show("sort a copy", all().map(i -> { int[] own = rows[i].clone(); Arrays.sort(own); return Arrays.hashCode(own); }));
        show("sort bytes", all().map(i -> { byte[] own = {(byte) i, -3, (byte) (i * 7), 100}; Arrays.sort(own, 1, 4); return own[1] + 1000 * own[3]; }));
        all().forEach(i -> Arrays.sort(reals[i]));
        Show.digest("sort in place", (Object) reals);
        show("long sort", all().map(i -> { long[] own = new long[i % 100 == 0 ? 90 : 5]; for (int k = 0; k < own.length; k++) own[k] = Show.mix(i + k); Arrays.sort(own); return (int) own[2]; }));
        Show.failure("bad range", () -> all().forEach(i -> Arrays.sort(new int[4], 2, i == 600 ? 1 : 3)));
        show("table", all().map(i -> { int[][] table = {{3, 5}, null, {i, 8, 1}}; int[] row = table[i % 3]; if (row != null) row[0]++; return table[0][0] + table[2][0]; }));
        Show.failure("past a table", () -> all().forEach(i -> { Object[] table = {"a", "b"}; rows[0] = table[i / 1002 * 2] == null ? null : rows[0]; }));
    }

    static void gaussians() {
        Show.digest("seeded", all().mapToDouble(i -> { Random own = new Random(i); return own.nextGaussian() + 2 * own.nextGaussian() + own.nextGaussian(); }).toArray());
        double[] drawn = IntStream.range(0, 400_000).parallel().mapToDouble(i -> ThreadLocalRandom.current().nextGaussian()).toArray();
        // Each lies more than ten standard errors from the next rounding.
        for (int power = 1; power <= 4; power++) {
            int exponent = power;
            System.out.println(Math.round(2 * Arrays.stream(drawn).map(x -> Math.pow(x, exponent)).average().getAsDouble()));
        }
        double[][] shares = {{-3, 0.00135}, {-2, 0.02275}, {-1, 0.15866}, {-0.1, 0.46017}, {0.5, 0.69146}, {1.5, 0.93319}, {3, 0.99865}};
        for (double[] share : shares) {
            double below = Arrays.stream(drawn).filter(x -> x < share[0]).count() / (double) drawn.length;
            double standardError = Math.sqrt(share[1] * (1 - share[1]) / drawn.length);
            System.out.println("below " + share[0] + " as a normal distribution has it: " + (Math.abs(below - share[1]) < 7 * standardError));
        }
    }

    public static void main(String[] args) {
        records();
        hashes();
        arrays();
        gaussians();
    }
}
