//! Keeps a patch from undoing what another agent has redefined.
//!
//! Once an agent has patched a class, HotSpot keeps its first class file, and starts each retransformation from that.
//! Before JDK 20 it does so even if the class has been redefined since (JDK-7124710). So the class file of the last
//! redefinition is kept here.

use crate::classes::Weak;
use crate::vm::members::REDEFINITIONS;
use crate::{Env, Object, Tool, args};
use parking_lot::Mutex;

const FIRST_MENDED_JDK: u32 = 20;

static REDEFINED: Mutex<Vec<Redefined>> = Mutex::new(Vec::new());

struct Redefined {
    class: Weak,
    current: Option<Vec<u8>>,
    /// The JVM may yet turn it down. It has taken it once the class's count of redefinitions is past this one.
    offered: Option<(u64, Vec<u8>)>,
}

/// For a class that is being redefined or retransformed with these bytes: those that it should get in their place.
pub fn last_redefinition(tool: Tool, env: Env, class: Object, bytes: &[u8]) -> Option<Vec<u8>> {
    if tool.property("java.vm.specification.version")?.parse::<u32>().ok()? >= FIRST_MENDED_JDK {
        return None;
    }
    let caller = tool.frame(0)?.method;
    let caller = tool.methods(tool.holder(caller)?)?.into_iter().find(|method| method.jni.id() == caller)?.name;
    let count = REDEFINITIONS.bits(env, args![class]).ok()?;

    let mut all = REDEFINED.lock();
    all.retain(|one| !env.same(one.class.0, Object::NULL));
    let position = all.iter().position(|one| env.same(one.class.0, class));
    let mut one = position.map(|position| all.swap_remove(position));
    if let Some(one) = &mut one
        && let Some((_, taken)) = one.offered.take().filter(|(before, _)| count > *before)
    {
        one.current = Some(taken);
    }
    if &*caller == "redefineClasses0" {
        let new = || Redefined { class: Weak(env.weak(class)), current: None, offered: None };
        one.get_or_insert_with(new).offered = Some((count, bytes.to_vec()));
    }
    let last = one.as_ref().filter(|_| &*caller == "retransformClasses0").and_then(|one| one.current.clone());
    all.extend(one);
    last
}
