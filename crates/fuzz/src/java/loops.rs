//! Nests of plain loops, with dependences at every distance, arrays that may be one, ragged rows, early exits and
//! exceptions. Each prints its locals and all the heap that it can reach.

use super::rows;
use fastrand::Rng;

/// Each round has other arrays that are one, and in later rounds some rows are short or null.
pub const CLASSES: &str = r#"
static final class Cell { int count; double weight; Cell(int seed) { count = seed % 7; weight = seed * 0.37; } }
static final class Data {
    final int[][] ints = new int[3][], grid = new int[130][];
    final double[][] doubles = new double[3][], rows = new double[130][], table = new double[130][];
    final long[] longs = new long[700];
    final float[] floats = new float[700];
    final byte[] bytes = new byte[700];
    final int[] order = new int[700];
    final Cell[] cells = new Cell[130];
    final java.util.ArrayList<Cell> list = new java.util.ArrayList<>();
    final java.util.ArrayList<Integer> found = new java.util.ArrayList<>();
    final java.util.concurrent.atomic.AtomicBoolean stop = new java.util.concurrent.atomic.AtomicBoolean();
    volatile boolean cancelled;
    final boolean isTidy;
    int hits, step, wide;
    long total;
    double mass;
    Data(int round, int seed) {
        java.util.SplittableRandom random = new java.util.SplittableRandom(seed * 31 + round);
        step = 1 + (seed + round) % 3;
        isTidy = round <= 5;
        wide = round > 7 ? 4500 : 2100 + seed % 900;
        for (int k = 0; k < 3; k++) {
            boolean isAlias = k > 0 && round > 5 && random.nextInt(3) == 0;
            ints[k] = isAlias ? ints[k - 1] : random.ints(700, -50, 1000).toArray();
            doubles[k] = isAlias ? doubles[k - 1] : random.doubles(700, -4, 9).toArray();
        }
        for (int k = 0; k < 700; k++) {
            longs[k] = random.nextLong(); floats[k] = (float) random.nextDouble(); bytes[k] = (byte) random.nextInt();
            order[k] = random.nextInt(700);
        }
        for (int k = 0; k < 130; k++) {
            int odd = round > 5 && seed % 3 == 0 ? random.nextInt(90) : 9, length = odd == 0 ? random.nextInt(130) : 130;
            grid[k] = odd == 1 ? null : odd == 2 && k > 0 ? grid[k - 1] : random.ints(length, 0, 99).toArray();
            rows[k] = odd == 3 ? null : odd == 4 ? doubles[0] : random.doubles(length).toArray();
            cells[k] = odd == 5 ? null : odd == 6 && k > 0 ? cells[k - 1] : new Cell(random.nextInt(1000));
            list.add(cells[k]);
            table[k] = odd == 7 ? rows[random.nextInt(k + 1)] : new double[130];
        }
    }
    void show(String label, Object locals) {
        Object[] contents = java.util.Arrays.stream(cells).map(c -> c == null ? "" : c.count + " " + c.weight).toArray();
        Show.digest(label, ints, grid, doubles, rows, table, longs, floats, bytes, contents, found, hits, total, mass, counter);
        System.out.println(locals);
    }
}
static int counter;
static double dot(double[] x, double[] y, int from, int count) {
    double sum = 0;
    for (int k = 0; k < count; k++) sum += x[from + k] * y[k];
    return sum;
}
static double[] column(double[][] rows, int index, int count) {
    double[] column = new double[count];
    for (int k = 0; k < count; k++) column[k] = rows[k][index];
    return column;
}
static int steps(int seed) {
    int count = 0;
    for (int x = seed & 1023; x > 1 && count < 40; count++) x = (x & 1) == 0 ? x >> 1 : 3 * x + 1;
    return count;
}
static void scale(int[] row, int count, int by) { for (int k = 0; k < count; k++) row[k] = row[k] * by + k; }
static String where(Throwable thrown) {
    StackTraceElement[] frames = thrown.getStackTrace();
    return thrown + " " + java.util.Arrays.toString(java.util.Arrays.copyOf(frames, Math.min(frames.length, 9)));
}
"#;

const LOCALS: &str = "s + \" \" + t + \" \" + f + \" \" + g + \" \" + least + \" \" + at + \" \" + (a == d.ints[0]) + (x == d.doubles[0])";

