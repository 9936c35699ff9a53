//! For tests: guards that fail at random, with the frame states of real guards and of loop entries.

use sunda_ir::{Cause, Cfg, Function, Guard, Op, Stamp};

/// Each guard saves a whole frame, so a kernel gets only this many, chosen by the seed.
const MAX_FORCED: usize = 24;

pub(crate) fn add_guards(func: &mut Function, seed: u64) {
    let cfg = Cfg::new(func);
    let mut places = Vec::new();
    for &block in &cfg.order {
        let guards =
            func[block].insts.iter().enumerate().filter_map(|(index, &inst)| Some((index, func[inst].op.guard()?)));
        places.extend(guards.map(|(index, guard)| (block, index, guard.site, guard.state_before())));
        if let Some(preheader) = cfg.idom(block) {
            places.push((preheader, func[preheader].insts.len(), Guard::NO_SITE, func[block].entry_state));
        }
    }
    places.retain(|(.., state)| state.is_some());
    let mut chosen = fastrand::Rng::with_seed(seed).choose_multiple(places, MAX_FORCED);
    chosen.sort_unstable();
    for (block, index, site, state) in chosen.into_iter().rev() {
        let lucky = func.new_inst(Op::Lucky, &[], Stamp::any(sunda_ir::Kind::Bool));
        let guard = func.new_inst(Op::Guard(Guard::new(Cause::Forced, site, state)), &[lucky], Stamp::Void);
        func[block].insts.splice(index..index, [lucky, guard]);
    }
}
