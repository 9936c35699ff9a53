//! Predicts how a kernel will do against Java's compiled code, and what will hold it back. Takes the lowered stage.
//!
//! Both sides are priced in rough cycles for one element. The model knows neither caches nor data, so it only sorts
//! kernels into those that are worth compiling soon and those that are not. The race has the last word.

use crate::axis::{LONGEST_SEARCH, rarity, trips};
use crate::bounds::always_runs;
use crate::{Axis, Processor, clamp, latency, steps};
use rustc_hash::FxHashMap;
use sunda_analysis::{MemoryAccess, Motions, Nest};
use sunda_ir::{
    BinaryOp, Block, Function, Induction, Kind, Loop, MathFn, Op, Output, Terminator, UnaryOp, Value, alias,
};
use sunda_reason::Hindrance;

/// What a stream's own code takes for an element, and the last sink for an ordered value.
const STREAM: f64 = 1.0;
const DELIVERY: f64 = 4.0;
/// What Java takes for each element of a stream inside an element, whose sinks it seldom inlines.
const INNER_STREAM: f64 = 4.0;
/// An iteration that adds to a float waits so long for the one before.
const FLOAT_LATENCY: f64 = 3.0;
/// What a load costs against a gather, if pieces of rows are transposed.
const TRANSPOSED: f64 = 0.3;
/// So many steps at a row's end make no whole pieces, and gather.
const LEFT_OVER_STEPS: f64 = 3.5;
/// So many loads from one row are sure to make whole pieces.
const LEAST_WALK: usize = 8;
/// What a loop of a single vector takes against a vector of a long one, since each step waits for the one before.
const LONE_VECTOR: f64 = 1.5;
/// The part of its loop's iterations in which a block behind a branch is taken to run.
const CONDITIONAL: f64 = 0.5;
/// Lanes that leave a loop at different times go round so much more often than each needs to.
const UNEVEN: f64 = 1.5;

#[derive(Clone, Copy, Debug)]
pub struct Outlook {
    /// How many times as fast as Java.
    pub gain: f64,
    pub hindrance: Hindrance,
}

/// The kernel's cycles, by what they are spent on. Plain arithmetic in full vectors has no hindrance.
#[derive(Default, Debug)]
struct Bill(FxHashMap<Option<Hindrance>, f64>);

impl Bill {
    fn add(&mut self, hindrance: Option<Hindrance>, cycles: f64) {
        *self.0.entry(hindrance).or_default() += cycles;
    }

    fn total(&self) -> f64 {
        self.0.values().sum()
    }

    fn largest(&self) -> Hindrance {
        let items = self.0.iter().filter_map(|(hindrance, cycles)| Some(((*hindrance)?, *cycles)));
        items.max_by(|one, other| one.1.total_cmp(&other.1)).map(|item| item.0).unwrap_or_default()
    }
}

struct Model<'a> {
    func: &'a Function,
    nest: Nest,
    axis: Axis,
    is_plain_loop: bool,
    processor: Processor,
    /// How many ints a register holds.
    lanes: f64,
    /// For each loop that has the lanes.
    motions: FxHashMap<Loop, Motions>,
}

pub(crate) fn outlook(func: &Function, axis: Axis, processor: Processor, short_leaves: u8) -> Outlook {
    let nest = Nest::new(func);
    let with_lanes = nest.loops.iter().filter(|&id| axis.runs_along(func, &nest, id));
    let motions = with_lanes.map(|id| (id, Motions::along(func, &nest, id))).collect();
    let is_plain_loop = clamp::plain_loop(func, &nest).is_some();
    let model = Model { func, nest, axis, is_plain_loop, processor, lanes: processor.isa.ints().into(), motions };

    let mut java = STREAM;
    let mut bill = Bill::default();
    if matches!(func.output, Output::Ordered(_)) {
        java += DELIVERY;
        bill.add(Some(Hindrance::TerminalWork), DELIVERY);
    }
    for id in model.nest.loops.iter() {
        java += model.add_loop(id, short_leaves, &mut bill);
    }
    log::debug!("Java would take {java:.0} cycles for an element, and the kernel {bill:.0?}");
    Outlook { gain: java / bill.total().max(STREAM / model.lanes), hindrance: bill.largest() }
}

