//! Turns control flow into masks where lanes part ways, and keeps it where they do not.
//!
//! Blocks are run in order. Each has a mask, to which the edges into it add their lanes, unless it is sure to get all
//! those of an earlier block. Each also has a set of
//! *pending* blocks: later ones in which lanes may be waiting. Control goes on to the first block that is either a
//! target or pending, and hands it the rest. A divergent loop has its latch and its exits pending, so it runs until no
//! lane reaches the latch.
//!
//! A block may thus be reached with no lane on. Unless it only does a little arithmetic, it then skips to the first
//! pending block. So uniform loads, stores and branches run only for a lane that has passed their guards.
//!
//! A loop's header clears the variables that the loop assigns, so that nothing is carried round by accident.

mod builder;
mod folds;
mod guards;
mod held;
mod lane_loops;
mod memory;
mod rows;
mod shadows;
mod values;

use crate::order::Graph;
use crate::shapes::{Shape, Shapes, UNIFORM};
use crate::{End, Label, Pause, Plan, Program, Stmt, Var};
use builder::Builder;
use cranelift_entity::SecondaryMap;
use lane_loops::Totals;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use sunda_deopt::Error;
use sunda_ir::{BinaryOp, Block, Counted, Kind, Loop, Op, Terminator, Value};
use sunda_kernel::TableBuilder;

/// The most instructions that are run with no lane on, to save a test.
const MAX_IDLE_WORK: usize = 12;
/// The most iterations of an innermost loop that has no poll.
const MAX_UNPOLLED: i128 = 64;

struct Linearizer<'a> {
    graph: &'a Graph<'a>,
    shapes: &'a Shapes<'a>,
    plan: Plan,
    tables: &'a mut TableBuilder,
    code: Builder,
    /// The block being turned into lane code.
    block: Block,
    labels: SecondaryMap<Block, Option<Label>>,
    masks: SecondaryMap<Block, Option<Var>>,
    /// Positions in the order.
    pending: SecondaryMap<Block, BTreeSet<usize>>,
    may_be_idle: SecondaryMap<Block, bool>,
    /// Such a block gets all the lanes of an earlier branch, less those that give up, and need not collect them.
    is_meeting: SecondaryMap<Block, bool>,
    /// A strided value's variable is uniform, and holds that of lane 0.
    vars: SecondaryMap<Value, Option<Var>>,
    shadows: BTreeMap<(Loop, Value), shadows::Shadow>,
    /// What the header of each loop clears.
    owned: FxHashMap<Option<Loop>, Vec<Var>>,
    /// How many iterations each lane loop has left.
    remaining: FxHashMap<Loop, Var>,
    /// For a fold, what each lane has added up so far.
    partials: FxHashMap<Value, Var>,
    after_effect: SecondaryMap<Block, bool>,
    /// The stores so far, inside a loop whose stores wait.
    held: Option<Vec<held::Held>>,
    totals: Totals,
}

pub(crate) fn linearize(
    graph: &Graph,
    shapes: &Shapes,
    plan: Plan,
    tables: &mut TableBuilder,
) -> Result<Program, Error> {
    let mut code = Builder::new(plan.lanes);
    let (start, totals) = (code.current(), Totals::new(&mut code, graph.func.output));
    let (labels, masks, pending, may_be_idle, is_meeting, vars, shadows, owned, remaining, partials) =
        Default::default();
    let (block, after_effect) = (graph.func.entry(), graph.func.after_effect(&graph.cfg, &graph.loops));
    let mut this = Linearizer {
        graph,
        shapes,
        plan,
        tables,
        code,
        block,
        labels,
        masks,
        pending,
        may_be_idle,
        is_meeting,
        vars,
        shadows,
        owned,
        remaining,
        partials,
        after_effect,
        held: None,
        totals,
    };
    this.declare_values();
    let all = this.code.constant(Kind::Bool, 1);
    this.set_mask(block, all);
    this.go_on(&[block], false);
    for &block in &graph.order {
        this.block = block;
        this.run_block()?;
    }
    for (owner, vars) in this.owned {
        let label = owner.and_then(|id| this.labels[graph.loops[id].header]).unwrap_or(start);
        this.code.program.runs[label].stmts.insert(0, Stmt::Clear(vars));
    }
    Ok(this.code.program)
}

