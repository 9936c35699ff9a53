//! Where control goes after each block.
//!
//! After a divergent branch, lanes are at both targets, and control can go to only one. So each block has a set of
//! *pending* blocks: later ones in which lanes may be waiting while it runs. Control goes on to the first block in the
//! order that is a target or pending, and hands it the rest as pending. No block with lanes is passed over, since every
//! such block is in that set, and none of the set comes before the one that is chosen.
//!
//! A uniform branch stays a branch: each side goes on with only its own target, so the other side is not run. If an
//! earlier block is pending, it runs first, and the target waits in turn.
//!
//! A divergent loop has its latch and its exits pending from its header on. The latch comes before the exits, so the
//! loop goes round until no lane reaches the latch, and only then do the lanes that have left it go on.
//!
//! The sets are static, so a block may be reached with an empty mask. Unless it only does a little arithmetic, it then
//! skips to the first pending block. So uniform loads, stores and branches run only for a lane that has passed the
//! guards in front of them.

use super::Linearizer;
use crate::order::Graph;
use crate::shapes::{Shape, UNIFORM};
use crate::{End, Pause, Stmt};
use sunda_ir::{Block, Counted, Loop, Op, Terminator, Value};

/// The most instructions that are run with no lane on, to save a test.
const MAX_EMPTY_WORK: usize = 12;
/// The most iterations of an innermost loop that has no poll.
const MAX_UNPOLLED: i128 = 64;

impl Linearizer<'_> {
    /// In a loop's header.
    pub(super) fn start_iteration(&mut self, id: Loop) {
        let graph = self.graph;
        let latch = graph.position[graph.loops[id].latch];
        if graph.lane_loops.contains_key(&id) {
            self.start_vector(id);
            self.pending[self.block].insert(latch);
        } else if self.shapes.divergent_loops[id] {
            self.pending[self.block].insert(latch);
            self.pending[self.block].extend(graph.exits(id).map(|(_, exit)| graph.position[exit]));
        }
    }

    /// Whether the block is cheap, and harmless when no lane is on.
    pub(super) fn can_run_empty(&self) -> bool {
        let graph = self.graph;
        let func = graph.func;
        let data = &func[self.block];
        let is_cheap = |&inst: &Value| func.is_cheap(inst) || func[inst].op == Op::Emit;
        let ends_under_mask = match &data.end {
            _ if graph.tested_in(self.block).is_some() => true,
            Terminator::Jump(target, _) => {
                graph.loops.headed_by(*target).is_none()
                    && func[*target].params.iter().all(|&param| self.shapes.of(param) == Shape::Varying)
            }
            Terminator::Branch(condition, _) => self.shapes.seen_from(self.block, *condition) != UNIFORM,
            Terminator::Return => true,
        };
        ends_under_mask && data.insts.len() <= MAX_EMPTY_WORK && data.insts.iter().all(is_cheap)
    }

    /// Leaves the block if it has no lane, and goes on where it has some.
    pub(super) fn skip_if_empty(&mut self) {
        let mask = self.mask(self.block);
        let any = self.code.any(mask);
        let [has_lanes, is_empty] = self.code.branch(any, None);
        self.code.switch_to(is_empty);
        self.jump_ahead(&[]);
        self.code.switch_to(has_lanes);
    }

    pub(super) fn lower_terminator(&mut self) {
        let graph = self.graph;
        let block = self.block;
        let mask = self.mask(block);
        if let Some(id) = graph.tested_in(block) {
            return self.jump_ahead(&[graph.loops[id].latch]);
        }
        match &graph.func[block].end {
            Terminator::Return => {}
            Terminator::Jump(target, args) => {
                self.pass_arguments(*target, args);
                self.take_edge(*target, mask);
                match graph.latched_by(block) {
                    Some(id) => self.jump_back(id),
                    None if self.may_be_empty[block] => self.jump_ahead(&[*target]),
                    None => self.jump_with_lanes(*target),
                }
            }
            &Terminator::Branch(condition, targets) if self.shapes.seen_from(block, condition) == UNIFORM => {
                let condition = self.operand(condition);
                for (label, target) in self.code.branch(condition, None).into_iter().zip(targets) {
                    self.code.switch_to(label);
                    self.take_edge(target, mask);
                    self.jump_with_lanes(target);
                }
            }
            &Terminator::Branch(condition, targets) => {
                self.split_mask(condition, targets);
                self.jump_ahead(&targets);
            }
        }
    }

    /// Goes to the first block that is pending or among `targets`. If there is none, the kernel returns.
    pub(super) fn jump_ahead(&mut self, targets: &[Block]) {
        let Some(next) = self.jump_to_first(targets) else { return };
        // Only an edge with lanes enters a loop, and the entry has all lanes.
        let is_from_preheader = self.block == self.graph.func.entry() || self.graph.loops.headed_by(next).is_some();
        self.may_be_empty[next] |= !is_from_preheader;
    }

    /// The same for one target that is sure to have lanes.
    pub(super) fn jump_with_lanes(&mut self, target: Block) {
        let is_next = self.pending[self.block].first().is_none_or(|&first| self.graph.position[target] <= first);
        if is_next {
            self.jump_to_first(&[target]);
        } else {
            self.jump_ahead(&[target]);
        }
    }

    fn jump_to_first(&mut self, targets: &[Block]) -> Option<Block> {
        let mut waiting = self.pending[self.block].clone();
        waiting.extend(targets.iter().map(|&target| self.graph.position[target]));
        let next = self.graph.order[waiting.pop_first()?];
        self.pending[next].extend(waiting);
        let label = *self.labels[next].get_or_insert_with(|| self.code.new_label());
        self.code.end(End::Jump(label));
        Some(next)
    }

    /// Takes a loop's back edge.
    pub(super) fn jump_back(&mut self, id: Loop) {
        if self.needs_poll(id) {
            self.code.push(Stmt::Poll(Pause::default()));
        }
        self.code.end(End::Jump(self.labels[self.graph.loops[id].header].expect("the header came first")));
    }

    /// The VM must not wait long for a safepoint. A loop in which lanes take turns goes round once for each lane at
    /// most, and a short innermost loop ends soon too.
    fn needs_poll(&self, id: Loop) -> bool {
        let Graph { func, cfg, loops, homes, .. } = self.graph;
        let takes_turns = func[loops[id].header].insts.iter().any(|&inst| func[inst].op == Op::FirstAt);
        let range = Counted::find(func, cfg, loops, homes, id).and_then(|counted| counted.range(func));
        let is_short = !loops.has_inner_loops(id) && range.is_some_and(|(lo, hi)| hi - lo < MAX_UNPOLLED);
        !takes_turns && !is_short
    }
}