impl Model<'_> {
    /// Adds the kernel's cycles in the loop's own blocks to the bill, and gives Java's.
    fn add_loop(&self, id: Loop, short_leaves: u8, bill: &mut Bill) -> f64 {
        let Model { func, ref nest, .. } = *self;
        let around = || nest.loops.around(nest[id].header);
        let is_counted = |&outer: &Loop| outer != nest.elements && self.turns(outer).is_none();
        let rounds: f64 = around().filter(is_counted).map(|outer| trips(func, nest, outer)).product();
        let latency = latency::of_iteration(func, nest, id);
        let in_block = |block: Block| func[block].insts.iter().map(|&inst| scalar_cycles(func, inst)).sum::<f64>();
        let reached = rarity(func, nest, nest[id].header);
        let share = |block: Block| match always_runs(func, nest, id, block) {
            true => 1.0,
            false => CONDITIONAL.min(rarity(func, nest, block) / reached),
        };
        let scalar = nest.own_blocks(id).map(|block| share(block) * in_block(block)).sum::<f64>().max(latency);
        let vectorized = self.as_java_vectorizes(id);
        let java = reached
            * rounds
            * vectorized.unwrap_or(scalar + if func[nest[id].header].is_stream { INNER_STREAM } else { 0.0 });

        let Some((carrier, motions)) = around().find_map(|outer| self.motions.get_key_value(&outer)) else {
            bill.add(Some(Hindrance::IdleLanes), reached * rounds * scalar);
            return java;
        };
        let inside = || around().take_while(|outer| outer != carrier);
        let turns: f64 = inside().filter_map(|outer| self.turns(outer)).product();
        let unevenness = |outer: Loop| if self.only_counts(outer) { LONGEST_SEARCH } else { UNEVEN };
        let mut idleness: f64 = inside().filter(|&outer| self.is_uneven(outer, motions)).map(unevenness).product();
        idleness *= match self.axis {
            Axis::Elements => 2f64.powi(short_leaves.into()),
            Axis::InnerLoops => {
                let vectors = trips(func, nest, *carrier) / self.lanes;
                vectors.ceil().max(LONE_VECTOR) / vectors
            }
        };
        let vectors = rarity(func, nest, nest[*carrier].header) * rounds / self.lanes;
        let is_walk = !nest.loops.has_inner_loops(id) && steps::is_walk(func, nest, id, self.axis);
        let mut body = 0.0;
        for inst in nest.own_blocks(id).flat_map(|block| &func[block].insts) {
            let (mut cycles, hindrance) = self.vector_cycles(*inst, motions);
            if is_walk && hindrance == Some(Hindrance::ScatteredLoads) && steps::walks_along_row(func, nest, id, *inst)
            {
                let left_over = (LEFT_OVER_STEPS / trips(func, nest, id)).min(1.0);
                cycles *= TRANSPOSED + (1.0 - TRANSPOSED) * left_over;
            } else if hindrance == Some(Hindrance::ScatteredLoads) && self.is_in_written_out_walk(*inst) {
                cycles *= TRANSPOSED;
            }
            let is_matched = vectorized.is_some() && hindrance != Some(Hindrance::ScatteredLoads);
            bill.add(if is_matched { Some(Hindrance::VectorizedAlready) } else { hindrance }, vectors * cycles);
            body += cycles;
        }
        bill.add(None, vectors * (latency - body).max(0.0));
        bill.add(Some(Hindrance::TakingTurns), vectors * body * (turns - 1.0));
        bill.add(Some(Hindrance::IdleLanes), vectors * body * turns * (idleness - 1.0));
        java
    }

    /// Whether a plain loop's lanes load many numbers of their rows here, at constant indexes.
    fn is_in_written_out_walk(&self, load: Value) -> bool {
        let Model { func, ref nest, .. } = *self;
        let row_of = |inst: Value| {
            let access = MemoryAccess::of(func, inst).filter(|it| !it.stores && func.kind(inst) != Kind::Ref)?;
            func.as_int(access.index?).map(|_| access.base)
        };
        let (Some(row), Some(home)) = (row_of(load), nest.homes[load]) else { return false };
        self.is_plain_loop && func[home].insts.iter().filter(|&&inst| row_of(inst) == Some(row)).count() >= LEAST_WALK
    }

    /// How often lanes go through the loop, if it is that of an exclusive region.
    fn turns(&self, id: Loop) -> Option<f64> {
        let first_at = self.func[self.nest[id].header].insts.iter().find(|&&inst| self.func[inst].op == Op::FirstAt)?;
        Some(if self.func[*first_at].args.is_empty() { self.lanes } else { 2.0 })
    }

    /// Whether the loop has no effect, and carries nothing round but its counters.
    fn only_counts(&self, id: Loop) -> bool {
        let Model { func, ref nest, .. } = *self;
        Induction::all(func, &nest.loops, &nest.homes, id).count() == func[nest[id].header].params.len()
            && !func.insts_in(&nest[id].blocks).any(|inst| func[inst].op.has_effect())
            && !nest.loops.has_inner_loops(id)
    }

    fn is_uneven(&self, id: Loop, motions: &Motions) -> bool {
        let leaves = |block: &Block| match self.func[*block].end {
            Terminator::Branch(condition, targets) => {
                !motions.is_still(condition) && targets.iter().any(|&target| !self.nest.loops.contains(id, target))
            }
            _ => false,
        };
        self.turns(id).is_none() && self.nest[id].blocks.iter().any(leaves)
    }

    /// The cycles of an iteration, if HotSpot's own compiler would run the loop in lanes. It takes straight code on
    /// consecutive elements, with no sum of floats. It makes no check at run time that two arrays differ.
    fn as_java_vectorizes(&self, id: Loop) -> Option<f64> {
        let Model { func, ref nest, .. } = *self;
        let counted = nest.counted(func, id).filter(|counted| counted.step == 1)?;
        let branches = |block: &Block| *block != counted.test && matches!(func[*block].end, Terminator::Branch(..));
        if nest[id].blocks.iter().any(branches)
            || func[nest[id].header].params.iter().any(|&param| !func.kind(param).is_int())
            || func[nest[id].header].is_stream
            || trips(func, nest, id) <= self.lanes
        {
            return None;
        }
        let motions = Motions::along(func, nest, id);
        let cycles = |inst: Value| match (func[inst].op, self.vector_cycles(inst, &motions)) {
            (Op::Math(_) | Op::Select | Op::Guard(_) | Op::Convert(_), _) if !motions.is_still(inst) => None,
            (Op::Write(_), _) if func.address(inst).iter().all(|&part| motions.is_still(part)) => None,
            (op, _) if is_scratch(op) => None,
            (_, (cycles, None | Some(Hindrance::Memory))) => Some(cycles / self.lanes),
            _ => None,
        };
        let accesses = Vec::from_iter(func.insts_in(&nest[id].blocks).filter_map(|inst| MemoryAccess::of(func, inst)));
        let stores = || accesses.iter().filter(|access| access.stores);
        let may_overlap = |store: &MemoryAccess| {
            accesses.iter().any(|other| other.alias == store.alias && other.index != store.index)
        };
        if stores().count() == 0 || stores().any(may_overlap) {
            return None;
        }
        func.insts_in(&nest[id].blocks).map(cycles).sum()
    }

    fn is_conditional(&self, inst: Value) -> bool {
        let Model { func, ref nest, .. } = *self;
        nest.homes[inst].zip(nest.loop_of(inst)).is_some_and(|(block, id)| !always_runs(func, nest, id, block))
    }

    /// For one register's worth of lanes.
    fn vector_cycles(&self, inst: Value, motions: &Motions) -> (f64, Option<Hindrance>) {
        let Model { func, lanes, .. } = *self;
        let op = func[inst].op;
        let value = if op.has_effect() || op.guard().is_some() { func[inst].args.last() } else { Some(&inst) };
        let is_wide = value.is_some_and(|&value| matches!(func.kind(value), Kind::I64 | Kind::F64 | Kind::Ref));
        let registers = if is_wide { 2.0 } else { 1.0 };
        let is_each_lanes_own = is_scratch(op) && (self.axis == Axis::Elements || func.is_in_lane_scratch(inst));
        let in_turns = |each: f64| (lanes * each, Some(Hindrance::TakingTurns));
        match op {
            Op::Allocate => in_turns(30.0),
            Op::Atomic(_) => in_turns(20.0),
            Op::Write(access) if access.stamp.kind() == Kind::Ref && !is_scratch(op) => in_turns(20.0),
            Op::Fold(operation) if !operation.is_associative(func.kind(inst)) => in_turns(FLOAT_LATENCY),
            Op::FirstAt => in_turns(1.0),
            Op::Random | Op::Emit => (4.0, None),
            _ if func[inst].args.iter().all(|&arg| motions.is_still(arg)) && !is_scratch(op) => {
                (scalar_cycles(func, inst), None)
            }
            // The lanes' words of scratch memory lie side by side, if they have the same index.
            Op::Read(_) | Op::Write(_)
                if is_scratch(op) && func.address(inst).iter().all(|&it| motions.is_still(it)) =>
            {
                (registers, None)
            }
            Op::Read(_) | Op::Write(_) if is_each_lanes_own || motions.is_gather(func, inst) => (
                lanes * if op.has_effect() { self.processor.scatter() } else { self.processor.gather() },
                Some(Hindrance::ScatteredLoads),
            ),
            Op::Write(access) if self.is_conditional(inst) => {
                let partial = lanes * self.processor.partial_store(access.stamp.size_in_bytes());
                (2.0 * registers + partial, Some(Hindrance::Memory))
            }
            Op::Read(_) | Op::Write(_) => (2.0 * registers, Some(Hindrance::Memory)),
            Op::Math(MathFn::Exp | MathFn::Log | MathFn::Log10) => (lanes * 5.0, None),
            Op::Math(_) => (lanes * 8.0, None),
            Op::Binary(BinaryOp::Div | BinaryOp::Rem) if func.kind(inst).is_int() && !func.is_cheap(inst) => {
                (lanes * registers, None)
            }
            // A divider takes 256 bits as fast as it does one number.
            Op::Unary(UnaryOp::Sqrt) | Op::Binary(BinaryOp::Div) if func.kind(inst).is_float() => {
                (registers * lanes / 8.0 * scalar_cycles(func, inst), None)
            }
            _ => (1.5 * registers * scalar_cycles(func, inst), None),
        }
    }
}

fn is_scratch(op: Op) -> bool {
    op.alias().is_some_and(|alias| alias::is_private(alias) && alias != alias::FRESH)
}

fn scalar_cycles(func: &Function, inst: Value) -> f64 {
    match func[inst].op {
        Op::Refine | Op::Anchor | Op::KeepAlive | Op::FirstAt | Op::LanesOn | Op::LaneScratch => 0.0,
        Op::Math(_) => 30.0,
        Op::Atomic(_) => 20.0,
        Op::Allocate => 12.0,
        Op::Unary(UnaryOp::Sqrt) | Op::Binary(BinaryOp::Div | BinaryOp::Rem) if !func.is_cheap(inst) => 4.0,
        Op::Random => 4.0,
        // Java may have a branch there, which it may not foresee.
        Op::Select => 1.0,
        Op::Read(_) | Op::Write(_) => 0.5,
        _ => 0.33,
    }
}