impl Linearizer<'_> {
    fn run_block(&mut self) -> Result<(), Error> {
        let (graph, block) = (self.graph, self.block);
        // Paths to it have all given up.
        let Some(label) = self.labels[block] else { return Ok(()) };
        self.code.switch_to(label);
        if let Some(id) = graph.loops.headed_by(block) {
            self.start_iteration(id);
        }
        if let Some(id) = graph.latched_by(block).filter(|id| graph.lane_loops.contains_key(id)) {
            self.end_vector(id);
            return Ok(());
        }
        if self.is_main_exit(block) || self.is_meeting[block] {
            self.switch_off_gone();
        }
        if self.may_be_idle[block] && !self.can_run_idle() {
            self.skip_if_idle(None);
            self.may_be_idle[block] = false;
        }
        self.run_insts()?;
        if !graph.gives_up(block) {
            self.run_terminator();
        }
        Ok(())
    }

    fn start_iteration(&mut self, id: Loop) {
        let graph = self.graph;
        if graph.lane_loops.contains_key(&id) {
            self.start_vector(id);
            self.hold(&[graph.loops[id].latch]);
        } else if self.shapes.divergent_loops[id] {
            self.hold(&graph.exits(id).map(|(_, to)| to).chain([graph.loops[id].latch]).collect::<Vec<_>>());
        }
    }

    fn hold(&mut self, blocks: &[Block]) {
        self.pending[self.block].extend(blocks.iter().map(|&block| self.graph.position[block]));
    }

    fn can_run_idle(&self) -> bool {
        let (graph, func, block) = (self.graph, self.graph.func, self.block);
        let is_cheap = |&inst: &Value| func.is_cheap(inst) || func[inst].op == Op::Emit;
        let leaves_by_mask = match &func[block].end {
            _ if graph.tested_in(block).is_some() => true,
            Terminator::Jump(target, _) => {
                graph.loops.headed_by(*target).is_none()
                    && func[*target].params.iter().all(|&param| self.shapes.of(param) == Shape::Varying)
            }
            Terminator::Branch(condition, _) => self.shapes.seen_from(block, *condition) != UNIFORM,
            Terminator::Return => true,
        };
        leaves_by_mask && func[block].insts.len() <= MAX_IDLE_WORK && func[block].insts.iter().all(is_cheap)
    }

    fn skip_if_idle(&mut self, rare: Option<bool>) {
        let mask = self.mask(self.block);
        let any = self.code.any(mask);
        let [busy, idle] = self.code.branch(any, rare);
        self.code.switch_to(idle);
        self.go_on(&[], false);
        self.code.switch_to(busy);
    }

    fn run_terminator(&mut self) {
        let (graph, block, mask) = (self.graph, self.block, self.mask(self.block));
        if let Some(id) = graph.tested_in(block) {
            return self.go_on(&[graph.loops[id].latch], false);
        }
        match &graph.func[block].end {
            Terminator::Return => {}
            Terminator::Jump(target, args) => {
                self.pass(*target, args);
                self.take_edge(*target, mask);
                match graph.latched_by(block) {
                    Some(id) => self.go_round(id),
                    None => self.go_on(&[*target], !self.may_be_idle[block]),
                }
            }
            &Terminator::Branch(condition, targets) if self.shapes.seen_from(block, condition) == UNIFORM => {
                let condition = self.operand(condition);
                for (label, target) in self.code.branch(condition, None).into_iter().zip(targets) {
                    self.code.switch_to(label);
                    self.take_edge(target, mask);
                    self.go_on(&[target], true);
                }
            }
            &Terminator::Branch(condition, targets) => {
                if let Some(meeting) = graph.meeting_of(block) {
                    self.set_mask(meeting, mask);
                    self.is_meeting[meeting] = true;
                }
                let condition = self.operand(condition);
                let ways = [self.code.and(mask, condition), self.code.and_not(mask, condition)];
                targets.into_iter().zip(ways).for_each(|(target, lanes)| self.take_edge(target, lanes));
                self.go_on(&targets, false);
            }
        }
    }

    fn take_edge(&mut self, target: Block, lanes: Var) {
        self.update_shadows(target);
        let header = self.graph.loops.headed_by(target);
        if let Some(exit) =
            header.filter(|&id| self.graph.loops[id].preheader == self.block).and_then(|id| self.main_exit(id))
        {
            self.set_mask(exit, lanes);
        }
        let missed = self.graph.left(self.block, target).filter_map(|id| self.main_exit(id));
        for exit in missed.filter(|&exit| exit != target).collect::<Vec<_>>() {
            let others = self.mask(exit);
            let rest = self.code.and_not(others, lanes);
            self.set_mask(exit, rest);
        }
        let lanes = match header {
            _ if self.is_main_exit(target) || self.is_meeting[target] => return,
            Some(_) => lanes,
            None => {
                let others = self.mask(target);
                self.code.binary(BinaryOp::Or, others, lanes)
            }
        };
        self.set_mask(target, lanes);
    }

    /// One exit of a divergent loop need not collect its lanes as they leave. It gets all that enter, less those that
    /// give up or leave elsewhere.
    fn main_exit(&self, id: Loop) -> Option<Block> {
        let (graph, loops) = (self.graph, &self.graph.loops);
        (self.shapes.divergent_loops[id] && !graph.lane_loops.contains_key(&id)).then_some(())?;
        let is_plain = |&(from, exit): &(Block, Block)| {
            let parts_lanes = self.shapes.seen_from(from, graph.func[from].end.args()[0]) != UNIFORM;
            loops.innermost(from) == Some(id) && loops.innermost(exit) == loops[id].parent && parts_lanes
        };
        graph.exits(id).filter(|&(_, exit)| !graph.gives_up(exit)).find(is_plain).map(|(_, exit)| exit)
    }

    fn is_main_exit(&self, block: Block) -> bool {
        let left = self.graph.cfg.preds[block].first().and_then(|&pred| self.graph.loops.innermost(pred));
        left.and_then(|id| self.main_exit(id)) == Some(block)
    }

    /// Goes to the first block that is pending or among `targets`. `has_lanes` says that the one target has some.
    fn go_on(&mut self, targets: &[Block], has_lanes: bool) {
        let mut waiting = self.pending[self.block].clone();
        waiting.extend(targets.iter().map(|&target| self.graph.position[target]));
        let Some(next) = waiting.pop_first().map(|position| self.graph.order[position]) else { return };
        let is_preheader = self.block == self.graph.func.entry() || self.graph.loops.headed_by(next).is_some();
        self.may_be_idle[next] |= !(is_preheader || has_lanes && targets == [next]);
        self.pending[next].extend(waiting);
        let label = *self.labels[next].get_or_insert_with(|| self.code.new_label());
        self.code.end(End::Goto(label));
    }

    fn go_round(&mut self, id: Loop) {
        if self.needs_poll(id) {
            self.code.push(Stmt::Poll(Pause::default()));
        }
        self.code.end(End::Goto(self.labels[self.graph.loops[id].header].expect("the header came first")));
    }

    fn needs_poll(&self, id: Loop) -> bool {
        let Graph { func, cfg, loops, homes, .. } = self.graph;
        let takes_turns = func[loops[id].header].insts.iter().any(|&inst| func[inst].op == Op::FirstAt);
        let range = Counted::find(func, cfg, loops, homes, id).and_then(|counted| counted.range(func));
        !takes_turns && (loops.has_inner_loops(id) || range.is_none_or(|(lo, hi)| hi - lo >= MAX_UNPOLLED))
    }

    /// A variable that the header of `owner` clears.
    fn owned_var(&mut self, owner: Option<Loop>, kind: Kind, wide: bool) -> Var {
        let var = self.code.var(kind, wide);
        self.owned.entry(owner).or_default().push(var);
        var
    }

    /// The loop that assigns the mask and the parameters of a block anew in each iteration.
    fn outside(&self, block: Block) -> Option<Loop> {
        let loops = &self.graph.loops;
        loops.headed_by(block).map_or(loops.innermost(block), |id| loops[id].parent)
    }

    fn mask(&mut self, block: Block) -> Var {
        let mask = self.masks[block].unwrap_or_else(|| self.owned_var(self.outside(block), Kind::Bool, true));
        *self.masks[block].insert(mask)
    }

    fn set_mask(&mut self, block: Block, lanes: Var) {
        let mask = self.mask(block);
        self.code.copy(mask, lanes);
    }
}
