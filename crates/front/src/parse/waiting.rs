//! Which atomic operations may run in lanes.
//!
//! Lanes are not threads. They go through the code in step, so one that waited for another would wait for ever, and
//! elements that counted each other would find more at work than the pool has threads. So a kernel keeps its atomic
//! operations only if all of this holds, and otherwise each element leaves at its first one:
//!
//! 1. The kernel has all that matters. Some path leads from each operation to the end of the element, and the last sink
//!    runs none of the program's code. [What else an element may run](super::uncompiled) neither waits nor reads an
//!    atomic, and at most increments one whose number nobody uses. Code that cannot be read is allowed only beside a
//!    single operation whose result is dropped and after which no element gives up: that is over before anything can
//!    see it.
//! 2. No operation takes back another, as a decrement does an increment. Two on the same counter both only add.
//! 3. At most one has its result used. If it is the element's only operation on numbers of its size, the lanes' results
//!    are those of running their elements one after another. Otherwise all of those only add, so that the result is a
//!    ticket and says nothing of who else is under way. No loop around it may wait for a certain ticket.
//!
//! The seed of a `Random` is exempt: nothing else can reach it, and any order of draws is one that threads could have.
//! So is a kernel that takes up a single element.
//!
//! Why that is enough: each operation is atomic for other threads too, so the totals are right in any order. Java lets
//! an element wait for another, or count it, only by a read that synchronizes. By rule 1 every such read is the result
//! of an operation in the kernel, and by rule 3 that result is one which threads could have given, and ends no loop.
//! Rule 2 keeps a thread outside the stream from seeing more elements under way than the pool has threads. It takes two
//! addresses for one counter only if the program gets them in the same way.

use super::Parser;
use super::uncompiled::Behavior;
use crate::{Entry, Site};
use rustc_hash::FxHashSet;
use sunda_ir::{AtomicOp, Block, Cause, Cfg, Function, Homes, Loop, Loops, Op, Terminator, Value};

/// How far back two addresses are compared.
const MAX_DEPTH: usize = 8;

/// An addition, or the compare-and-swap of one of the JDK's loops that apply a function.
pub(crate) struct Update {
    pub inst: Value,
    pub is_result_used: bool,
    /// The program's bytecode that led to it.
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
struct PathsAfter {
    /// Whether one gets to the end of the element.
    may_end: bool,
    may_give_up: bool,
    meets_unlinked: bool,
}

impl Parser<'_> {
    /// At the end of a pass. If some operation is not shown harmless, the next pass gives up at all of them.
    pub(super) fn check_updates(&mut self) {
        let is_alone = self.request.is_none_or(|request| !matches!(request.entry, Entry::Elements { .. }));
        if self.updates.is_empty() || self.findings.invalidated_by.is_some() || is_alone {
            return;
        }
        let uncompiled = self.uncompiled_behavior();
        let graph = Graph::new(&self.func, self.done);
        let updates = &self.updates;
        let afters: Vec<PathsAfter> = updates.iter().map(|update| graph.paths_after(update)).collect();
        let is_any_used = updates.iter().any(|update| update.is_result_used);
        let tolerates_uncompiled = match uncompiled {
            Behavior::Quiet => true,
            Behavior::Increments => !is_any_used,
            Behavior::CallsUnknown => !is_any_used && matches!(afters[..], [PathsAfter { may_give_up: false, .. }]),
            Behavior::Synchronizes => false,
        };
        let is_open_ended = self.may_wait || self.request.is_some_and(|request| request.last_sink_runs_program);
        let has_all_that_matters = tolerates_uncompiled && !is_open_ended && afters.iter().all(|after| after.may_end);
        if has_all_that_matters && graph.are_harmless(updates) {
            return;
        }
        // Once Java has linked what lies there, the next kernel will see more.
        let is_early = afters.iter().any(|after| !after.may_end && after.meets_unlinked);
        log::debug!("{} atomic operations are left to Java; uncompiled code: {uncompiled:?}", updates.len());
        let cause = if is_early { Cause::Unlinked } else { Cause::Unsupported };
        for update in updates {
            self.findings.left_to_java.insert(update.site.shown, cause);
            self.findings.invalidated_by = Some(update.site.clone());
        }
    }

    /// A parallel stream inside the element has been given one thread, on which its elements would wait for ever.
    pub(super) fn check_inner_streams(&mut self) {
        if self.may_wait && self.sequential_stream.is_some() {
            self.findings.inner_elements_may_wait = true;
            self.findings.invalidated_by = self.sequential_stream.take();
        }
    }

    /// A GPU may work on a copy of the heap, where a loop would never see what another thread stores.
    pub(super) fn check_draws(&mut self) {
        if self.shared_draws.is_empty() || self.findings.invalidated_by.is_some() {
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
                self.findings.left_to_java.insert(site.shown, Cause::Unsupported);
                self.findings.invalidated_by = Some(site.clone());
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
    fn paths_after(&self, update: &Update) -> PathsAfter {
        let mut after = PathsAfter::default();
        let mut visited = FxHashSet::default();
        let mut work = Vec::from_iter(self.homes[update.inst]);
        while let Some(block) = work.pop() {
            after.may_end |= block == self.done;
            if block == self.done || !visited.insert(block) {
                continue;
            }
            let exit = self.func[block].insts.iter().find(|&&inst| self.func.gives_up(inst));
            let Some(guard) = exit.and_then(|&exit| self.func[exit].op.guard()) else {
                work.extend(self.func[block].end.successors());
                continue;
            };
            after.may_give_up = true;
            after.meets_unlinked |= guard.cause == Cause::Unlinked;
        }
        after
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
        let first = &self.func[x];
        let second = &self.func[y];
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
    let mut tainted = FxHashSet::from_iter([value]);
    let mut known = 0;
    while known < tainted.len() {
        known = tainted.len();
        for data in blocks.iter().map(|&block| &func[block]) {
            for &inst in &data.insts {
                if func[inst].args.iter().any(|arg| tainted.contains(arg)) {
                    tainted.insert(inst);
                }
            }
            if let Terminator::Jump(target, args) = &data.end {
                for (&param, arg) in func[*target].params.iter().zip(args) {
                    if tainted.contains(arg) {
                        tainted.insert(param);
                    }
                }
            }
        }
    }
    blocks
        .iter()
        .any(|&block| matches!(func[block].end, Terminator::Branch(condition, _) if tainted.contains(&condition)))
}
