//! Which atomic operations may run in lanes.
//!
//! Lanes are not threads. They go through the code in step, so one that waited for another would wait for ever, and
//! elements that counted each other would find more at work than the pool has threads. So a kernel keeps its atomic
//! operations only if all of this holds, and otherwise each element leaves at its first one:
//!
//! 1. The kernel has all of them. No element may leave it to wait or to read an atomic, the last sink runs none of the
//!    program's code, and some path leads from each operation to the end of the element.
//! 2. No operation takes back another, as a decrement does an increment. Two on the same counter both only add.
//! 3. At most one has its result used. If it is the element's only operation on numbers of its size, the lanes' results
//!    are those of running their elements one after another. Otherwise all of those only add, so that the result is a
//!    ticket and says nothing of who else is under way. No loop around it may wait for a certain ticket.
//!
//! The seed of a `Random` is exempt: nothing else can reach it, and any order of draws is one that threads could have.

use super::Parser;
use crate::Site;
use rustc_hash::FxHashSet;
use sunda_ir::{AtomicOp, Block, Cause, Cfg, Function, Homes, Loop, Loops, Op, Terminator, Value};

/// How far back two addresses are compared.
const MAX_DEPTH: usize = 8;

/// An addition, or the compare-and-swap of one of the JDK's loops that apply a function.
pub(super) struct Update {
    pub inst: Value,
    pub is_result_used: bool,
    /// The user's bytecode that led to it.
    pub site: Site,
}

struct Graph<'a> {
    func: &'a Function,
    loops: Loops,
    homes: Homes,
    /// The latch of the element loop.
    done: Block,
}

/// What lies behind an operation.
#[derive(PartialEq, Eq)]
enum Sequel {
    /// A path to the end of the element.
    Seen,
    /// None yet, but the next kernel will see more.
    Unlinked,
    Unseen,
}

impl Parser<'_> {
    /// At the end of a pass. If some operation is not shown harmless, the next pass gives up at all of them.
    pub(super) fn check_updates(&mut self) {
        if self.updates.is_empty() || self.hindsight.stale.is_some() {
            return;
        }
        let cfg = Cfg::new(&self.func);
        let graph = Graph { func: &self.func, loops: Loops::new(&cfg), homes: cfg.homes(&self.func), done: self.done };
        // A call that no path gets through has been taken out again.
        let updates: Vec<&Update> = self.updates.iter().filter(|update| graph.homes[update.inst].is_some()).collect();
        let is_open_ended = self.may_wait || self.request.is_some_and(|request| request.last_sink_runs_program);
        let sequels: Vec<Sequel> = updates.iter().map(|update| graph.sequel(update)).collect();

        let cause = if is_open_ended || sequels.contains(&Sequel::Unseen) || !graph.are_harmless(&updates) {
            Cause::Unsupported
        } else if sequels.contains(&Sequel::Unlinked) {
            Cause::Unlinked
        } else {
            return;
        };
        for update in updates {
            self.hindsight.left_to_java.insert(update.site.shown, cause);
            self.hindsight.stale = Some(update.site.clone());
        }
    }

    /// A GPU may work on a copy of the heap, where a loop would never see what another thread stores.
    pub(super) fn check_draws(&mut self) {
        if self.shared_draws.is_empty() || self.hindsight.stale.is_some() {
            return;
        }
        let cfg = Cfg::new(&self.func);
        let graph = Graph { func: &self.func, loops: Loops::new(&cfg), homes: cfg.homes(&self.func), done: self.done };
        let is_shared_load = |inst: Value| match self.func[inst].op {
            Op::Load(place) => !sunda_ir::alias::is_private(place.alias()),
            _ => false,
        };
        for (draw, site) in &self.shared_draws {
            let outermost = graph.inner_loops_around(*draw).last();
            if outermost.is_some_and(|id| self.func.insts_in(&graph.loops[id].blocks).any(is_shared_load)) {
                self.hindsight.left_to_java.insert(site.shown, Cause::Unsupported);
                self.hindsight.stale = Some(site.clone());
            }
        }
    }
}

