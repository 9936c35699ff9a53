//! Seeded random pipelines: all numeric types, divergent and counted loops, handlers, cold paths and aliased rows.
//!
//! An element stores only to its own rows, so the result does not depend on the order of elements.
//! `SUNDA_TEST_SEEDS=FIRST..END` runs other programs than the usual few.

use crate::harness::{JDKS, Setup, compile, pipelines};
use fastrand::Rng;
use std::ops::Range;
use std::path::Path;

const PIPELINES: usize = 25;
const TYPES: [&str; 4] = ["int", "long", "float", "double"];
/// For each type, a variable and the element's own rows. `p` and `q` may be the same row.
const VARIABLES: [[&str; 2]; 4] = [["a", "b"], ["l", "m"], ["f", "g"], ["d", "e"]];
const ROWS: [&[&str]; 4] = [&["p", "q", "bytes"], &["longs"], &["floats"], &["doubles"]];

struct Writer {
    random: Rng,
    /// The counters of the loops around.
    counters: Vec<String>,
    loops: usize,
}

impl Writer {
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
            5 => format!("({name}) shared[{}]", self.index()),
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
                self.pick(&["2", "3", "8", "k", "-4", "(b | 1)", "(i % 501)"])
            ),
            10 => format!("({name}) Math.{}({})", self.pick(&["sqrt", "floor", "sin", "abs"]), self.number(ty, next)),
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
        if self.random.u8(..5) > 0 {
            test
        } else {
            format!("({test} {} {})", self.pick(&["&&", "||"]), self.condition(0))
        }
    }

    fn store(&mut self) -> String {
        let ty = self.random.usize(..4);
        match self.pick(ROWS[ty]) {
            "bytes" => format!("bytes[{}] += {};", self.index(), self.number(ty, 2)),
            row => format!("{row}[{}] {}= {};", self.index(), self.pick(&["", "+"]), self.number(ty, 2)),
        }
    }

    fn looped(&mut self, body: impl FnOnce(&mut Self) -> String) -> String {
        self.loops += 1;
        let (counter, limit) = (
            format!("j{}", self.loops),
            self.pick(&["3", "k", "37", "p.length - 3", "i % 23", "(a & 7)", "p.length - 1"]),
        );
        let head = match self.random.u8(..8) {
            0 => format!("int {counter} = {limit}; {counter} > 0; {counter} -= 2"),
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
        match self.random.u8(..if depth == 0 { 6 } else { 14 }) {
            0..=1 => format!("{} {}= {};", self.pick(&VARIABLES[ty]), self.pick(&["", "+"]), self.number(ty, 2)),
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
            _ => self.store(),
        }
    }

    fn pipeline(&mut self, number: usize) -> String {
        let terminal = self.pick(&["sum()", "max()", "filter(v -> v % 3 != 0).count()", "mapToDouble(v -> v).sum()"]);
        format!(
            "static void pipeline{number}(int k) {{
                int n = 601;
                int[][] ps = new int[n][], qs = new int[n][];
                for (int i = 0; i < n; i++) {{ ps[i] = new int[i % 97 == 5 ? 33 : 41]; qs[i] = i % {} == 0 ? ps[i] : new int[41]; }}
                byte[][] bs = new byte[n][41]; long[][] ls = new long[n][41]; float[][] fs = new float[n][41]; double[][] ds = new double[n][41];
                double[] shared = IntStream.range(0, 41).mapToDouble(j -> Show.mix(j) % 1000 / 7.0).toArray();
                System.out.println(IntStream.range(0, n).parallel().mapToLong(i -> {{
                    int a = i * 7, b = k - i; long l = Show.mix(i), m = -i; float f = i / 3f, g = k; double d = -i * 0.1, e = 2;
                    int[] p = ps[i], q = qs[i]; byte[] bytes = bs[i]; long[] longs = ls[i]; float[] floats = fs[i]; double[] doubles = ds[i];
                    try {{ {} }} catch (RuntimeException thrown) {{ m += thrown.getMessage().hashCode(); }}
                    return a + 3L * b + l + m + Float.floatToIntBits(f + g) + Double.doubleToLongBits(d - e);
                }}).{terminal});
                Show.digest(\"pipeline {number}\", ps, qs, bs, ls, fs, ds);
            }}\n",
            self.pick(&["1", "50", "1000"]),
            self.block(3),
        )
    }
}

pub fn check(seed: u64, sunda: &[&str], env: &[(&str, &str)]) {
    let mut writer = Writer { random: Rng::with_seed(seed), counters: Vec::new(), loops: 0 };
    let methods: Vec<String> = (0..PIPELINES).map(|number| writer.pipeline(number)).collect();
    run_pipelines(&format!("Generated{seed}"), "", &methods, &mut writer.random, sunda, env);
}

/// Runs the methods `pipeline0` and so on, on one of the JDKs, and asserts that most of them ran in kernels.
pub fn run_pipelines(
    class: &str,
    members: &str,
    methods: &[String],
    random: &mut Rng,
    sunda: &[&str],
    env: &[(&str, &str)],
) {
    let calls: String =
        (0..methods.len()).map(|number| format!("pipeline{number}(5); pipeline{number}(19);\n")).collect();
    let source = Path::new(env!("CARGO_TARGET_TMPDIR")).join(class).with_extension("java");
    let text = format!(
        "import java.util.stream.*;\nclass {class} {{\n{members}{}public static void main(String[] args) {{\n{calls}}}}}\n",
        methods.concat()
    );
    std::fs::write(&source, text).unwrap();

    let jdk = *random.choice(JDKS.keys()).unwrap();
    let report = Setup { jdk, jvm: &[], sunda, env }.compare(&compile(class, &[source]), class);
    let has_run = |pipeline: &&serde_json::Value| pipeline["kernel_elements"].as_u64() > Some(0);
    assert!(pipelines(&report).iter().filter(has_run).count() > methods.len() / 2, "{class}: {report:#}");
}

pub fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(seeds) = std::env::var("SUNDA_TEST_SEEDS") else { return usual };
    let (first, end) = seeds.split_once("..").expect("a range of seeds");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn random_pipelines_give_the_jvms_results() {
    for seed in seeds(0..6) {
        let forced = ["--eager", "--force-deopt", &seed.to_string()];
        let other_lanes = ["--eager", "--lanes", ["4", "16"][seed as usize / 3 % 2]];
        check(seed, [&["--eager"][..], &forced, &other_lanes][seed as usize % 3], &[]);
    }
}
