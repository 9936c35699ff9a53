//! Pipelines that go beyond the heap and the element: buffers and segments that overlap, atomics, large allocations,
//! and calls that ask who made them.
//!
//! An element touches only its own stretch of each memory, though by way of several views, and uses the result of an
//! atomic only where no order of elements could change it.

use fastrand::Rng;

pub const CLASSES: &str = "
    static final int SPAN = 256;
    private static int secret = 7;
    static final java.lang.reflect.Field SECRET = secretField();
    static java.lang.reflect.Field secretField() {
        try { return Generated.class.getDeclaredField(\"secret\"); } \
        catch (NoSuchFieldException missing) { throw new Error(missing); }
    }
    static int reflected() {
        try { return SECRET.getInt(null); } catch (IllegalAccessException denied) { return -1; }
    }
    static synchronized int source() {
        StackTraceElement caller = new Throwable().getStackTrace()[1];
        return (caller.getClassName() + caller.getMethodName() + caller.getLineNumber()).hashCode();
    }
    static java.util.function.IntUnaryOperator twice() { return x -> 2 * x; }
    static final java.util.function.IntUnaryOperator TWICE = twice();
    static java.nio.ByteOrder order(boolean isBig) { \
        return isBig ? java.nio.ByteOrder.BIG_ENDIAN : java.nio.ByteOrder.LITTLE_ENDIAN; \
    }
";
const FIRST_WITH_HALVES: u32 = 21;
const FIRST_WITH_SEGMENTS: u32 = 22;
/// How a buffer's methods end, how a layout is named, the bytes, and the cast.
const TYPES: [(&str, &str, u32, &str); 6] = [
    ("", "JAVA_BYTE", 1, "byte"),
    ("Short", "JAVA_SHORT_UNALIGNED", 2, "short"),
    ("Char", "JAVA_CHAR_UNALIGNED", 2, "char"),
    ("Int", "JAVA_INT_UNALIGNED", 4, "int"),
    ("Int", "JAVA_INT_UNALIGNED", 4, "int"),
    ("Long", "JAVA_LONG_UNALIGNED", 8, "long"),
];

/// One way to the element's bytes. A shared view starts at the first element's.
#[derive(Clone, Copy)]
enum View {
    Array,
    Buffer { name: &'static str, is_shared: bool },
    Ints,
    Segment { name: &'static str, is_shared: bool },
}

const HEAP_VIEWS: [View; 3] = [
    View::Array,
    View::Buffer { name: "wrapped", is_shared: false },
    View::Buffer { name: "shifted", is_shared: false },
];
const DIRECT_VIEWS: [View; 4] = [
    View::Buffer { name: "direct", is_shared: true },
    View::Buffer { name: "own", is_shared: false },
    View::Buffer { name: "other", is_shared: true },
    View::Ints,
];
const SEGMENT_VIEWS: [View; 4] = [
    View::Segment { name: "whole", is_shared: true },
    View::Segment { name: "part", is_shared: false },
    View::Segment { name: "later", is_shared: false },
    View::Segment { name: "apart", is_shared: true },
];

struct Writer<'a> {
    random: &'a mut Rng,
    jdk: u32,
    /// The few that this pipeline uses, so that they often meet.
    views: Vec<View>,
    /// The kinds of statement, beside those on memory, that this pipeline has.
    extras: Vec<Extra>,
    counters: Vec<String>,
    loops: usize,
}

#[derive(Clone, Copy)]
enum Extra {
    Tally,
    OwnCounter,
    Gauge,
    Permit,
    Caller,
    Reflection,
    Allocation,
    Synchronization,
}

impl Writer<'_> {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    /// In units of the access, and below 28.
    fn position(&mut self) -> String {
        let counter = self.counters.last().cloned().unwrap_or("(i & 15)".into());
        match self.random.u8(..8) {
            0 => "(a & 15)".into(),
            1 => self.random.u8(..28).to_string(),
            2 | 3 => format!("({counter} + {})", self.random.u8(1..4)),
            _ => counter,
        }
    }

    /// A load, or with a value a store.
    fn access(&mut self, value: Option<String>) -> String {
        let view = self.views[self.random.usize(..self.views.len())];
        let (suffix, layout, bytes, cast) = self.pick(&TYPES);
        let (position, step) = (self.position(), self.pick(&[bytes, bytes, bytes, 1]));
        let offset = |is_shared| format!("{}{step} * {position}", if is_shared { "i * SPAN + " } else { "" });
        let layout = format!("java.lang.foreign.ValueLayout.{layout}");
        match (view, value) {
            (View::Array, None) => format!("raw[{position}]"),
            (View::Array, Some(value)) => format!("raw[{position}] = (byte) ({value});"),
            (View::Ints, None) => format!("ints.get(i * SPAN / 4 + {position})"),
            (View::Ints, Some(value)) => format!("ints.put(i * SPAN / 4 + {position}, (int) ({value}));"),
            (View::Buffer { name, is_shared }, None) => format!("{name}.get{suffix}({})", offset(is_shared)),
            (View::Buffer { name, is_shared }, Some(value)) => {
                format!("{name}.put{suffix}({}, ({cast}) ({value}));", offset(is_shared))
            }
            (View::Segment { name, is_shared }, None) => format!("{name}.get({layout}, {})", offset(is_shared)),
            (View::Segment { name, is_shared }, Some(value)) => {
                format!("{name}.set({layout}, {}, ({cast}) ({value}));", offset(is_shared))
            }
        }
    }

    fn number(&mut self) -> String {
        match self.random.u8(..12) {
            0 => "(a * 31 + i)".into(),
            1 => "l".into(),
            // No other element stores there, so all lanes may load from one address.
            2 => format!("direct.getInt(n * SPAN + {})", self.position()),
            3 if self.jdk >= FIRST_WITH_HALVES => self
                .pick(&[
                    "Float.floatToFloat16(Float.intBitsToFloat((int) Show.mix(l) >> 3 | a << 23))",
                    "Float.floatToFloat16(Float.float16ToFloat((short) Show.mix(l + a)))",
                ])
                .into(),
            4 => "(twice() == TWICE ? twice().applyAsInt(a) : 0)".into(),
            5..=7 => format!("({} + {})", self.access(None), self.pick(&["1", "i", "k"])),
            _ => self.access(None),
        }
    }

    fn extra(&mut self) -> String {
        let (extra, number) = (self.extras[self.random.usize(..self.extras.len())], self.number());
        let work = format!("l += {number};");
        match extra {
            Extra::Tally => match self.random.u8(..4) {
                0 => format!("adder.add({number});"),
                1 => format!("highest.accumulateAndGet({number}, Math::max);"),
                2 => "local[next.getAndIncrement() >>> 30]++;".into(),
                _ => format!("counts.incrementAndGet((int) {number} & 7);"),
            },
            Extra::OwnCounter => format!("a += counts.addAndGet(8 + i, (int) {number});"),
            Extra::Gauge if self.random.bool() => format!(
                "{{ boolean saves = i % 40 < 20; if (saves && busy.incrementAndGet() > THREADS) a ^= 99; l += {number};
                if (saves) {{ l += Long.toString(l).hashCode(); busy.decrementAndGet(); }} }}"
            ),
            Extra::Gauge => format!(
                "if (busy.incrementAndGet() > THREADS) a ^= 99; try {{ {work} }} finally {{ busy.decrementAndGet(); }}"
            ),
            Extra::Permit => {
                format!(
                    "while (permits.getAndUpdate(p -> Math.max(p - 1, 0)) == 0) Thread.yield(); \
                     try {{ {work} }} finally {{ permits.incrementAndGet(); }}"
                )
            }
            Extra::Caller => format!("if ((i + a) % 61 == 0) a += {};", self.pick(&["source()", "reflected()"])),
            Extra::Reflection => {
                "if (i % 61 == 7) try { a += SECRET.getInt(null); } catch (IllegalAccessException denied) { a--; }"
                    .into()
            }
            Extra::Allocation => {
                let length = self.pick(&["3000", "40_000", "i % 50 == 0 ? 1 << 20 : 9", "i % 9 == 0 ? 300_000 : 2500"]);
                let kept = self.pick(&["", "if (i % 100 == 1) kept[i] = big;"]);
                format!(
                    "{{ int[] big = new int[{length}]; big[a & 7] = (int) {number}; \
                     {work} a += big[i & 7] + big.length; {kept} }}"
                )
            }
            Extra::Synchronization => self
                .pick(&[
                    "a += (int) Math.random();",
                    "a += seeded.nextInt(1);",
                    "java.lang.ref.Reference.reachabilityFence(raw);",
                ])
                .into(),
        }
    }

    fn block(&mut self, depth: u32) -> String {
        (0..self.random.u8(1..4)).map(|_| self.statement(depth)).collect::<Vec<_>>().join("\n")
    }

    fn statement(&mut self, depth: u32) -> String {
        match self.random.u8(..if depth == 0 { 8 } else { 15 }) {
            0 => format!("a += (int) {};", self.number()),
            1 => format!("l = l * 3 + {};", self.number()),
            2 | 3 if !self.extras.is_empty() => self.extra(),
            8..=11 if self.counters.len() < 2 => {
                self.loops += 1;
                let (counter, limit) = (format!("j{}", self.loops), self.pick(&["24", "24", "k", "i % 23", "3"]));
                self.counters.push(counter.clone());
                let body = if self.random.bool() { self.statement(0) } else { self.block(depth - 1) };
                self.counters.pop();
                format!("for (int {counter} = 0; {counter} < {limit}; {counter}++) {{ {body} }}")
            }
            12 => format!(
                "if ({} % 3 == 0) {{ {} }} else {{ {} }}",
                self.number(),
                self.block(depth - 1),
                self.block(depth - 1)
            ),
            13 => format!(
                "try {{ {} a += own.getInt(i % 97 == 5 ? SPAN : 0); }} \
                 catch (IndexOutOfBoundsException thrown) {{ a ^= 5; }}",
                self.block(depth - 1)
            ),
            14 => format!("if (i % 67 == 3) {{ {} l += Long.toString(l).hashCode(); }}", self.block(depth - 1)),
            _ => {
                let value = self.number();
                self.access(Some(value))
            }
        }
    }
}

