//! Joins a block with the one that only it jumps to. The end of the element stays a block of its own, since paths
//! that give up may yet be sent there.

use sunda_ir::{Cfg, Function, Terminator};

/// Blocks with one predecessor have no parameters by now.
pub(crate) fn merge(func: &mut Function) {
    let cfg = Cfg::new(func);
    let end = func.element_end();
    for &block in &cfg.order {
        while let Terminator::Jump(next, _) = func[block].end {
            if cfg.preds[next].len() != 1 || Some(next) == end || !func[next].params.is_empty() {
                break;
            }
            let absorbed = std::mem::take(&mut func[next]);
            func[block].insts.extend(absorbed.insts);
            func[block].end = absorbed.end;
        }
    }
}
