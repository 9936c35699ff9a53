//! Loops over one row, for a [nest](super::loops) to put inside its own: filters with borders, and indexes that run on.
//!
//! Capital letters stand for names: `I` for the row, `J` for the column, `K` for a tap or a step, and `Q` and `S` for locals.

use fastrand::Rng;

fn pick<'t>(random: &mut Rng, choices: &[&'t str]) -> &'t str {
    choices[random.usize(..choices.len())]
}

/// The `number` makes its locals' names its own.
fn with_names(text: &str, row: &str, number: u32) -> String {
    let own = ['J', 'K', 'Q', 'S'].into_iter();
    let text = own.fold(text.to_owned(), |text, letter| {
        text.replace(letter, &format!("{}{number}", letter.to_ascii_lowercase()))
    });
    text.replace('I', row)
}

/// Each column is made of its neighbours. With mischief, some rules for the border let an index through.
pub fn filter(random: &mut Rng, row: &str, number: u32, is_mischief: bool) -> String {
    let width = pick(random, &["n", "n", "n", "97", "d.rows[I].length", "n - d.step"]);
    let right_rules = [
        "Q = Math.max(0, Math.min(W - 1, Q));",
        "Q = Math.min(Math.max(Q, 1), W - 2);",
        "Q = Q < 0 ? 0 : Q >= W ? W - 1 : Q;",
        "if (Q < 0) Q = -Q; if (Q > W - 1) Q = Math.max(0, 2 * W - 2 - Q);",
        "if (Q < 0 || Q >= W) continue;",
        "if (0 > Q || W <= Q || J == 0 || J == W - 1) continue;",
        "if (J < 20 || J >= W - 20 || Q < 0 || Q >= W) continue;",
        "Q = (Q + 3 * W) % W;",
        "Q = Math.floorMod(Q, W);",
    ];
    let wrong_rules = [
        "Q = Q % W;",
        "Q = Math.max(Q, 0) + d.step * 12;",
        "Q = Math.min(Q + 2147483600, W - 1);",
        "Q = (Q + 2147483600) % W;",
        "Q = Math.max(0, Q) % (W - 99);",
        "if (Q == W) continue;",
    ];
    let rule = pick(random, if is_mischief { &wrong_rules } else { &right_rules });
    let columns = pick(random, &["J = 0; J < W", "J = 0; J < W", "J = 3; J <= W - 2", "J = I & 7; J < W"]);
    let radius = pick(random, &["1", "2", "d.step", "19"]);
    let neighbour = pick(random, &["J + K", "J + K", "J - K", "W - J + K", "2 * J + K - 30", "J + 2 * K + I % 3"]);
    let taps = match random.u32(..5) {
        0 => "for (int K = Math.max(0, J - R); K <= Math.min(W - 1, J + R); K++) { int Q = K;".into(),
        _ => format!("for (int K = -R; K <= R; K++) {{ int Q = {neighbour}; {rule}"),
    };
    let source = pick(random, &["d.rows[I][Q]", "y[I * 4 + Q]", "d.grid[I][Q]", "(d.bytes[3 * Q + 1] & 255)"]);
    let end = match is_mischief {
        true => pick(random, &["d.table[I][J] = S;", "d.rows[I][J] = S;", "d.mass += S;", "d.hits += (int) S;"]),
        false => "d.table[I][J] = S;",
    };
    let text = format!("for (int {columns}; J++) {{ double S = 0; {taps} S += {source} * (K + 0.5); }} {end} }}");
    with_names(&text.replace('W', &format!("({width})")).replace('R', radius), row, number)
}

/// One row of a product, whose indexes run on from loop to loop. With mischief a loop may be empty, or miss its end.
pub fn running_indexes(random: &mut Rng, row: &str, number: u32, is_mischief: bool) -> String {
    let width = match is_mischief {
        true => pick(random, &["(d.step - 1)", "(I % 20)", "(n - 90)", "(d.step * 19)"]),
        false => pick(random, &["(n / 5)", "(d.step + 16)", "19"]),
    };
    let steps = pick(random, &["(n / 4)", "17", "d.step"]);
    let text = match random.u32(..4) {
        0 => {
            "{ int Q = I; for (int K = 0; K < N; K++) for (int J = 0; J < W; J++) d.table[I][J] += d.rows[I][K] * z[Q++]; }"
        }
        1 => {
            "{ int Q = 690; for (int K = 0; K < N; K++) { for (int J = 0; J < W; J++) d.table[I][J + K] -= y[Q--]; Q--; } }"
        }
        2 => {
            "for (int Q = 3, K = 0; Q < W * N; K++) { int S = Q + W, J = 0; while (Q < S) d.table[I][J++] += y[K + I] * z[Q++]; }"
        }
        _ => {
            "{ int Q = 0, K = I * 4, J = 0; while (Q < W) d.table[I][J++] = y[K] * z[Q++];\n\
             while (Q != W * N) { int S = Q + W; J = 0; double factor = y[++K]; while (Q < S) d.table[I][J++] += factor * z[Q++]; } }"
        }
    };
    with_names(&text.replace('W', width).replace('N', steps), row, number)
}
