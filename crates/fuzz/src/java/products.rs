//! Pipelines whose element is one row of a product, as a GPU computes in tiles. Sizes are not round, and rows may be short or shared.
//!
//! An element catches what it throws, and stores only to its own row of `c` or of `flat`.

use fastrand::Rng;

pub fn pipeline(random: &mut Rng, number: usize) -> String {
    let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
    let (rows, columns) = (pick(&["7", "21", "64", "70"]), pick(&["3", "33", "129", "150"]));
    let ty = pick(&["double", "double", "float", "int", "long"]);
    let left = pick(&["a[i][s]", "a[i][s]", "a[s][i]", "line[i * 3 + s]", "a[i / 2][s + 1]"]);
    let right = pick(&["b[s][j]", "b[s][j]", "b[j][s]", "line[s * 5 + j]", "b[s][m - j]"]);
    let step =
        pick(&["S += L * R", "S += (L - R) * (L - R)", "S = Math.max(S, L + R)", "S = S / 2 + L * R", "S += L / R"]);
    let sum = pick(&["sum", "sum", "sum", "P"]);
    let end = pick(&["P = sum;", "P += sum;", "P = sum * j + i;", "if (k > 7) P = sum;", "if (sum > 3) P = sum;"]);
    let place = pick(&["c[i][j]", "c[i][j]", "flat[i * 151 + j]"]);
    let over_columns =
        pick(&["j = 0; j < m", "j = 0; j < m", "j = 2; j <= m", "j = 0; j < c[i].length", "j = i; j < m"]);
    let steps = pick(&["k", "k", "11", "41", "k - 5", "i % 9"]);
    let mischief =
        pick(&["", "", "", "", "a[5] = new T[4];", "b[3] = null;", "c[6] = new T[2];", "a[2] = c[2]; a[3] = a[4];"]);
    // Only the third element may read the row that it stores to.
    let mischief = if mischief.contains("= c[") && left != "a[i][s]" { "" } else { mischief };
    let body =
        format!("for (int {over_columns}; j++) {{ T sum = 0; for (int s = 0; s < {steps}; s++) {step}; {end} }}");
    let parts = [('S', sum), ('P', place), ('L', left), ('R', right), ('T', ty)];
    let fill_in = |text: &str| parts.iter().fold(text.to_owned(), |text, (letter, part)| text.replace(*letter, part));
    let [body, mischief] = [&body[..], mischief].map(fill_in);
    format!(
        "static void pipeline{number}(int k) {{
            int n = {rows}, m = {columns};
            {ty}[][] a = new {ty}[n + 19][90], b = new {ty}[151][151], c = new {ty}[n][151];
            {ty}[] line = new {ty}[300], flat = new {ty}[151 * n];
            for (int j = 0; j < 151 * 151; j++) a[j % a.length][j % 90] = b[j / 151][j % 151] = line[j % 300] = ({ty}) (Show.mix(j) % 1000 / 7.0);
            {mischief}
            IntStream.range(0, n).parallel().forEach(i -> {{
                try {{ {body} }} catch (RuntimeException thrown) {{ flat[151 * i] -= 1; }}
            }});
            Show.digest(\"pipeline {number}\", c, flat);
        }}\n"
    )
}
