//! Functions that use records, hashes, short sorts, searches, tables and a mapped file, and elements that keep totals
//! in the heap.

use fastrand::Rng;

pub const CLASSES: &str = "
    enum Suit { CLUBS, HEARTS, SPADES }
    record Pair(int left, double right) {}
    record Tagged(Pair pair, String tag, long big, boolean flag) {}
    static final int[][] ROWS = IntStream.range(0, 64).mapToObj(r -> IntStream.range(0, r % 11).map(k -> (int) Show.mix(r % 7 + k) >> 20).toArray()).toArray(int[][]::new);
    static final double[] REALS = {0.0, -0.0, Double.NaN, 1.5, -3, Double.POSITIVE_INFINITY, 7, 2};
    static final String[] TAGS = {\"one\", \"two\", null, \"only\"};
    static final Tagged[] TAGGED = IntStream.range(0, 64).mapToObj(k -> tagged(k)).toArray(Tagged[]::new);
    static final Suit[] SUITS = Suit.values();
    static final java.util.Map<Object, Integer> MAP = new java.util.HashMap<>(java.util.Map.of(Suit.CLUBS, 4, Suit.SPADES, 9, new Pair(1, 1.5), 11));
    static final java.nio.ByteBuffer MAPPED = mapped();
    static java.nio.ByteBuffer mapped() {
        try (var file = java.nio.channels.FileChannel.open(java.nio.file.Files.createTempFile(java.nio.file.Path.of(\".\"), null, null), java.nio.file.StandardOpenOption.READ, java.nio.file.StandardOpenOption.WRITE)) {
            java.nio.ByteBuffer bytes = file.map(java.nio.channels.FileChannel.MapMode.READ_WRITE, 0, 4096).order(java.nio.ByteOrder.nativeOrder());
            for (int k = 0; k < 512; k++) bytes.putLong(8 * k, Show.mix(k));
            return bytes;
        } catch (java.io.IOException failure) { throw new java.io.UncheckedIOException(failure); }
    }
    static Tagged tagged(int k) { return new Tagged(k % 5 == 0 ? null : new Pair(k & 1, REALS[k & 7]), TAGS[k & 3], (long) (k & 1) << 40, (k & 2) == 0); }
    static java.util.List<Integer> below(int n) { return IntStream.range(0, n).boxed().toList(); }
    static int slow(int v) { for (int k = 0; k < 9; k++) v = (v ^ v >>> 11) * 0x2c1b3c6d + k; return v; }
    static synchronized int cold(int v) { return v + 1; }
    static int sortedInts(int[] row, int from) { int[] own = row.clone(); java.util.Arrays.sort(own, Math.min(from, own.length), own.length); return java.util.Arrays.hashCode(own); }
    static int sortedReals(int k) { double[] own = {REALS[k & 7], REALS[k >> 3 & 7], 1, REALS[k >> 6 & 7]}; java.util.Arrays.sort(own); return java.util.Arrays.hashCode(own); }
    static int table(int k, int v) { int[][] table = {{1, k}, {3, 4}, {v, 6}}; table[(k & 63) % 3][1] += v; return table[(v & 63) % 3][k & 1]; }
    static int walk(int start, int count) { int sum = 0; for (int j = 0; j < count; j++) sum = 3 * sum + MAPPED.getInt(start + 4 * j); return sum; }
    static int divisor(int n) { for (int d = 2; d <= Math.sqrt(n); d++) if (n % d == 0) return d; return n; }
    static int longDivisor(long n) { for (long d = 3; d < 900 && d * d <= n; d += 2) if (n % d == 0) return (int) d; return (int) (n / 977); }
    static int find(int[] row, int low) { int at = 0; try { while (row[at] < low) at++; return at; } catch (ArrayIndexOutOfBoundsException end) { return -at; } }
    static int gaps(int[] row, int[] other) { int sum = 0; for (int j = 0; j < row.length; j++) if (row[j] > 2000 && j < other.length || row[j] == 1) sum += row[j] * other[j]; return sum; }
    static int nearest(int k, int count) { Tagged best = null; long least = Long.MAX_VALUE; for (int j = 0; j < count; j++) { Tagged it = TAGGED[j + k & 63]; long d = Show.mix(it.big + j * k) >> 50; if (d < least) { least = d; best = it; } } return best == null ? 0 : best.hashCode(); }
    static int added(int k, int count) { return (int) (1e9 * IntStream.range(k, k + count).mapToDouble(j -> Math.sqrt(Show.mix(j) >>> 50) / (j | 1)).sum()); }
    static int stack(int[] row) { var own = new java.util.ArrayDeque<Integer>(); for (int v : row) own.push(v); return own.isEmpty() ? 0 : own.pop(); }
";

/// An int that follows from `k`, with no effect and no exception.
pub fn function(random: &mut Rng) -> String {
    let mut number = || format!("(k * {} + {})", random.u8(1..40), random.u8(..));
    let [a, b] = [number(), number()];
    match random.u8(..24) {
        0 => format!("tagged({a}).hashCode()"),
        1 => format!("TAGGED[{a} & 63].hashCode()"),
        2 => format!("tagged({a} & 15).equals(TAGGED[{b} & 15]) ? k : 1"),
        3 => format!("MAP.getOrDefault(new Pair({a} & 1, REALS[{b} & 7]), k)"),
        4 => format!("MAP.getOrDefault(SUITS[({a} & 63) % 3], k)"),
        5 => format!("java.util.Arrays.mismatch(ROWS[{a} & 63], ROWS[{b} & 63]) + k"),
        6 => format!("sortedInts(ROWS[{a} & 63], {b} & 3)"),
        7 => format!("sortedReals({a})"),
        8 => format!("table({a}, {b})"),
        9 => format!("walk({a} & 1023, {})", random.u8(..40)),
        10 => format!("stack(ROWS[{a} & 63]) + k"),
        11 => format!("(int) (1000 * new java.util.Random({a}).nextGaussian())"),
        12 => format!("String.valueOf(TAGS[{a} & 1]).compareTo(TAGS[3]) + k"),
        13 => format!("divisor({a} & 0xfffff)"),
        14 => format!("longDivisor((long) {a} * {b} << {})", random.u8(..40)),
        15 => format!("find(ROWS[{a} & 63], {b} << 3 & 2047)"),
        16 => format!("gaps(ROWS[{a} & 63], ROWS[{b} & 63])"),
        17 => format!("nearest({a}, {b} & 127)"),
        18 => format!("added({a} & 0xffff, {b} & 127)"),
        _ => format!("{a} ^ {b} >> 3"),
    }
}

/// Each element updates places of its own in a loop, which reads others that may be the same ones.
pub fn own_totals(random: &mut Rng, number: usize) -> String {
    let width = random.u8(4..9);
    let place = |random: &mut Rng| match random.u8(..3) {
        0 => format!("mine[{}]", random.u8(..3)),
        _ => format!("all[{width} * i + {}]", random.u8(2..width)),
    };
    let term = |random: &mut Rng| match random.u8(..7) {
        0 => place(random),
        1 => format!("all[{width} * j + {}]", random.u8(..2)),
        2 => format!("all[{width} * i + j * step % {width}]"),
        3 => format!("other[{}]", random.u8(..3)),
        4 => "fixed[j * step]".into(),
        5 => "1000 / (i - 7 * j - 100)".into(),
        _ => "j".into(),
    };
    let update = |_| {
        let operator = ["+", "-", "^"][random.usize(..3)];
        let condition = ["", "", "if (j != i) "][random.usize(..3)];
        format!("{condition}{} {operator}= {} * 3 + {};\n", place(random), term(random), term(random))
    };
    let updates: String = (0..1 + number % 4).map(update).collect();
    let other = ["rows[i]", "fixed", "size > 9 ? rows[i] : fixed"][random.usize(..3)];
    format!(
        "static void pipeline{number}(int size) {{
            int n = 9 * size, step = size / 5;
            int[] all = IntStream.range(0, {width} * n).toArray(), fixed = IntStream.range(5, 4 * n).toArray();
            int[][] rows = new int[n][3];
            IntStream.range(0, n).parallel().forEach(i -> {{
                int[] mine = rows[i], other = {other};
                try {{
                    for (int j = 0; j < n; j++) {{
                        {updates}
                    }}
                }} catch (ArithmeticException thrown) {{
                    mine[0] = -mine[0];
                }}
            }});
            Show.digest(\"pipeline {number}\", all, rows);
        }}\n"
    )
}
