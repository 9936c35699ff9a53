//! Limits the work of lanes that run iterations which Java never reaches, because an earlier one throws.
//!
//! Such an iteration may have any numbers, so a loop inside it might not end, or only after hours. Each must therefore
//! be short, by its stamps or by a check in front, or else walk along an array, whose end it cannot pass.

use crate::bounds::always_runs;
use crate::checks::Checks;
use sunda_analysis::{Check, Expr, MemoryAccess, Nest, Trips};
use sunda_ir::{Block, Counted, Function, Kind, Loop, Pair};

/// The short loops of a nest together go round at most two to the power of this.
const ROUND_BITS: usize = 24;

/// What the loops inside this one need checked, unless no check would do.
pub(super) fn limit(func: &Function, nest: &Nest, id: Loop, failed_checks: &[Pair]) -> Option<Checks> {
    limit_within(func, nest, id, &nest[id].blocks, failed_checks)
}

/// The same, if only these blocks of it run ahead.
pub(super) fn limit_within(
    func: &Function,
    nest: &Nest,
    id: Loop,
    blocks: &[Block],
    failed_checks: &[Pair],
) -> Option<Checks> {
    let inside = || nest.inner_loops().filter(|&inner| inner != id && blocks.contains(&nest[inner].header));
    let depth_of = |inner: Loop| nest.loops.around(nest[inner].header).take_while(|&outer| outer != id).count();
    let most = 1i64 << (ROUND_BITS / inside().map(depth_of).max().unwrap_or(1));
    let mut are_short = Expr::boolean(true);
    for inner in inside() {
        let counted = Counted::roughly(func, &nest.cfg, &nest.loops, &nest.homes, inner);
        let counted = counted.filter(|counted| func.kind(counted.counter) == Kind::I32)?;
        let is_short = counted.range(func).is_some_and(|(lo, hi)| hi - lo < most.into());
        if is_short || walks_along_array(func, nest, inner) {
            continue;
        }
        if !nest.is_invariant(id, counted.start) || !nest.is_invariant(id, counted.limit) {
            return None;
        }
        let Trips { last, holds } = Trips::of(func, &counted);
        are_short = are_short.and(&holds).and(&last.is_less(&Expr::long(most)));
    }
    let mut checks = Checks::default();
    if !are_short.is_true() {
        let state = func[nest[id].header].entry_state.filter(|_| !failed_checks.contains(&Pair::NO_ACCESSES))?;
        checks
            .add(Check { pair: Pair::NO_ACCESSES, objects: None, before: None, indexes: Some(are_short) }, Some(state));
    }
    Some(checks)
}

/// Whether each iteration takes a step along one array or buffer.
fn walks_along_array(func: &Function, nest: &Nest, id: Loop) -> bool {
    let blocks = Vec::from_iter(nest.own_blocks(id).filter(|&block| always_runs(func, nest, id, block)));
    func.insts_in(&blocks).filter_map(|inst| MemoryAccess::of(func, inst)?.index).any(|index| {
        let stride = nest.progression(func, id, index).and_then(|index| index.stride.low_half().as_constant());
        stride.is_some_and(|stride| stride != 0)
    })
}
