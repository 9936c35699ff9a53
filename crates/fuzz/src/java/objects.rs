//! Pipelines of objects and arrays that an element makes: shared, merged, linked, changed, passed down a
//! recursion, stored in the heap, and carried through cold paths and exceptions.

use fastrand::Rng;

pub const CLASSES: &str = "
    static class Cell { int n; double x; Cell next; int[] row; int weight() { return n + 1; } }
    static final class Heavy extends Cell { long extra = 5; int weight() { return 3 * n + (int) extra; } }
    static Cell cell(int n, Cell next) { Cell cell = new Cell(); cell.n = n; cell.next = next; return cell; }
    static int hash(Cell cell, int depth) {
        return cell == null || depth == 0 ? 7 : cell.weight() + (int) cell.x + java.util.Arrays.hashCode(cell.row) + 31 * hash(cell.next, depth - 1);
    }
    static int cold(Object a, Object b) { synchronized (b == null ? \"\" : b) { return a == b ? 1 : 2; } }
";

struct Writer<'a> {
    random: &'a mut Rng,
    loops: usize,
    /// The method that a recursive call goes to.
    callee: String,
    calls_left: u32,
}

impl Writer<'_> {
    fn pick<'a>(&mut self, words: &[&'a str]) -> &'a str {
        words[self.random.usize(..words.len())]
    }

    fn cell(&mut self) -> &'static str {
        self.pick(&["p", "q", "r"])
    }

    fn number(&mut self) -> String {
        let (cell, row) = (self.cell(), self.pick(&["s", "t"]));
        match self.random.u8(..9) {
            0 => format!("({cell} == null ? 3 : {cell}.n)"),
            1 => format!("({cell} == null ? a : {cell}.weight())"),
            2 => format!("{row}[(a & 63) % {row}.length]"),
            3 => format!("{row}.length"),
            4 => format!("({cell} instanceof Heavy ? 9 : i)"),
            _ => self.pick(&["a", "i", "(a >> 2)", "(i / 3)", "(a * 7 + i)", "1"]).into(),
        }
    }

    fn condition(&mut self) -> String {
        match self.random.u8(..7) {
            0 => format!("{} == {}", self.cell(), self.pick(&["p", "q", "null", "heap[i]"])),
            1 => "s != t".into(),
            _ => format!("{} % {} == 0", self.number(), self.random.u8(2..5)),
        }
    }

    fn reference(&mut self) -> String {
        let cell = self.cell();
        match self.random.u8(..12) {
            0..=2 => format!("cell({}, {})", self.number(), self.pick(&["null", "null", "p", "q"])),
            3 => "new Heavy()".into(),
            4 => self.pick(&["null", "heap[i]"]).into(),
            5 => format!("({cell} == null ? null : {cell}.next)"),
            6 => format!("({} ? {cell} : {})", self.condition(), self.reference()),
            _ => cell.into(),
        }
    }

    fn block(&mut self, depth: u32) -> String {
        (0..self.random.u8(1..4)).map(|_| self.statement(depth)).collect::<Vec<_>>().join("\n")
    }

    fn statement(&mut self, depth: u32) -> String {
        let (cell, row) = (self.cell(), self.pick(&["s", "t"]));
        match self.random.u8(..if depth == 0 { 17 } else { 28 }) {
            0..=3 => format!("{cell} = {};", self.reference()),
            4..=5 => format!("if ({cell} != null) {cell}.{} += {};", self.pick(&["n", "x"]), self.number()),
            6 => format!("if ({cell} != null) {cell}.next = {};", self.reference()),
            7 => format!("a = a * 3 + {};", self.number()),
            8 => format!("{row}[({} & 63) % {row}.length] += {};", self.number(), self.number()),
            9 => format!("{row} = {};", self.pick(&["new int[3]", "new int[1 + (a & 7)]", "s", "t", "s.clone()"])),
            10 => format!(
                "if ({cell} != null) {{ int[] old = {cell}.row; {cell}.row = {row}; if (old != null) {row} = old; }}"
            ),
            11 => format!("if ({}) heap[i] = {cell};", self.condition()),
            12 => format!("if ((i + a) % 53 == 0) a += cold({cell}, {});", self.cell()),
            13 => format!("if ((i + a) % 59 == 0) a += {cell}.next.n + {row}[4];"),
            14 => "System.arraycopy(s, 0, t, t.length / 2, Math.min(s.length, (t.length + 1) / 2));".into(),
            15..=16 | 25..=26 if self.calls_left > 0 => {
                self.calls_left -= 1;
                format!(
                    "if (depth > 0) {cell} = {}(depth - 1, i, a, {}, {}, {row}, heap);",
                    self.callee.clone(),
                    self.reference(),
                    self.cell()
                )
            }
            17..=20 => format!(
                "if ({}) {{ {} }} else {{ {} }}",
                self.condition(),
                self.block(depth - 1),
                self.block(depth - 1)
            ),
            21..=23 => {
                self.loops += 1;
                let (counter, limit) = (format!("j{}", self.loops), self.pick(&["2", "i % 4", "(a & 3) % 3"]));
                format!("for (int {counter} = {limit}; {counter} > 0; {counter}--) {{ {} }}", self.block(depth - 1))
            }
            24 => format!("try {{ {} }} catch (RuntimeException thrown) {{ a ^= 5; }}", self.block(depth - 1)),
            27 => format!("if (i % 67 == 3) {{ {} a += cold({cell}, null); }}", self.block(depth - 1)),
            _ => format!("a += {};", self.number()),
        }
    }

    fn pipeline(&mut self, number: usize) -> String {
        (self.callee, self.calls_left) = (format!("walk{number}"), 2);
        let (callee, recursive) = (self.callee.clone(), self.block(1) + &self.block(1));
        self.calls_left = number as u32 % 2;
        format!(
            "static Cell {callee}(int depth, int i, int a, Cell p, Cell q, int[] s, Cell[] heap) {{
                Cell r = null; int[] t = s;
                {recursive}
                return a % 3 == 0 ? cell(a, r) : {};
            }}
            static void pipeline{number}(int k) {{
                Cell[] heap = new Cell[401];
                for (int i = 0; i < heap.length; i += 2) heap[i] = i % 6 == 0 ? new Heavy() : cell(i, null);
                Show.digest(\"pipeline {number}\", IntStream.range(0, heap.length).parallel().map(i -> {{
                    int a = i + k, depth = i % 4; Cell p = cell(i, null), q = new Cell(), r = null; int[] s = {{i, k}}, t = new int[2 + i % 3];
                    try {{ {} {} }} catch (RuntimeException thrown) {{ a += thrown.getMessage().hashCode(); }}
                    return a + (p == q ? 1 : 0) + (q == r ? 2 : 0) + (s == t ? 4 : 0) + s[0] + t[t.length - 1] + {} + {};
                }}).toArray(), java.util.Arrays.stream(heap).mapToInt(cell -> hash(cell, 4)).toArray());
            }}\n",
            self.cell(),
            self.block(2),
            self.block(2),
            self.number(),
            self.number(),
        )
    }
}

pub fn pipeline(random: &mut Rng, number: usize) -> String {
    Writer { random, loops: 0, callee: String::new(), calls_left: 0 }.pipeline(number)
}
