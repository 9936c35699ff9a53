//! Removes block parameters that always get the same value.

use crate::replacements::Replacements;
use sunda_ir::{Block, Cfg, Function, Terminator, Value};

/// Says whether there were any.
pub(crate) fn remove_trivial(func: &mut Function) -> bool {
    let cfg = Cfg::new(func);
    let mut replacements = Replacements::default();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &cfg.order {
            for (index, &param) in func[block].params.iter().enumerate() {
                let incoming = cfg.preds[block].iter().map(|&pred| replacements.resolve(func[pred].end.args()[index]));
                let mut others: Vec<Value> = incoming.filter(|&value| value != param).collect();
                others.dedup();
                if let [only] = others[..]
                    && replacements.resolve(param) == param
                {
                    replacements.insert(param, only);
                    changed = true;
                }
            }
        }
    }
    retain(func, &cfg, |param| replacements.resolve(param) == param);
    replacements.apply(func)
}

/// Drops the other parameters, and their arguments.
pub(crate) fn retain(func: &mut Function, cfg: &Cfg, keep: impl Fn(Value) -> bool) {
    for &block in &cfg.order {
        let kept: Vec<bool> = func[block].params.iter().map(|&param| keep(param)).collect();
        let filter = |values: &mut Vec<Value>| {
            let mut kept = kept.iter();
            values.retain(|_| kept.next() == Some(&true));
        };
        filter(&mut func[block].params);
        for &pred in &cfg.preds[block] {
            if let Terminator::Jump(_, args) = &mut func[pred].end {
                filter(args);
            }
        }
    }
}

/// What each predecessor passes for one parameter.
pub(crate) fn incoming(func: &Function, cfg: &Cfg, block: Block, index: usize) -> Vec<Value> {
    cfg.preds[block].iter().map(|&pred| func[pred].end.args()[index]).collect()
}
