//! Removes values that no effect, guard or branch needs, and empties the blocks that cannot be reached.

use crate::params;
use cranelift_entity::SecondaryMap;
use sunda_ir::{BlockData, Cfg, Function, Op, Terminator, Value};

pub(crate) fn remove(func: &mut Function) {
    let cfg = Cfg::new(func);
    let homes = cfg.homes(func);
    let mut work = Vec::new();
    for &block in &cfg.order {
        if cfg.preds[block].len() < 2 {
            func[block].entry_state = None;
        }
        let data = &func[block];
        work.extend(data.insts.iter().filter(|&&inst| func[inst].op.is_pinned()));
        work.extend(data.entry_state.into_iter().flat_map(|state| func.states[state].values()));
        if let Terminator::Branch(condition, _) = data.end {
            work.push(condition);
        }
    }
    let mut live = SecondaryMap::<Value, bool>::new();
    while let Some(value) = work.pop() {
        if std::mem::replace(&mut live[value], true) {
            continue;
        }
        work.extend(func.uses(value));
        if let (Op::Param, Some(block)) = (func[value].op, homes[value]) {
            let index = func[block].params.iter().position(|&param| param == value).expect("its home has it");
            work.extend(params::incoming(func, &cfg, block, index));
        }
    }
    params::retain(func, &cfg, |param| live[param]);
    // The end of the element cannot be reached from an endless loop, but is needed to cut that loop.
    let reaches_end = func.element_end().is_none_or(|end| cfg.is_reachable(end));
    for (block, data) in func.blocks.iter_mut() {
        if cfg.is_reachable(block) {
            data.insts.retain(|&inst| live[inst]);
        } else if reaches_end {
            *data = BlockData::default();
        }
    }
}
