//! Who has called one of the JDK's loops. The program's innermost frame tells one sequential stream from another.

use crate::state::agent;
use parking_lot::RwLock;
use rustc_hash::FxHashMap;
use std::sync::LazyLock;
use sunda_bytecode::Instruction;
use sunda_hotspot::{Env, Id, Jvm, Object, StackFrame};

/// No sequential stream has more of the JDK's frames under its loop.
pub const MAX_DEPTH: usize = 16;
const MAX_KNOWN: usize = 50_000;
/// A method that names none of these runs no stream of numbers.
const NUMERIC: [&str; 4] = ["IntStream", "LongStream", "DoubleStream", "setAll"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Owner {
    Program,
    Jdk,
    /// The JDK's code for parallel streams, or Sunda's.
    Pool,
}

static OWNERS: LazyLock<RwLock<FxHashMap<Id, Owner>>> = LazyLock::new(RwLock::default);

/// The frames are those under the loop's own. There is none for a part of a parallel stream.
pub fn find(env: Env, frames: &[StackFrame]) -> Option<StackFrame> {
    let mut owned = frames.iter().take(MAX_DEPTH).map(|frame| (*frame, owner(env, frame.method)));
    owned.find(|(_, owner)| *owner != Owner::Jdk).filter(|(_, owner)| *owner == Owner::Program).map(|(frame, _)| frame)
}

fn owner(env: Env, method: Id) -> Owner {
    if let Some(&known) = OWNERS.read().get(&method) {
        return known;
    }
    let tool = agent().tool;
    let read = || {
        let holder = tool.holder(method)?;
        let signature = tool.signature(holder)?;
        Some(match signature.strip_prefix("Ljava/util/stream/") {
            Some(class) if class.starts_with("Sunda") || class.contains("Task") => Owner::Pool,
            _ if tool.loader(holder)? == Object::NULL => Owner::Jdk,
            _ => Owner::Program,
        })
    };
    let owner = env.frame(|| Ok(read())).ok().flatten().unwrap_or(Owner::Pool);
    let mut owners = OWNERS.write();
    if owners.len() >= MAX_KNOWN {
        owners.clear();
    }
    owners.insert(method, owner);
    owner
}

/// Whether a stream that this frame runs may well compute. To find out for certain, a gate would have to open that all
/// streams pass.
pub fn seems_numeric(jvm: &Jvm, env: Env, caller: StackFrame) -> bool {
    let Some(body) = jvm.method(env, caller.method).and_then(|method| jvm.body(env, &method).ok()) else {
        return false;
    };
    let pool = &body.pool.constants;
    let is_numeric = |(_, instruction): &(u32, Instruction)| {
        let Instruction::Invoke(_, index) = *instruction else { return false };
        pool.member(index).is_ok_and(|callee| {
            let class = pool.class_name(callee.class).unwrap_or_default();
            NUMERIC.iter().any(|word| [class, callee.name, callee.descriptor].iter().any(|text| text.contains(word)))
        })
    };
    body.code.as_ref().is_ok_and(|code| code.instructions.iter().any(is_numeric))
}