struct Writer<'a> {
    random: &'a mut Rng,
    /// Ints from 0 to 129 that the loops around the code count, outermost first.
    counters: Vec<String>,
    /// The cells that those go through.
    cells: Vec<String>,
    labels: Vec<String>,
    /// In a lambda no local may change, and there is no way out.
    is_in_lambda: bool,
    /// Of 100: how often something is written that is likely to keep the lanes out.
    mischief: u32,
    names: u32,
}

pub fn nest(random: &mut Rng, number: usize) -> String {
    let mischief = [0, 4, 10, 30][random.usize(..4)];
    let (counters, cells, labels) = Default::default();
    let mut writer = Writer { random, counters, cells, labels, is_in_lambda: false, mischief, names: 0 };
    let mut body = if writer.chance(15) { writer.stream() } else { writer.a_loop() };
    body = match writer.random.u32(..8) {
        0 | 1 => format!("try {{\n{body}}} catch (RuntimeException e) {{ System.out.println(where(e)); }}\n"),
        2 => format!("try {{\n{body}}} finally {{ System.out.println({LOCALS}); }}\n"),
        3 => format!("synchronized (d) {{\n{body}}}\n"),
        _ => body,
    };
    // A method that is nearly too large to inline gets no hook for a short loop. Most are made larger than that.
    if writer.chance(90) {
        body = format!("if (n < 0) return new int[] {{{}}};\n{body}", "n, ".repeat(40));
    }
    format!(
        "static Object nest{number}(Data d, int n) {{\n\
         int[] a = d.ints[0], b = d.ints[1], c = d.ints[2]; double[] x = d.doubles[0], y = d.doubles[1], z = d.doubles[2];\n\
         int s = 1, at = -1; long t = 2; double f = 0.5, least = 1e9; float g = 0;\n\
         {body}return {LOCALS};\n}}\n\
         static void pipeline{number}(int round) {{\n\
         Data d = new Data(round, {number}); Object locals;\n\
         try {{ locals = nest{number}(d, round > 5 ? 67 + {number} % 50 : 100); }} catch (RuntimeException e) {{ locals = where(e); }}\n\
         d.show(\"{number}\", locals);\n}}\n"
    )
}

