//! Computes both arms of a small branch, and selects. Lanes would run both anyway, and this way the result does not
//! wait for their masks. Before it is lowered, it does
//! so only between constants, as a method that returns a boolean does. Its caller then tests the condition itself.

use sunda_ir::{Block, Cfg, Function, Op, Stage, Stamp, Terminator, Value};

/// The most instructions in one arm.
const MAX_ARM: usize = 8;

/// Whether anything changed.
pub(crate) fn flatten(func: &mut Function) -> bool {
    let mut changed = false;
    for block in Cfg::new(func).order.into_iter().rev() {
        let Terminator::Branch(condition, targets) = func[block].end else { continue };
        let [Some((join, yes)), Some((other, no))] = targets.map(|target| arm(func, target)) else { continue };
        if join != other {
            continue;
        }
        for inst in targets.into_iter().flat_map(|target| std::mem::take(&mut func[target]).insts).collect::<Vec<_>>() {
            // What the branch showed does not hold in front of it.
            func[inst].stamp = Stamp::any(func.kind(inst));
            func[block].insts.push(inst);
        }
        let args = yes.into_iter().zip(no).map(|(x, y)| func.build(block, Op::Select, &[condition, x, y])).collect();
        func[block].end = Terminator::Jump(join, args);
        changed = true;
    }
    changed
}

/// Where a block of cheap arithmetic goes, and with what.
fn arm(func: &Function, block: Block) -> Option<(Block, Vec<Value>)> {
    let is_cheap = |&inst: &Value| func.is_cheap(inst);
    let Terminator::Jump(target, args) = &func[block].end else { return None };
    if func.stage != Stage::Lowered {
        let are_constants = !args.is_empty() && args.iter().all(|&arg| func.as_int(arg).is_some());
        return (are_constants && func[block].insts.is_empty()).then(|| (*target, args.clone()));
    }
    (func[block].insts.len() <= MAX_ARM && func[block].insts.iter().all(is_cheap)).then(|| (*target, args.clone()))
}
