//! Which atomic operations may run in lanes.
//!
//! Lanes are not threads. They go through the code in step, so one that waited for another would wait for ever, and
//! elements that counted each other would find more at work than the pool has threads. So a kernel keeps its atomic
//! operations only if all of this holds, and otherwise each element leaves at its first one:
//!
//! 1. The kernel has all that matters. Some path leads from each operation to the end of the element, and the last sink
//!    runs none of the program's code. [What else an element may run](super::unseen) neither waits nor reads an atomic,
//!    and at most increments one whose number nobody uses. Code that cannot be read is allowed only beside a single
//!    operation whose result is dropped and after which no element gives up: that is over before anything can see it.
//! 2. No operation takes back another, as a decrement does an increment. Two on the same counter both only add.
//! 3. At most one has its result used. If it is the element's only operation on numbers of its size, the lanes' results
//!    are those of running their elements one after another. Otherwise all of those only add, so that the result is a
//!    ticket and says nothing of who else is under way. No loop around it may wait for a certain ticket.
//!
//! The seed of a `Random` is exempt: nothing else can reach it, and any order of draws is one that threads could have.
//! So is a kernel that takes up a single element.

use super::Parser;
use super::unseen::Unseen;
use crate::{Entry, Site};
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

/// What the paths behind an operation do.
#[derive(Default)]
struct Sequel {
    /// Whether one gets to the end of the element.
    may_end: bool,
    may_give_up: bool,
    meets_unlinked: bool,
}

impl Parser<'_> {
    /// At the end of a pass. If some operation is not shown harmless, the next pass gives up at all of them.
    pub(super) fn check_updates(&mut self) {
        let is_alone = self.request.is_none_or(|request| matches!(request.entry, Entry::Resume(_)));
        if self.updates.is_empty() || self.hindsight.stale.is_some() || is_alone {
            return;
        }
        let unseen = self.unseen_code();
        let (graph, updates) = (Graph::new(&self.func, self.done), &self.updates);
        let sequels: Vec<Sequel> = updates.iter().map(|update| graph.sequel(update)).collect();
        let is_any_used = updates.iter().any(|update| update.is_result_used);
        let tolerates_unseen = match unseen {
            Unseen::Quiet => true,
            Unseen::Increments => !is_any_used,
            Unseen::CallsUnknown => !is_any_used && matches!(sequels[..], [Sequel { may_give_up: false, .. }]),
            Unseen::Synchronizes => false,
        };
        let is_open_ended = self.may_wait || self.request.is_some_and(|request| request.last_sink_runs_program);
        let is_whole = tolerates_unseen && !is_open_ended && sequels.iter().all(|sequel| sequel.may_end);
        if is_whole && graph.are_harmless(updates) {
            return;
        }
        // Once Java has linked what lies there, the next kernel will see more.
        let is_early = sequels.iter().any(|sequel| !sequel.may_end && sequel.meets_unlinked);
        let cause = if is_early { Cause::Unlinked } else { Cause::Unsupported };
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
        let graph = Graph::new(&self.func, self.done);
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

impl<'a> Graph<'a> {
    fn new(func: &'a Function, done: Block) -> Graph<'a> {
        let cfg = Cfg::new(func);
        Graph { func, loops: Loops::new(&cfg), homes: cfg.homes(func), done }
    }

    /// From the inside out, without the element loop.
    fn inner_loops_around(&self, inst: Value) -> impl Iterator<Item = Loop> {
        let around = self.homes[inst].into_iter().flat_map(|home| self.loops.around(home));
        around.filter(|&id| self.loops[id].parent.is_some())
    }

    /// There is none where no path got through a call, and so that was taken out again.
    fn sequel(&self, update: &Update) -> Sequel {
        let mut sequel = Sequel::default();
        let mut visited = FxHashSet::default();
        let mut work = Vec::from_iter(self.homes[update.inst]);
        while let Some(block) = work.pop() {
            sequel.may_end |= block == self.done;
            if block == self.done || !visited.insert(block) {
                continue;
            }
            let exit = self.func[block].insts.iter().find(|&&inst| self.func.gives_up(inst));
            let Some(guard) = exit.and_then(|&exit| self.func[exit].op.guard()) else {
                work.extend(self.func[block].end.successors());
                continue;
            };
            sequel.may_give_up = true;
            sequel.meets_unlinked |= guard.cause == Cause::Unlinked;
        }
        sequel
    }

    /// Rules 2 and 3.
    fn are_harmless(&self, updates: &[Update]) -> bool {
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