impl Writer<'_> {
    fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    fn is_mischief(&mut self) -> bool {
        self.chance(self.mischief)
    }

    fn pick<'t>(&mut self, choices: &[&'t str]) -> &'t str {
        choices[self.random.usize(..choices.len())]
    }

    fn name(&mut self, start: &str) -> String {
        self.names += 1;
        format!("{start}{}", self.names)
    }

    /// Mostly the innermost.
    fn counter(&mut self) -> String {
        let nth = if self.chance(75) { self.counters.len() - 1 } else { self.random.usize(..self.counters.len()) };
        self.counters[nth].clone()
    }

    /// A single loop mostly walks along a row, and not down the diagonal.
    fn row(&mut self) -> String {
        if self.counters.len() == 1 && self.chance(80) { "n".into() } else { self.counters[0].clone() }
    }

    fn a_loop(&mut self) -> String {
        let [i, k, label] = ["i", "k", "loop"].map(|start| self.name(start));
        let limit = match self.counters.last().cloned() {
            Some(outer) if self.chance(20) => outer,
            Some(_) if self.chance(25) => self.pick(&["3", "8", "21"]).into(),
            _ => self.pick(&["n", "n", "n - 1", "97", "d.cells.length - 30"]).into(),
        };
        let mut cell = None;
        let mut end = "}".to_owned();
        let start = match self.random.u32(..20) {
            0 => format!("{label}: for (int {i} = {limit}; {i} > 0; {i}--) {{"),
            1 => format!("{label}: for (int {i} = {limit} - 1; {i} >= 0; {i} -= 2) {{"),
            2 => format!("{label}: for (int {i} = 1; {i} <= {limit}; {i} += 3) {{"),
            3 => format!("{label}: for (int {i} = 0; {i} < {limit}; {i} += d.step) {{"),
            4 => format!("{label}: for (long {k} = 0; {k} < {limit}; {k}++) {{ int {i} = (int) {k};"),
            5 => {
                let top = self.pick(&["Long.MAX_VALUE", "5_000_000_000L", "Integer.MAX_VALUE"]);
                format!(
                    "{label}: for (long {k} = {top} - ({limit}); {k} < {top}; {k}++) {{ int {i} = (int) ({top} - {k});"
                )
            }
            6 => format!("{label}: for (int {i} = 0; {i} + 5 <= {limit}; {i}++) {{"),
            7 => format!("{label}: for (int {i} = 0; {i} != {limit}; {i}++) {{"),
            8 => format!("int {k} = 0; {label}: while ({k} < {limit}) {{ int {i} = {k}++;"),
            9 => {
                end = format!("}} while (++{i} < {limit});");
                format!("int {i} = 0; {label}: do {{")
            }
            10 | 11 => {
                let source = self.pick(&["d.cells", "d.list"]);
                let name = cell.insert(self.name("cell"));
                format!("int {k} = 0; {label}: for (Cell {name} : {source}) {{ int {i} = {k}++;")
            }
            12 => {
                let top = "Integer.MAX_VALUE";
                format!("{label}: for (int {k} = {top} - ({limit}); {k} < {top}; {k}++) {{ int {i} = {top} - {k};")
            }
            _ => format!("{label}: for (int {i} = 0; {i} < {limit}; {i}++) {{"),
        };
        let cells = self.cells.len();
        self.counters.push(i);
        self.labels.push(label);
        self.cells.extend(cell);
        let body = self.statements();
        self.counters.pop();
        self.labels.pop();
        self.cells.truncate(cells);
        format!("{{ {start}\n{body}{end} }}\n")
    }

    /// A sequential stream, or `Arrays.setAll`.
    fn stream(&mut self) -> String {
        self.is_in_lambda = true;
        self.counters.push("i".into());
        let range = "IntStream.range(0, n)";
        match self.random.u32(..10) {
            0 => format!("java.util.Arrays.setAll(x, j -> {{ int i = j % 130; return {}; }});\n", self.double(2)),
            1 => format!("s = {range}.map(i -> {}).sum();\n", self.int(2)),
            2 => format!("f = {range}.mapToDouble(i -> {}).sum();\n", self.double(2)),
            3 => format!("t = {range}.filter(i -> {}).count();\n", self.condition()),
            4 => format!("s = java.util.Arrays.hashCode({range}.map(i -> {}).toArray());\n", self.int(2)),
            5 => format!(
                "s = java.util.Arrays.stream(a).map(v -> {{ int i = v & 127; return {}; }}).max().orElse(0);\n",
                self.int(2)
            ),
            6 => format!(
                "t = d.list.stream().mapToLong(v -> {{ int i = v.count & 127; return {}; }}).sum();\n",
                self.int(2)
            ),
            // Each element has a row of its own, and none throws, in the rounds in which it is parallel.
            7 => {
                self.mischief = 0;
                let row = if self.chance(50) { self.product("d.table[I][J]") } else { self.over_row() };
                format!("(d.isTidy ? {range}.parallel() : {range}).forEach(i -> {{\n{row}\n}});\n")
            }
            _ => format!("{range}.forEach(i -> {{\n{}}});\n", self.statements()),
        }
    }

    fn statements(&mut self) -> String {
        let count = [1, 1, 2, 3][self.random.usize(..4)];
        (0..count).map(|_| self.statement() + "\n").collect()
    }

    fn statement(&mut self) -> String {
        if self.is_mischief() {
            return self.disturbance();
        }
        let i = self.counter();
        let has_locals = !self.is_in_lambda;
        match self.random.u32(..32) {
            0..=4 if self.counters.len() < 3 && self.names < 9 => self.a_loop(),
            5 if has_locals => format!("s {} {};", self.pick(&["+=", "^=", "|="]), self.int(2)),
            6 if has_locals => format!("if ({}) t += {};", self.condition(), self.int(1)),
            7 if has_locals => format!("{} += {};", self.pick(&["f", "g"]), self.double(2)),
            8 if has_locals => {
                format!("{{ double v = {}; if (v < least) {{ least = v; at = {i}; }} }}", self.double(2))
            }
            9 => format!("{} += {};", self.pick(&["d.hits", "d.total", "counter", "d.longs[3]"]), self.int(2)),
            10 => format!("{} += {};", self.pick(&["d.mass", "z[0]"]), self.double(2)),
            11 => format!("if ({}) {{ {} }} else {{ {} }}", self.condition(), self.store(), self.store()),
            12 => {
                let [sum, k] = ["sum", "k"].map(|start| self.name(start));
                self.counters.push(k.clone());
                let term = self.double(2);
                self.counters.pop();
                format!("double {sum} = 0; for (int {k} = 0; {k} < n; {k}++) {sum} += {term};\nx[{i} + 70] = {sum};")
            }
            13 => format!("scale(d.grid[{i}], n, {});", self.int(1)),
            14 if !self.labels.is_empty() => format!("if ({}) continue;", self.condition()),
            15 | 16 if self.counters.len() < 3 => self.with_own_array(),
            18 | 19 if self.counters.len() == 1 || (self.counters.len() == 2 && self.chance(8)) => {
                let place = match self.is_mischief() {
                    true => {
                        self.pick(&["d.rows[I][J]", "d.rows[J][I]", "y[I + J]", "x[J]", "z[I * 4 + J]", "x[J * 5 + I]"])
                    }
                    false => self.pick(&[
                        "d.table[I][J]",
                        "d.table[I][J]",
                        "d.table[J][I]",
                        "d.longs[I + J]",
                        "x[I * 4 + J]",
                    ]),
                };
                if self.chance(30) { self.step_of_product(place) } else { self.product(place) }
            }
            20..=22 if self.counters.len() == 1 => self.over_row(),
            17 if self.counters.len() < 3 => {
                let row = self.pick(&["d.table", "d.table", "d.rows"]);
                let other = self.pick(&["n", "3"]);
                format!("{row}[{i}][{other}] = d.table[{other}][{i}] = dot(d.rows[{i}], y, 0, n) + {};", self.double(1))
            }
            _ => self.store(),
        }
    }

    fn over_row(&mut self) -> String {
        let write = if self.chance(65) { rows::filter } else { rows::running_indexes };
        let is_mischief = self.is_mischief();
        self.names += 1;
        write(self.random, &self.counters[0], self.names, is_mischief)
    }

    /// Sums over a row and a column, for each column. Capital letters stand for the parts, as `I` and `J` do in the place.
    fn product(&mut self, place: &str) -> String {
        let i = self.counters[self.counters.len() - 1].clone();
        let [j, k, sum] = ["j", "k", "sum"].map(|start| self.name(start));
        let [left, right, step] = self.parts_of_product();
        let ty = self.pick(&["double", "double", "float"]);
        let sums = match self.random.u32(..4) {
            0 => format!("for (int K = 0; K < N; K++) {}", step.replace('S', "P").replace("P = ", "P += ")),
            1 => format!("P = 1; for (int K = 0; K < N; K++) {}", step.replace('S', "P").replace("P = ", "P -= ")),
            _ => format!("{ty} S = 0; for (int K = 0; K < N; K++) {} P += S;", step.replace("S = ", "S += ")),
        };
        let afterwards = if self.is_mischief() { self.disturbance() } else { String::new() };
        let columns = self.pick(&["n", "n", "37", "d.rows[I].length - 30"]);
        let steps = self.pick(&["n", "n", "41", "d.rows[I].length", "d.step"]);
        let over_columns = format!("for (int J = {}; J < {columns}; J++)", self.pick(&["0", "0", "2"]));
        let text = if self.chance(60) {
            format!("{over_columns} {{ {sums}")
        } else {
            let first = self.pick(&["", "P = 0;", "P *= 1.5;", "P = c[J];", "x[J] = 1;"]);
            let update = step.replace("S = ", "S += ").replace('S', "P");
            format!("{over_columns} {{ {first} }} for (int K = 0; K < N; K++) {{ {over_columns} {update}")
        };
        let parts =
            [('P', place), ('L', left), ('R', right), ('N', steps), ('S', &sum), ('I', &i), ('J', &j), ('K', &k)];
        parts.into_iter().fold(text, |text, (letter, part)| text.replace(letter, part)) + &afterwards + " }"
    }

    /// One step for all rows and columns, so that the loop around is the one over steps.
    fn step_of_product(&mut self, place: &str) -> String {
        let k = self.counters[self.counters.len() - 1].clone();
        let [i, j] = ["i", "j"].map(|start| self.name(start));
        let [left, right, step] = self.parts_of_product();
        let (place, rows, columns) = match self.chance(25) {
            true => (self.pick(&["x[I * 26 + J]", "x[J * 26 + I]", "x[J * 20 + I]"]), "23", self.pick(&["25", "27"])),
            false => (place, self.pick(&["n", "37"]), self.pick(&["n", "n", "41", "d.rows[I].length"])),
        };
        let afterwards = if self.is_mischief() { self.disturbance() } else { String::new() };
        let update = step.replace("S = ", "S += ").replace('S', "P");
        let first = self.pick(&["0", "0", "2"]);
        let text = format!("for (int I = {first}; I < {rows}; I++) for (int J = 0; J < {columns}; J++) {update}");
        let parts = [('P', place), ('L', left), ('R', right), ('I', &i), ('J', &j), ('K', &k)];
        parts.into_iter().fold(text, |text, (letter, part)| text.replace(letter, part)) + &afterwards
    }

    /// What a row and a column give to a step, and the step itself.
    fn parts_of_product(&mut self) -> [&'static str; 3] {
        let left =
            self.pick(&["d.rows[I][K]", "d.rows[K][I]", "y[I * 4 + K]", "d.grid[I][K]", "d.cells[I].weight * z[K]"]);
        let right = self.pick(&["d.rows[K][J]", "d.rows[J][K]", "z[K * 4 + J]", "d.grid[K][J]", "d.floats[J + K]"]);
        let step =
            self.pick(&["S += L * R;", "S += (L - R) * (L - R);", "S = Math.max(S, L + R);", "S = S / 2 + L * R;"]);
        [left, right, step]
    }

    /// An array that one iteration makes, fills and reads. With mischief it may outlive that.
    fn with_own_array(&mut self) -> String {
        let i = self.counter();
        let [own, k, sum] = ["own", "k", "sum"].map(|start| self.name(start));
        let long = if self.counters.len() == 1 { "d.wide" } else { "n" };
        let length = self.pick(&["3", "n", "n", long, "d.step", "(I & 7) + 1"]).replace('I', &i);
        let count = format!("Math.min({own}.length, n)");
        let is_of_ints = self.chance(30);
        self.counters.push(k.clone());
        let (ty, term) = if is_of_ints { ("int", self.int(1)) } else { ("double", self.double(1)) };
        self.counters.pop();
        let place = self.pick(&["K", "K", "(K * I) % O.length"]).replace('K', &k).replace('I', &i).replace('O', &own);
        let making = match self.chance(25) && !is_of_ints {
            true => format!("double[] {own} = column(d.rows, {i}, n);"),
            false => format!(
                "{ty}[] {own} = new {ty}[{length}];\nfor (int {k} = 0; {k} < {count}; {k}++) {own}[{place}] += {term} + {i};"
            ),
        };
        let afterwards = match self.random.u32(..4) {
            _ if !self.is_mischief() => String::new(),
            0 if !self.is_in_lambda => format!("{} = {own};", if is_of_ints { "c" } else { "z" }),
            1 => format!("{} d.total += {own}[0];", self.disturbance()),
            _ => format!("d.mass += {own}[{}];", self.pick(&["0", "2", "d.hits & 3"])),
        };
        format!(
            "{{ {making}\ndouble {sum} = 0;\n\
             for (int {k} = 0; {k} < {count}; {k}++) {sum} += ({own}[{k}] - {sum}) / ({k} + 1);\n\
             x[{i} + 70] = {sum}; {afterwards} }}"
        )
    }

    fn store(&mut self) -> String {
        let index = self.index();
        let assigns = self.pick(&["=", "=", "+="]);
        let [outer, inner] = [self.row(), self.counter()];
        match self.random.u32(..10) {
            0 | 1 => format!("a[{index}] {assigns} {};", self.int(2)),
            2 | 3 => format!("x[{index}] {assigns} {};", self.double(2)),
            4 => format!("d.longs[{index}] {assigns} (long) {} << 20;", self.int(1)),
            5 => format!("d.floats[{index}] {assigns} (float) {};", self.double(1)),
            6 => format!("d.bytes[{index}] {assigns} (byte) {};", self.int(1)),
            7 if !self.cells.is_empty() => format!("{}.weight {assigns} {};", self.cells[0].clone(), self.double(1)),
            8 => format!("d.grid[{outer}][{inner}] {assigns} {};", self.int(2)),
            _ => format!("d.rows[{outer}][{inner}] {assigns} {};", self.double(2)),
        }
    }

    /// A way out, or something that only Java can do.
    fn disturbance(&mut self) -> String {
        let i = self.counter();
        let rarely = match self.random.u32(..3) {
            0 => format!("{i} == {}", self.random.u32(..100)),
            _ => format!("{} % 53 == 7", self.int(1)),
        };
        let label = self.random.choice(&self.labels).cloned();
        match (self.random.u32(..12), label) {
            (0 | 1, Some(label)) => format!("if ({rarely}) break {label};"),
            (2, Some(label)) => format!("if ({rarely}) continue {label};"),
            (3, _) if !self.is_in_lambda => format!("if ({rarely}) return {LOCALS};"),
            (4, _) => format!("if ({rarely}) throw new IllegalStateException(\"at \" + {i});"),
            (5, _) => format!("if ({rarely}) System.out.println({i} + \" \" + d.hits + \" \" + a[{i} + 70]);"),
            (6, Some(label)) => {
                let flag = self.pick(&["d.cancelled", "d.stop.get()", "Thread.currentThread().isInterrupted()"]);
                format!("if ({flag}) break {label};")
            }
            (7, _) => format!("if ({rarely}) {}", self.pick(&["d.cancelled = true;", "d.stop.set(true);"])),
            (8, _) if !self.is_in_lambda => "{ int[] other = a; a = b; b = other; }".into(),
            (9, _) => format!("try {{ {} }} catch (RuntimeException thrown) {{ d.hits++; }}", self.store()),
            _ => format!("if ({rarely}) d.found.add({i});"),
        }
    }

    /// For an array of 700.
    fn index(&mut self) -> String {
        let i = self.counter();
        if !self.is_mischief() {
            return format!("{} + 70", self.counters[self.counters.len() - 1]);
        }
        match self.random.u32(..8) {
            0 => format!("d.order[{i}]"),
            1 => format!("{} * 4 + {i}", self.counters[0]),
            2 => format!("200 - {i}"),
            3 => format!("{i} * {}", self.random.u32(2..9)),
            4 => format!("{i} + 70 + d.step"),
            5 => format!("{i} + {}", self.random.i32(69..72)),
            _ => format!("{i} + {}", self.random.i32(-2..140)),
        }
    }

    fn condition(&mut self) -> String {
        if self.chance(50) { format!("({} & 3) != 0", self.int(1)) } else { format!("{} > 1.5", self.double(1)) }
    }

    fn int(&mut self, depth: u32) -> String {
        let i = self.counter();
        match self.random.u32(..if depth == 0 { 6 } else { 13 }) {
            0 => i,
            1 | 2 => format!("{}[{}]", self.pick(&["a", "b", "c"]), self.index()),
            3 => format!("d.grid[{}][{i}]", self.row()),
            4 if !self.cells.is_empty() => format!("{}.count", self.cells[self.cells.len() - 1]),
            5 if self.is_mischief() && !self.is_in_lambda => self.pick(&["s", "at", "d.hits"]).into(),
            4 | 5 => format!("d.bytes[{}]", self.index()),
            6 => format!("steps({})", self.int(depth - 1)),
            7 if self.is_mischief() => format!("({} / {})", self.int(depth - 1), self.int(0)),
            8 => format!("Math.max({}, {})", self.int(depth - 1), self.int(depth - 1)),
            _ => {
                format!("({} {} {})", self.int(depth - 1), self.pick(&["*", "*", "+", "^", ">>"]), self.int(depth - 1))
            }
        }
    }

    fn double(&mut self, depth: u32) -> String {
        let i = self.counter();
        match self.random.u32(..if depth == 0 { 5 } else { 11 }) {
            0 | 1 => format!("{}[{}]", self.pick(&["x", "y", "z"]), self.index()),
            2 => format!("d.rows[{}][{i}]", self.row()),
            3 if !self.cells.is_empty() => format!("{}.weight", self.cells[0]),
            4 if self.is_mischief() && !self.is_in_lambda => self.pick(&["f", "d.mass"]).into(),
            3 | 4 => format!("(0.25 * {})", self.int(0)),
            5 => {
                let call = self.pick(&[
                    "sqrt(Math.abs(X))",
                    "sqrt(Math.abs(X))",
                    "exp(X / 9)",
                    "log(X)",
                    "log10(X)",
                    "pow(X, 0.5 * d.step)",
                ]);
                format!("Math.{}", call.replace('X', &self.double(depth - 1)))
            }
            6 if self.chance(50) => format!("dot(y, z, {i}, {})", self.pick(&["n", "4", "d.step"])),
            _ => {
                format!("({} {} {})", self.double(depth - 1), self.pick(&["*", "+", "-", "/"]), self.double(depth - 1))
            }
        }
    }
}
