//! Turns control flow into masks where lanes part ways, and keeps it where they do not.
//!
//! The blocks of the IR become lane code one by one, in [the order](crate::order). The aim is that each lane, looked at
//! alone, does what the IR does for its element. Three invariants give that:
//!
//! 1. When a block's code starts, its mask has exactly the lanes that are at that block ([`masks`]).
//! 2. Control never passes over a block whose mask has a lane ([`control`]).
//! 3. In each lane that is on, a value's variable holds what the IR gives it. Arithmetic runs in all lanes, since it is
//!    total, and so overwrites the variable in lanes that are off. That matters only for a lane that waits with a
//!    value: at a join, where parameters are therefore blended under the mask ([`values`]), and behind a loop that
//!    others are still in ([`live_outs`]).
//!
//! Whatever has an effect or can fault takes the mask. The exception is a load from one address, which is why a block
//! with more than a little arithmetic is skipped when its mask is empty.
//!
//! A loop's header clears the variables that the loop assigns. So the masks of its blocks start each iteration empty,
//! and nothing is carried round by accident: no register is tied up, and no dead reference is saved at a pause.

mod builder;
mod control;
mod deferred_stores;
mod folds;
mod guards;
mod lane_loops;
mod live_outs;
mod masks;
mod memory;
mod output;
mod rows;
mod values;

use crate::order::Graph;
use crate::shapes::Shapes;
use crate::whole_vectors::LaneLoop;
use crate::{Label, Plan, Program, Stmt, Var};
use builder::Builder;
use cranelift_entity::SecondaryMap;
use deferred_stores::DeferredStore;
use live_outs::LiveOut;
use output::Results;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use sunda_deopt::Error;
use sunda_guards::{Guards, Replay, TableBuilder};
use sunda_ir::{Block, Kind, Loop, Value};

struct Linearizer<'a> {
    graph: &'a Graph<'a>,
    shapes: &'a Shapes<'a>,
    plan: Plan,
    guards: Guards<'a>,
    code: Builder,
    /// The block being turned into lane code.
    block: Block,
    /// Where each block's code starts, once something jumps there.
    labels: SecondaryMap<Block, Option<Label>>,
    masks: SecondaryMap<Block, Option<Var>>,
    /// For each block, the later ones in which lanes may be waiting while it runs, by their positions in the order.
    pending: SecondaryMap<Block, BTreeSet<usize>>,
    /// Whether control may reach the block with no lane on.
    may_be_empty: SecondaryMap<Block, bool>,
    /// Whether the block is the [reconvergence point](Graph::reconvergence_point) of a divergent branch.
    reconverges: SecondaryMap<Block, bool>,
    /// A strided value's variable is uniform, and holds that of lane 0.
    vars: SecondaryMap<Value, Option<Var>>,
    live_outs: BTreeMap<(Loop, Value), LiveOut>,
    /// What the header of each loop clears, and what the entry does.
    cleared: FxHashMap<Option<Loop>, Vec<Var>>,
    /// How many iterations each lane loop has left.
    remaining: FxHashMap<Loop, Var>,
    /// How many iterations the current vector of each has.
    counts: FxHashMap<Loop, Var>,
    /// The lane loops that have no loop inside.
    innermost: Vec<LaneLoop>,
    /// For a fold, what each lane has added up so far.
    partials: FxHashMap<Value, Var>,
    /// The stores so far, inside a loop whose stores wait for its latch.
    deferred: Option<Vec<DeferredStore>>,
    results: Results,
}

