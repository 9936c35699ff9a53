//! Pipelines of all primitive types: divergent and counted loops, handlers, cold paths, and aliased and ragged rows.
//!
//! An element stores only to its own rows, so the result does not depend on the order of elements. Only one element
//! may let an exception out, and then only its own rows are shown.

use fastrand::Rng;

pub const CLASSES: &str = "
    static final class Settings { int radius = 2, divisor = 7; }
    interface Rule { int apply(int x); }
    static final Rule[] RULES = {x -> x + 1, x -> x * x, Math::abs};
";
const TYPES: [&str; 4] = ["int", "long", "float", "double"];
/// For each type, a variable and the element's own rows. `p` and `q` may be the same row.
const VARIABLES: [[&str; 2]; 4] = [["a", "b"], ["l", "m"], ["f", "g"], ["d", "e"]];
const ROWS: [&[&str]; 4] = [&["p", "q", "p", "q", "bytes", "shorts", "chars"], &["longs"], &["floats"], &["doubles"]];

struct Writer<'a> {
    random: &'a mut Rng,
    /// The counters of the loops around.
    counters: Vec<String>,
    loops: usize,
}

impl Writer<'_> {
    fn pick<'a>(&mut self, words: &[&'a str]) -> &'a str {
        words[self.random.usize(..words.len())]
    }

    fn counter(&mut self) -> String {
        let back = self.random.usize(..4) / 3;
        self.counters.iter().rev().nth(back).map_or("(i & 15)".into(), String::clone)
    }

    fn index(&mut self) -> String {
        match self.random.u8(..16) {
            0 => format!("{} & 31", self.number(0, 1)),
            1 => format!("{} + {}", self.counter(), self.random.u8(..4)),
            2 => format!("Math.min(Math.max({} - 2, 0), 35)", self.counter()),
            3 => self.random.u8(..30).to_string(),
            4 => format!("{} / 2", self.counter()),
            5 => format!("{} % 13 * 3 + {}", self.counter(), self.random.u8(..3)),
            6 if self.counters.len() > 1 => self.counters[0].clone(),
            _ => self.counter(),
        }
    }

    fn number(&mut self, ty: usize, depth: u32) -> String {
        let (name, next) = (TYPES[ty], depth.saturating_sub(1));
        match self.random.u8(..if depth == 0 { 6 } else { 16 }) {
            0 | 1 => self.pick(&VARIABLES[ty]).into(),
            2 => format!(
                "({name}) {}",
                self.pick(&["0", "1", "2", "3", "7", "(-1)", "64", "1000", "1e10", "0.3", "i", "k"])
            ),
            3 => format!("({name}) {}", self.counter()),
            4 => format!("{}[{}]", self.pick(ROWS[ty]), self.index()),
            5 => format!(
                "({name}) {}{}]",
                self.pick(&["shared[", "shared[", "flat[i * 41 + ", "flat[3 * i + "]),
                self.index()
            ),
            15 => match self.random.u8(..3) {
                0 => format!("({name}) RULES[i % 3].apply({})", self.number(0, next)),
                _ => format!("({name}) ({}) ({})", self.pick(&["byte", "short", "char"]), self.number(ty, next)),
            },
            6 | 7 => {
                let from = self.random.usize(..4);
                format!("({name}) ({})", self.number(from, next))
            }
            8 => format!("({} ? {} : {})", self.condition(next), self.number(ty, next), self.number(ty, next)),
            9 => format!("Math.{}({}, {})", self.pick(&["min", "max"]), self.number(ty, next), self.number(ty, next)),
            10 if ty < 2 => format!(
                "({} {} {})",
                self.number(ty, next),
                self.pick(&["/", "%"]),
                self.pick(&["2", "3", "8", "k", "-4", "settings.divisor", "(b | 1)", "(i % 501)"])
            ),
            10 => format!(
                "({name}) Math.{}({})",
                self.pick(&["sqrt", "floor", "sin", "abs", "exp", "log"]),
                self.number(ty, next)
            ),
            11 if ty < 2 => format!(
                "({} {} {})",
                self.number(ty, next),
                self.pick(&["<<", ">>", ">>>", "&", "|", "^"]),
                self.number(ty, next)
            ),
            _ => format!("({} {} {})", self.number(ty, next), self.pick(&["+", "-", "*"]), self.number(ty, next)),
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        let ty = self.random.usize(..4);
        let test = format!(
            "{} {} {}",
            self.number(ty, depth),
            self.pick(&["<", "<=", ">", ">=", "==", "!="]),
            self.number(ty, depth)
        );
        match self.random.u8(..10) {
            0 | 1 => format!("({test} {} {})", self.pick(&["&&", "||"]), self.condition(0)),
            2 => format!("flags[{}]", self.index()),
            _ => test,
        }
    }

    fn store(&mut self) -> String {
        let ty = self.random.usize(..4);
        match self.pick(ROWS[ty]) {
            "bytes" if self.random.bool() => format!("flags[{}] ^= {};", self.index(), self.condition(0)),
            row @ ("bytes" | "shorts" | "chars") => format!("{row}[{}] += {};", self.index(), self.number(ty, 2)),
            row => format!("{row}[{}] {}= {};", self.index(), self.pick(&["", "+"]), self.number(ty, 2)),
        }
    }

    /// Code whose rounds of the innermost loop may well be independent, so that lanes run along it and part at branches.
    fn in_step(&mut self, depth: u32) -> String {
        let (counter, ty) = (self.counters[self.counters.len() - 1].clone(), self.random.usize(..4));
        let value = match self.random.u8(..7) {
            0..=2 => format!("1000 / ((i & 31) - {counter})"),
            3 => format!("{}[{counter} + {}]", self.pick(ROWS[ty]), self.random.u8(..3)),
            4 => self.number(ty, 1),
            _ => counter.clone(),
        };
        match self.random.u8(if depth == 0 { 5..17 } else { 0..6 }) {
            0..=3 => {
                let parting = format!("flat[3 * i + {counter}] > 0");
                let test = self.condition(0);
                let test = self.pick(&[&parting, &parting, &test, "i % 3 == 0"]);
                format!("if ({test}) {{ {} }} else {{ {} }}", self.in_step(depth - 1), self.in_step(depth - 1))
            }
            4 => format!("{} {}", self.in_step(depth - 1), self.in_step(depth - 1)),
            5 => format!("{} += {value};", self.pick(&VARIABLES[ty])),
            6 => format!("if (i + {counter} == 311) {}[{counter}] += Long.toString(i).hashCode();", ROWS[ty][0]),
            _ => format!("{}[{counter}] += {value};", self.pick(ROWS[ty])),
        }
    }

    fn looped(&mut self, body: impl FnOnce(&mut Self) -> String) -> String {
        self.loops += 1;
        let (counter, limit) = (
            format!("j{}", self.loops),
            self.pick(&["3", "k", "settings.radius", "37", "p.length - 3", "i % 23", "(a & 7)", "p.length - 1"]),
        );
        let head = match self.random.u8(..8) {
            0 => format!("int {counter} = {limit}; {counter} > 0; {counter} -= 2"),
            1 => format!("int {counter} = 0; {counter} <= {limit}; {counter}++, b += {}", self.pick(&["1", "k"])),
            start => format!("int {counter} = {}; {counter} < {limit}; {counter}++", start / 6),
        };
        self.counters.push(counter);
        let body = body(self);
        self.counters.pop();
        format!("for ({head}) {{ {body} }}")
    }

    fn block(&mut self, depth: u32) -> String {
        (0..self.random.u8(1..4)).map(|_| self.statement(depth)).collect::<Vec<_>>().join("\n")
    }

    fn statement(&mut self, depth: u32) -> String {
        let (ty, may_loop) = (self.random.usize(..4), self.counters.len() < 2);
        match self.random.u8(..if depth == 0 { 6 } else { 18 }) {
            0..=1 => {
                format!("{} {}= {};", self.pick(&VARIABLES[ty]), self.pick(&["", "+", "+", "-"]), self.number(ty, 2))
            }
            2 if !self.counters.is_empty() => {
                format!("if ({}) {};", self.condition(0), self.pick(&["break", "continue"]))
            }
            3 => format!("if ((i + {}) % 311 == 0) l += Long.toString(m + b).hashCode();", self.counter()),
            6..=7 => format!(
                "if ({}) {{ {} }} else {{ {} }}",
                self.condition(1),
                self.block(depth - 1),
                self.block(depth - 1)
            ),
            8..=9 if may_loop => self.looped(|writer| writer.block(depth - 1)),
            // These may run in lanes along the loop.
            10..=12 if may_loop => self.looped(|writer| {
                let (sum, term) = (format!("s{}", writer.loops), writer.random.usize(..4));
                let inner = writer.looped(|writer| format!("{sum} += {};", writer.number(term, 2)));
                format!(
                    "{} {sum} = 0; {inner} {}[{}] = {sum}; {}",
                    TYPES[term],
                    ROWS[term][0],
                    writer.index(),
                    writer.store()
                )
            }),
            13 => format!("try {{ {} }} catch (RuntimeException thrown) {{ b ^= 5; }}", self.block(depth - 1)),
            14 => format!("if (i % 67 == 3) {{ {} l += Long.toString(m).hashCode(); }}", self.block(depth - 1)),
            nth @ 15..=17 if may_loop => self.looped(|writer| writer.in_step(if nth == 15 { 2 } else { 1 })),
            _ => self.store(),
        }
    }
}

