//! Chooses where the lanes run: across elements, or along inner loops of one element. Takes the Java stage.
//!
//! An inner loop can take the lanes if its iterations are [independent]. Of the ways to place them, the one with the
//! least [estimated cost](cost) wins. A tie goes to the inner loops, since streams of rows are often too short to
//! fill the lanes.

mod cost;
mod independent;
mod totals;

pub(crate) use cost::{is_gather, is_same_in_lanes};

use crate::analysis::Analysis;
use independent::{Proof, Together};
use sunda_ir::{Function, Loop, Value};

/// So many neighbouring work-items of a GPU load together.
const WARP: u32 = 32;
/// The most instructions of a loop that is taken to wait.
const MAX_WAITING: usize = 400;

struct Choice {
    cost: f64,
    /// Of the loops that take the lanes.
    loops: Vec<Proof>,
}

/// Also says whether the other way might prove better. See [`sunda_kernel::Tuning::short_leaves`].
pub(crate) fn prefers_inner_loops(func: &mut Function, may_alias: bool, short_leaves: u8) -> (bool, bool) {
    let analysis = Analysis::new(func);
    let inner = inside(func, &analysis, analysis.elements, may_alias);
    let across = cost::in_lanes(func, &analysis, analysis.elements) * 2f64.powi(short_leaves.into());
    let (ratio, has_any) = (inner.cost / across, !inner.loops.is_empty());
    (has_any && ratio <= cost::TIE, has_any && ratio.max(1.0 / ratio) <= cost::DOUBT)
}

/// See [`crate::Placement::is_waiting`]. Gathers and a large body would keep the processor busy meanwhile.
pub(crate) fn is_waiting(func: &Function, analysis: &Analysis, across_elements: bool) -> bool {
    let loops = &analysis.loops;
    let is_light = |id: Loop| {
        let (is_gather, insts) = (is_gather(func, analysis, id), || func.insts_in(&loops[id].blocks));
        let in_inner_loop = |inst: Value| analysis.homes[inst].and_then(|home| loops.innermost(home)) != Some(id);
        insts().count() <= MAX_WAITING && !insts().any(|inst| in_inner_loop(inst) && is_gather(func, inst))
    };
    let has_lanes = |&id: &Loop| analysis.has_lanes(func, id, across_elements);
    loops.iter().filter(has_lanes).any(|id| loops.has_inner_loops(id) && is_light(id))
}

/// With `may_alias`, no guard is added.
pub(crate) fn mark_inner_loops(func: &mut Function, may_alias: bool) {
    let analysis = Analysis::new(func);
    Proof::apply_all(inside(func, &analysis, analysis.elements, may_alias).loops, func, &analysis);
}

/// Marks an inner loop whose iterations may be work-items of their own. It must hold all that the element stores, and
/// all that it loads of that. Gives the least number of items that an element should have.
pub(crate) fn join_grid(func: &mut Function, may_alias: bool) -> Option<u32> {
    let analysis = Some(Analysis::new(func)).filter(|_| func.scratch.bytes() == 0)?;
    let Analysis { loops, homes, elements, .. } = &analysis;
    let stored = crate::numbering::stored_in(func, &loops[*elements].blocks);
    let matters = |inst: &&Value| {
        func[**inst].op.has_effect() || func[**inst].op.alias().is_some_and(|alias| stored.contains(&alias))
    };
    let insts = loops[*elements].blocks.iter().flat_map(|&block| &func[block].insts).filter(matters);
    let mut outermost = insts.map(|&inst| loops.around(homes[inst]?).find(|&id| loops[id].parent == Some(*elements)));
    let id = outermost.next()??;
    outermost.all(|other| other == Some(id)).then_some(())?;
    let proof =
        independent::prove(func, &analysis, id, Together::All).filter(|proof| !(proof.needs_guards() && may_alias))?;
    let reads_better = cost::in_lanes(func, &analysis, id) * cost::TIE < cost::in_lanes(func, &analysis, *elements);
    Proof::apply_all(vec![proof], func, &analysis);
    Some(if reads_better { WARP } else { 1 })
}

/// The best choice for a loop that runs one iteration at a time.
fn inside(func: &mut Function, analysis: &Analysis, id: Loop, may_alias: bool) -> Choice {
    let mut all = Choice { cost: cost::without_lanes(func, analysis, id), loops: Vec::new() };
    for child in analysis.loops.iter().filter(|&child| analysis.loops[child].parent == Some(id)) {
        let mut best = inside(func, analysis, child, may_alias);
        if let Some(proof) = independent::prove(func, analysis, child, Together::Vector)
            .filter(|proof| !(proof.needs_guards() && may_alias))
        {
            let cost = cost::in_lanes(func, analysis, child) + cost::of_folds(func, analysis, child, &proof.totals);
            if cost * cost::TIE < best.cost {
                best = Choice { cost, loops: vec![proof] };
            }
        }
        all.cost += best.cost;
        all.loops.extend(best.loops);
    }
    all
}
