//! Loops that step through time, whose data may stay on a GPU. Between their kernels they read it, change it, replace it and throw.
//!
//! An element of a stream stores only to its own place and throws nothing, so that the result is certain.

use fastrand::Rng;

pub const CLASSES: &str = r#"
static final class Particle { double place, speed; }
static final class World {
    double[] u = new double[70], v = new double[70], w = new double[70];
    double[][] grid = new double[9][12], next = new double[9][12];
    final int[] log = new int[40];
    final java.util.ArrayList<Particle> particles = new java.util.ArrayList<>();
    double time;
    int reach;
    volatile int progress;
    World(int seed) {
        java.util.SplittableRandom random = new java.util.SplittableRandom(seed);
        u = random.doubles(70).toArray();
        java.util.Arrays.setAll(grid, row -> random.doubles(12).toArray());
        while (particles.size() < 20) particles.add(new Particle());
    }
    void swap() { double[] old = u; u = v; v = old; time += 0.25; }
    void relax() { IntStream.range(1, 69).parallel().forEach(i -> v[i] = (u[i - 1] + u[i + 1]) / 2 + time); }
    void shift(double by) { double[] from = u, to = w; for (int i = 0; i < 69; i++) to[i] = from[i + 1 + reach] * by + to[i] / 3; }
    synchronized double locked() { return u[7]; }
    void show(String label, double seen) {
        double[] places = particles.stream().mapToDouble(it -> it.place + it.speed).toArray();
        Show.digest(label + " " + seen + " " + time + " " + drift, u, v, w, grid, next, log, places);
    }
}
static double drift;
"#;

/// `a`, `b` and `c` are the world's arrays at the start of the step, and `k` is its number.
const KERNELS: [&str; 14] = [
    "d.relax();",
    "d.shift(0.5 + k);",
    "IntStream.range(0, 70).parallel().forEach(i -> b[i] = a[i] * 0.9 + c[69 - i] + k);",
    "IntStream.range(0, 70).parallel().filter(i -> i % 3 == k % 3).forEach(i -> c[i] += a[i] + drift);",
    "IntStream.rangeClosed(0, k).parallel().forEach(i -> c[i] -= d.log[i]);",
    "java.util.Arrays.parallelSetAll(b, i -> a[i] - c[i] / 4);",
    "seen += IntStream.range(0, 70).parallel().mapToDouble(i -> a[i] * c[i]).sum() / 1e3;",
    "seen += java.util.Arrays.stream(b).parallel().map(Math::abs).max().getAsDouble();",
    "seen += IntStream.range(0, 70).parallel().filter(i -> c[i] > a[i]).count();",
    "d.particles.parallelStream().forEach(it -> it.place += it.speed += a[k]);",
    "for (int i = 1; i < 69; i++) b[i] = a[i - 1] - a[i + 1 + d.reach] + seen;",
    "for (int i = 0; i < c.length; i++) c[i] = (c[i] + a[i]) / 2;",
    "{ double[][] g = d.grid, h = d.next; for (int i = 1; i < 8; i++) for (int j = 1; j < 11; j++) h[i][j] = (g[i - 1][j] + g[i][j + 1]) / 2 + a[j]; d.grid = h; d.next = g; }",
    "for (int sweep = 0; sweep < 3; sweep++) { d.relax(); d.swap(); }",
];

const BETWEEN: [&str; 26] = [
    "d.swap();",
    "d.swap();",
    "drift += 0.5;",
    "d.log[k] += k;",
    "d.time = Math.sqrt(seen * seen + k);",
    "seen += b[k];",
    "seen += c[k] + d.grid[4][4];",
    "seen += d.particles.get(3).place;",
    "a[k] += 1;",
    "c[2 * k] = seen;",
    "d.grid[3] = d.grid[3].clone();",
    "{ double[] row = d.grid[2]; d.grid[2] = d.grid[5]; d.grid[5] = row; }",
    "d.w = new double[70];",
    "d.particles.add(new Particle());",
    "d.progress = k;",
    "seen += d.locked();",
    "synchronized (d) { seen += a[1]; }",
    "System.out.println(k + \" \" + b[5]);",
    "System.arraycopy(b, 1, c, 0, 30);",
    "for (int i = 1; i < 70; i++) c[i] += c[i - 1] / 8;",
    "for (double value : b) seen += value / 70;",
    "seen += java.util.Arrays.stream(c).sum();",
    "d.reach = k > 8 ? 1 : 0;",
    "d.log[0] += 100 / (k - 6);",
    "if (seen > 1e4) break;",
    "if (k > 14) return seen + a[3];",
];

pub fn pipeline(random: &mut Rng, number: usize) -> String {
    let mut body = String::new();
    for _ in 0..random.usize(1..4) {
        body += KERNELS[random.usize(..KERNELS.len())];
        for _ in 0..random.usize(..3) {
            let statement = BETWEEN[random.usize(..BETWEEN.len())];
            body += &match random.u8(..6) {
                0 | 1 => statement.into(),
                2 => format!("try {{ d.shift(k); {statement} }} catch (RuntimeException e) {{ seen += c[68]; }}"),
                _ => format!("if (k % {} == 2) {{ {statement} }}", random.usize(3..9)),
            };
        }
        body += "\n";
    }
    format!(
        "static double nest{number}(World d, int n) {{
            double seen = 0;
            for (int step = 0; step < n; step++) {{
                int k = step;
                double[] a = d.u, b = d.v, c = d.w;
                {body}
            }}
            return seen;
        }}
        static void pipeline{number}(int n) {{
            World d = new World({number});
            double seen = -1;
            try {{ seen = nest{number}(d, n); }}
            catch (RuntimeException e) {{ System.out.println(e + java.util.Arrays.toString(e.getStackTrace())); }}
            d.show(\"steps {number}\", seen);
        }}\n"
    )
}