pub fn pipeline(random: &mut Rng, number: usize) -> String {
    if random.u8(..8) == 0 {
        return super::products::pipeline(random, number);
    }
    let mut writer = Writer { random, counters: Vec::new(), loops: 0 };
    let terminal = writer.pick(&["sum()", "max()", "filter(v -> v % 3 != 0).count()", "mapToDouble(v -> v).sum()"]);
    let (elements, aliased) = (writer.pick(&["601", "601", "601", "7"]), writer.pick(&["1", "50", "1000"]));
    let (thrower, depth) = (writer.pick(&["-1", "-1", "5"]), writer.random.u32(1..4));
    format!(
        "static void pipeline{number}(int k) {{
            int n = {elements};
            int[][] ps = new int[n][], qs = new int[n][];
            for (int i = 0; i < n; i++) {{ ps[i] = new int[i % 97 == 5 ? 33 : 41]; qs[i] = i % {aliased} == 0 ? ps[i] : new int[41]; }}
            byte[][] bs = new byte[n][41]; short[][] ss = new short[n][41]; char[][] cs = new char[n][41]; boolean[][] zs = new boolean[n][41];
            long[][] ls = new long[n][41]; float[][] fs = new float[n][41]; double[][] ds = new double[n][41];
            double[] shared = new double[41]; float[] flat = new float[41 * n]; Settings settings = new Settings();
            for (int j = 0; j < flat.length; j++) flat[j] = (float) (shared[j % 41] = Show.mix(j) % 1000 / 7.0);
            boolean[] isWhole = new boolean[1];
            Show.failure(\"pipeline {number}\", () -> {{
                System.out.println(IntStream.range(0, n).parallel().mapToLong(i -> {{
                    int a = i * 7, b = k - i; long l = Show.mix(i), m = -i; float f = i / 3f, g = k; double d = -i * 0.1, e = 2;
                    int[] p = ps[i], q = qs[i]; byte[] bytes = bs[i]; short[] shorts = ss[i]; char[] chars = cs[i]; boolean[] flags = zs[i];
                    long[] longs = ls[i]; float[] floats = fs[i]; double[] doubles = ds[i];
                    try {{ {} }} catch (RuntimeException thrown) {{ if (i == {thrower}) throw thrown; m += thrown.getMessage().hashCode(); }}
                    return a + 3L * b + l + m + Float.floatToIntBits(f + g) + Double.doubleToLongBits(d - e);
                }}).{terminal});
                isWhole[0] = true;
            }});
            for (Object[] rows : new Object[][] {{ps, qs, bs, ss, cs, zs, ls, fs, ds}}) Show.digest(\"rows\", isWhole[0] ? rows : rows[5]);
        }}\n",
        writer.block(depth),
    )
}