/// The pauses have no references yet. The tables have the guards.
pub(crate) fn linearize(
    graph: &Graph,
    shapes: &Shapes,
    plan: Plan,
) -> Result<(Program, TableBuilder, Vec<LaneLoop>), Error> {
    let mut this = Linearizer::new(graph, shapes, plan);
    this.declare_values();
    let entry = graph.func.entry();
    let all = this.code.constant(Kind::Bool, 1);
    this.set_mask(entry, all);
    this.jump_ahead(&[entry]);
    for &block in &graph.order {
        this.block = block;
        this.lower_block()?;
    }
    for (owner, vars) in this.cleared {
        let label = owner.and_then(|id| this.labels[graph.loops[id].header]).unwrap_or(Program::ENTRY);
        this.code.program.blocks[label].stmts.insert(0, Stmt::Clear(vars));
    }
    Ok((this.code.program, this.guards.into_tables(), this.innermost))
}

impl<'a> Linearizer<'a> {
    fn new(graph: &'a Graph<'a>, shapes: &'a Shapes<'a>, plan: Plan) -> Linearizer<'a> {
        let mut code = Builder::new(plan.lanes, plan.across_elements);
        let replay = if plan.can_replay { Replay::ToThrow } else { Replay::Never };
        Linearizer {
            graph,
            shapes,
            plan,
            guards: Guards::new(graph.func, &graph.cfg, &graph.loops, &graph.homes, replay),
            results: Results::new(&mut code, graph.func.output),
            code,
            block: graph.func.entry(),
            labels: SecondaryMap::new(),
            masks: SecondaryMap::new(),
            pending: SecondaryMap::new(),
            may_be_empty: SecondaryMap::new(),
            reconverges: SecondaryMap::new(),
            vars: SecondaryMap::new(),
            live_outs: BTreeMap::new(),
            cleared: FxHashMap::default(),
            remaining: FxHashMap::default(),
            counts: FxHashMap::default(),
            innermost: Vec::new(),
            partials: FxHashMap::default(),
            deferred: None,
        }
    }

    fn lower_block(&mut self) -> Result<(), Error> {
        let graph = self.graph;
        let block = self.block;
        // Without a label, all paths to it have given up.
        let Some(label) = self.labels[block] else { return Ok(()) };
        self.code.switch_to(label);
        if let Some(id) = graph.loops.headed_by(block) {
            self.start_iteration(id);
        }
        if let Some(id) = graph.latched_by(block).filter(|id| graph.lane_loops.contains_key(id)) {
            self.end_vector(id);
            return Ok(());
        }
        if self.inherits_mask(block) {
            self.switch_off_given_up();
        }
        if self.may_be_empty[block] && !self.can_run_empty() {
            self.skip_if_empty();
            self.may_be_empty[block] = false;
        }
        self.lower_insts()?;
        if graph.gives_up(block) {
            self.jump_ahead(&[]);
        } else {
            self.lower_terminator();
        }
        Ok(())
    }

    fn lower_insts(&mut self) -> Result<(), Error> {
        let func = self.graph.func;
        let insts = &func[self.block].insts;
        let exits = self.guards.exits_of(self.block)?;
        let mut open_group = None;
        let mut read_early = Vec::new();
        for (index, &inst) in insts.iter().enumerate() {
            if let Some(exit) = exits.get(&inst) {
                self.lower_guard(inst, exit, &mut open_group);
            } else if !read_early.contains(&inst) {
                match self.read_rows(&insts[index..]) {
                    Some(reads) => read_early.extend(reads),
                    None => self.lower_inst(inst),
                }
            }
        }
        debug_assert!(open_group.is_none(), "a group of guards ends in its block");
        Ok(())
    }

    /// A variable that the header of `owner` clears, or else the entry.
    fn cleared_var(&mut self, owner: Option<Loop>, kind: Kind, varying: bool) -> Var {
        let var = self.code.var(kind, varying);
        self.cleared.entry(owner).or_default().push(var);
        var
    }

    /// The loop that assigns the mask and the parameters of a block anew in each iteration. For a header that is the
    /// loop around its own, since they are carried round.
    fn owner_of(&self, block: Block) -> Option<Loop> {
        let loops = &self.graph.loops;
        loops.headed_by(block).map_or(loops.innermost(block), |id| loops[id].parent)
    }
}