impl Graph<'_> {
    /// From the inside out, without the element loop.
    fn inner_loops_around(&self, inst: Value) -> impl Iterator<Item = Loop> {
        let around = self.homes[inst].into_iter().flat_map(|home| self.loops.around(home));
        around.filter(|&id| self.loops[id].parent.is_some())
    }

    fn sequel(&self, update: &Update) -> Sequel {
        let mut sequel = Sequel::Unseen;
        let mut visited = FxHashSet::default();
        let mut work = Vec::from_iter(self.homes[update.inst]);
        while let Some(block) = work.pop() {
            if block == self.done {
                return Sequel::Seen;
            } else if !visited.insert(block) {
                continue;
            }
            let exit = self.func[block].insts.iter().find(|&&inst| self.func.gives_up(inst));
            match exit.and_then(|&exit| self.func[exit].op.guard()).map(|guard| guard.cause) {
                None => work.extend(self.func[block].end.successors()),
                Some(Cause::Unlinked) => sequel = Sequel::Unlinked,
                // The next kernel can learn the class only there, and this element has learned nothing of others.
                Some(Cause::Class) if !update.is_result_used => return Sequel::Seen,
                Some(_) => {}
            }
        }
        sequel
    }

    /// Rules 2 and 3.
    fn are_harmless(&self, updates: &[&Update]) -> bool {
        for (position, first) in updates.iter().enumerate() {
            for second in &updates[..position] {
                let may_meet = self.func.kind(first.inst) == self.func.kind(second.inst)
                    && (first.is_result_used || second.is_result_used || self.is_same_counter(first, second));
                let are_both_used = first.is_result_used && second.is_result_used;
                if are_both_used || (may_meet && !(self.only_adds(first) && self.only_adds(second))) {
                    return false;
                }
            }
        }
        updates.iter().filter(|update| update.is_result_used).all(|update| !self.may_wait_for_result(update))
    }

    fn only_adds(&self, update: &Update) -> bool {
        let inst = &self.func[update.inst];
        inst.op == Op::Atomic(AtomicOp::Add) && self.func[inst.args[2]].stamp.is_non_negative()
    }

    fn is_same_counter(&self, first: &Update, second: &Update) -> bool {
        let [first, second] = [first, second].map(|update| &self.func[update.inst].args[..2]);
        first.iter().zip(second).all(|(&x, &y)| self.is_same(x, y, MAX_DEPTH))
    }

    /// Whether the program gets both values in the same way. Past the depth, it is taken to.
    fn is_same(&self, x: Value, y: Value, depth: usize) -> bool {
        let [x, y] = [x, y].map(|value| self.func.unrefined(value));
        let (first, second) = (&self.func[x], &self.func[y]);
        let are_alike = first.op == second.op && !first.args.is_empty() && first.args.len() == second.args.len();
        let mut operands = first.args.iter().zip(&second.args);
        x == y || (are_alike && (depth == 0 || operands.all(|(&x, &y)| self.is_same(x, y, depth - 1))))
    }

    fn may_wait_for_result(&self, update: &Update) -> bool {
        // The innermost loop around a compare-and-swap is the JDK's own, in which some lane always gets on.
        let retries = usize::from(self.func[update.inst].op == Op::Atomic(AtomicOp::SwapIf));
        let outermost = self.inner_loops_around(update.inst).skip(retries).last();
        outermost
            .is_some_and(|id| !self.only_adds(update) || decides_branch(self.func, &self.loops[id].blocks, update.inst))
    }
}

/// Whether one of the blocks ends in a branch on something that they compute from the value.
fn decides_branch(func: &Function, blocks: &[Block], value: Value) -> bool {
    let (mut tainted, mut known) = (FxHashSet::from_iter([value]), 0);
    while std::mem::replace(&mut known, tainted.len()) != tainted.len() {
        for data in blocks.iter().map(|&block| &func[block]) {
            for &inst in &data.insts {
                tainted.extend(func[inst].args.iter().any(|arg| tainted.contains(arg)).then_some(inst));
            }
            if let Terminator::Jump(target, args) = &data.end {
                let params = func[*target].params.iter().zip(args).filter(|(_, arg)| tainted.contains(arg));
                tainted.extend(Vec::from_iter(params.map(|(&param, _)| param)));
            }
        }
    }
    blocks
        .iter()
        .any(|&block| matches!(func[block].end, Terminator::Branch(condition, _) if tainted.contains(&condition)))
}