pub fn pipeline(random: &mut Rng, number: usize, jdk: u32) -> String {
    use Extra::{Allocation, Caller, Gauge, OwnCounter, Permit, Reflection, Synchronization, Tally};
    let has_segments = jdk >= FIRST_WITH_SEGMENTS;
    let family = match random.u8(..4) {
        0 => HEAP_VIEWS.to_vec(),
        1 if has_segments => SEGMENT_VIEWS.to_vec(),
        2 if has_segments => [SEGMENT_VIEWS, DIRECT_VIEWS].concat(),
        _ => DIRECT_VIEWS.to_vec(),
    };
    let views = (0..random.u8(1..4)).map(|_| family[random.usize(..family.len())]).collect();
    // The last three keep a pipeline out of kernels.
    let usual = [Tally, Tally, OwnCounter, Caller, Caller, Allocation, Allocation, Synchronization, Synchronization];
    let all = [&usual[..], &[Gauge, Permit, Reflection]].concat();
    let extras = (0..random.u8(..3)).map(|_| all[random.usize(..all.len())]).collect();
    let mut writer = Writer { random, jdk, views, extras, counters: Vec::new(), loops: 0 };

    let (segments, parts) = if has_segments {
        (
            "var whole = java.lang.foreign.MemorySegment.ofBuffer(direct); \
            var apart = java.lang.foreign.Arena.ofAuto().allocate(n * SPAN);
            var parts = new java.lang.foreign.MemorySegment[2 * n];
            for (int i = 0; i < 2 * n; i++) parts[i] = whole.asSlice(i / 2 * SPAN + i % 2 * shift, SPAN - 8);",
            "var part = parts[2 * i]; var later = parts[2 * i + 1];",
        )
    } else {
        ("", "")
    };
    let show_segments = if has_segments {
        "Show.digest(\"apart\", (Object) apart.toArray(java.lang.foreign.ValueLayout.JAVA_LONG));"
    } else {
        ""
    };
    let (elements, shift) = (writer.pick(&["401", "401", "5"]), writer.pick(&["1", "4", "4", "8"]));
    let (is_big, depth) = (writer.random.bool(), writer.random.u32(1..4));
    format!(
        "static void pipeline{number}(int k) {{
            int n = {elements}, shift = {shift}, \
                THREADS = java.util.concurrent.ForkJoinPool.getCommonPoolParallelism() + 1;
            var direct = java.nio.ByteBuffer.allocateDirect((n + 1) * SPAN).order(order({is_big})); \
            var other = java.nio.ByteBuffer.allocateDirect(n * SPAN);
            for (int j = 0; j < direct.capacity(); j += 8) direct.putLong(j, Show.mix(j));
            var ints = direct.duplicate().order(java.nio.ByteOrder.nativeOrder()).asIntBuffer();
            byte[][] raws = new byte[n][SPAN]; var buffers = new java.nio.ByteBuffer[3 * n];
            for (int i = 0; i < n; i++) {{
                direct.get(i * SPAN, raws[i]);
                buffers[3 * i] = java.nio.ByteBuffer.wrap(raws[i]).order(order({is_big}));
                buffers[3 * i + 1] = buffers[3 * i].slice(shift, SPAN - 8); \
                buffers[3 * i + 2] = direct.slice(i * SPAN + shift, SPAN - 8);
            }}
            {segments}
            var counts = new java.util.concurrent.atomic.AtomicIntegerArray(8 + n); \
            var adder = new java.util.concurrent.atomic.LongAdder();
            var highest = new java.util.concurrent.atomic.AtomicLong(); var seeded = new java.util.Random(k);
            java.util.concurrent.atomic.AtomicInteger busy = new java.util.concurrent.atomic.AtomicInteger(), \
                next = new java.util.concurrent.atomic.AtomicInteger(), \
                permits = new java.util.concurrent.atomic.AtomicInteger(2);
            Object[] kept = new Object[n];
            System.out.println(\"pipeline {number} \" + IntStream.range(0, n).parallel().mapToLong(i -> {{
                int a = i + k; long l = Show.mix(i); byte[] raw = raws[i]; int[] local = new int[1];
                java.nio.ByteBuffer wrapped = buffers[3 * i], shifted = buffers[3 * i + 1], own = buffers[3 * i + 2]; \
                {parts}
                {}
                return a + l + local[0];
            }}).sum());
            System.out.println(direct.hashCode() + \" \" + other.hashCode() + \" \" + counts.toString().hashCode() + \
                \" \" + adder + \" \" + highest + \" \" + next + \" \" + seeded.nextInt());
            Show.digest(\"rows\", raws, kept); {show_segments}
        }}\n",
        writer.block(depth),
    )
}
