//! Chooses where the lanes run: across elements, or along inner loops of one element. Takes the Java stage.
//!
//! An inner loop can take the lanes if its iterations are [independent]. Of the ways to place them, the one with the
//! least [estimated cost](cost) wins. A tie goes to the inner loops, since streams of rows are often too short to
//! fill the lanes.

mod cost;
mod independent;

use crate::analysis::Analysis;
use independent::Check;
use sunda_ir::{Block, Function, Loop};

struct Choice {
    cost: f64,
    /// The headers of the loops that take the lanes, and the guards that they need.
    loops: Vec<(Block, Vec<Check>)>,
}

pub(crate) fn prefers_inner_loops(func: &mut Function, may_alias: bool) -> bool {
    let analysis = Analysis::new(func);
    let inner = inside(func, &analysis, analysis.elements, may_alias);
    !inner.loops.is_empty() && inner.cost <= cost::in_lanes(func, &analysis, analysis.elements) * cost::TIE
}

/// With `may_alias`, no guard is added.
pub(crate) fn mark_inner_loops(func: &mut Function, may_alias: bool) {
    let analysis = Analysis::new(func);
    for (header, checks) in inside(func, &analysis, analysis.elements, may_alias).loops {
        func[header].in_lanes = true;
        checks.into_iter().for_each(|check| check.insert(func));
    }
}

/// The best choice for a loop that runs one iteration at a time.
fn inside(func: &mut Function, analysis: &Analysis, id: Loop, may_alias: bool) -> Choice {
    let mut all = Choice { cost: cost::without_lanes(func, analysis, id), loops: Vec::new() };
    for child in analysis.loops.iter().filter(|&child| analysis.loops[child].parent == Some(id)) {
        let mut best = inside(func, analysis, child, may_alias);
        if let Some(checks) = independent::prove(func, analysis, child).filter(|checks| checks.is_empty() || !may_alias)
        {
            let cost = cost::in_lanes(func, analysis, child);
            if cost * cost::TIE < best.cost {
                best = Choice { cost, loops: vec![(analysis.loops[child].header, checks)] };
            }
        }
        all.cost += best.cost;
        all.loops.extend(best.loops);
    }
    all
}
