//! What a kernel can reach from its arguments, found as in Steensgaard, *Points-to Analysis in Almost Linear Time*
//! (1996): references that meet in a parameter or a select share a node, and so do those loaded from one place of it.
//! An argument keeps a node to itself, since static fields may be looked for in nothing else.

use crate::terms::Terms;
use rustc_hash::{FxHashMap, FxHashSet};
use sunda_ir::{Cfg, Function, Kind, Op, Terminator, Value};
use sunda_kernel::{Reach, Use};

#[derive(Default)]
struct Nodes {
    /// The value that stands for another, if it does not stand for itself.
    leaders: FxHashMap<Value, Value>,
    /// Arguments, and values that may be them.
    flows: Vec<(Value, Value)>,
}

impl Nodes {
    fn leader(&self, value: Value) -> Value {
        std::iter::successors(Some(value), |value| self.leaders.get(value).copied()).last().unwrap_or(value)
    }

    /// Whether they were apart.
    fn unite(&mut self, a: Value, b: Value) -> bool {
        let a = self.leader(a);
        let b = self.leader(b);
        a != b && self.leaders.insert(a.max(b), a.min(b)).is_none()
    }

    fn flow(&mut self, func: &Function, from: Value, to: Value) {
        match func[from].op {
            _ if func.kind(to) != Kind::Ref => {}
            Op::Const(_) => {}
            Op::Arg(_) => self.flows.push((from, to)),
            _ => _ = self.unite(from, to),
        }
    }
}

/// Also gives the accesses that go through a [window](Use::index). There are none without `may_have_windows`.
pub(crate) fn find(func: &Function, may_have_windows: bool) -> (Reach, FxHashSet<Value>) {
    let mut nodes = Nodes::default();
    let mut accesses = Vec::new();
    let mut stacked = Vec::new();
    for block in Cfg::new(func).order {
        for &inst in &func[block].insts {
            match func[inst].op {
                Op::Select => func[inst].args[1..].iter().for_each(|&arg| nodes.flow(func, arg, inst)),
                Op::Read(access) if access.arena().is_some() => stacked.push((inst, None)),
                Op::Write(access) if access.arena().is_some() => stacked.push((inst, Some(func[inst].args[2]))),
                Op::Read(access) | Op::Write(access) => accesses.push((inst, func[inst].args[0], access)),
                _ => {}
            }
        }
        if let Terminator::Jump(target, args) = &func[block].end {
            args.iter().zip(&func[*target].params).for_each(|(&arg, &param)| nodes.flow(func, arg, param));
        }
    }
    // A reference from scratch memory may be any that was put there.
    let references =
        stacked.iter().map(|&(inst, stored)| stored.unwrap_or(inst)).filter(|&value| func.kind(value) == Kind::Ref);
    if let Some(&(loaded, _)) = stacked.iter().find(|(inst, _)| func.kind(*inst) == Kind::Ref) {
        references.for_each(|value| nodes.flow(func, value, loaded));
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        let mut first = FxHashMap::default();
        for &(inst, object, access) in accesses.iter().filter(|(inst, ..)| func.kind(*inst) == Kind::Ref) {
            changed |= nodes.unite(inst, *first.entry((nodes.leader(object), access)).or_insert(inst));
        }
    }

    let mut reach = Reach::default();
    let mut numbers = FxHashMap::default();
    let mut node = |reach: &mut Reach, value| {
        *numbers.entry(nodes.leader(value)).or_insert_with(|| {
            reach.nodes.push(Vec::new());
            reach.nodes.len() - 1
        })
    };
    let mut terms = Terms::new(func);
    let mut indexes = FxHashMap::default();
    // One access that may go anywhere needs all of the array.
    let mut whole = FxHashSet::default();
    for &(inst, object, access) in &accesses {
        let Some(&index) = func.address(inst).get(1) else { continue };
        match may_have_windows.then(|| terms.of_index(index)).flatten() {
            Some(term) => _ = indexes.insert(inst, term),
            None => _ = whole.insert((nodes.leader(object), access.alias)),
        }
    }
    for (inst, object, access) in accesses {
        if whole.contains(&(nodes.leader(object), access.alias)) {
            indexes.remove(&inst);
        }
        let leads_to = (func.kind(inst) == Kind::Ref).then(|| node(&mut reach, inst));
        let holder = node(&mut reach, object);
        let used = Use { access, stores: func[inst].op.has_effect(), leads_to, index: indexes.get(&inst).copied() };
        let uses = &mut reach.nodes[holder];
        if !uses.contains(&used) {
            uses.push(used);
        }
    }
    let arguments = func.insts.keys().filter(|&value| func[value].args.is_empty()).map(|value| (value, value));
    for (argument, value) in arguments.chain(nodes.flows.iter().copied()) {
        if let (Op::Arg(index), Kind::Ref) = (func[argument].op, func.kind(argument)) {
            let root = (index as usize, node(&mut reach, value));
            reach.roots.push(root);
        }
    }
    (Reach { terms: terms.finish(), ..reach }, indexes.into_keys().collect())
}
