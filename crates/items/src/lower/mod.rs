//! Control flow. Each item runs what lies in front of the loop over [rows], and then one iteration of it.
//!
//! Where an inner loop joins the grid, an element has *width* items. Each takes every width-th iteration of that loop, or
//! a [tile] of them.

mod guards;
mod item;
mod memory;
mod output;
mod rows;
mod tile;

use crate::builder::Builder;
use crate::{Address, End, Label, Loading, Plan, Program, Stmt, Var};
use cranelift_entity::SecondaryMap;
use guards::FrameBlock;
use item::Item;
use rows::Rows;
use rustc_hash::{FxHashMap, FxHashSet};
use sunda_deopt::Error;
use sunda_guards::{Guards, Replay};
use sunda_ir::{BinaryOp, Block, Cfg, Condition, Counted, Function, Kind, Layout, Loops, Op, Terminator, Value};
use sunda_kernel::{Grid, IN_PLACE_ITEMS, Launch, Memory, Tables};
use tile::{Axes, Cell, ROW, Tile, cells};

struct Lowering<'a> {
    func: &'a Function,
    layout: &'a Layout,
    loops: &'a Loops,
    grid: &'a Grid,
    /// Whether the heap is an image, in which a reference is an offset.
    is_copy: bool,
    /// The stores at which two elements may meet.
    unproven: &'a [Value],
    /// The alias numbers of all that the kernel stores to.
    stored: FxHashSet<u32>,
    /// The accesses that go through a [window](sunda_kernel::Use::index).
    windowed: FxHashSet<Value>,
    rows: Rows,
    /// The header and the counter of the loop that joins the grid.
    joined: Option<(Block, Counted)>,
    code: Builder,
    guards: Guards<'a>,
    labels: SecondaryMap<Block, Option<Label>>,
    vars: FxHashMap<(Value, Cell), Var>,
    frames: Vec<FrameBlock>,
    item: Item,
    tile: Tile,
    /// The one whose values are meant.
    cell: Cell,
}

pub(crate) fn lower(
    func: &Function,
    plan: Plan,
    grid: Grid,
    windowed: FxHashSet<Value>,
) -> Result<(Program, Tables), Error> {
    let cfg = Cfg::new(func);
    let loops = &Loops::new(&cfg);
    let homes = &cfg.homes(func);
    let rows = match grid.is_loop {
        true => Rows::of_plain_loop(func, &cfg, loops, homes).expect("the passes have counted it"),
        false => Rows::of_elements(func, loops),
    };
    let joined = loops.iter().find(|&id| func[loops[id].header].in_lanes);
    let joined = joined.and_then(|id| Some((id, Counted::find(func, &cfg, loops, homes, id)?)));
    let tile = joined.and_then(|(id, counted)| Tile::find(func, &cfg, loops, rows, (id, &counted))).unwrap_or_default();
    let (joined, grid) =
        (joined.map(|(id, counted)| (loops[id].header, counted)), Grid { has_tile: tile.exists, ..grid });
    let replay = match grid {
        Grid { is_loop: true, .. } => Replay::Never,
        Grid { may_conflict: true, .. } => Replay::UnlessClass,
        _ => Replay::ToThrow,
    };
    let mut code = Builder::new();
    let mut this = Lowering {
        func,
        layout: plan.layout,
        loops,
        grid: &grid,
        is_copy: plan.memory == Memory::Own,
        unproven: plan.unproven,
        stored: crate::insts(func).filter(|op| op.has_effect()).filter_map(Op::alias).collect(),
        windowed,
        rows,
        joined,
        item: Item::new(&mut code, joined.is_some(), tile.exists),
        tile,
        cell: Cell::default(),
        code,
        guards: Guards::new(func, &cfg, loops, homes, replay),
        labels: SecondaryMap::new(),
        vars: FxHashMap::default(),
        frames: Vec::new(),
    };
    let entry = this.label(func.entry());
    this.code.end(End::Jump(entry));
    for &block in &cfg.order {
        this.code.current = this.label(block);
        if let Some((_, counted)) = joined.filter(|&(header, _)| header == block && this.tile.exists) {
            this.start_columns(&counted);
        }
        this.lower_insts(block)?;
        // An item has one row, so it returns where the next would start.
        let goes_round = |header| func[block].end.successors() == [header] && cfg.dominates(header, block);
        let outer_headers = [rows.header, loops[loops.element_loop()].header];
        if ![rows.test, func.element_end()].contains(&Some(block)) && !outer_headers.into_iter().any(goes_round) {
            this.lower_terminator(block);
        }
    }
    this.write_frames();
    let Lowering { code, guards, .. } = this;
    let tables = guards.into_tables().finish(IN_PLACE_ITEMS, true, func)?;
    Ok((code.program, Tables { grid: Some(grid), ..tables }))
}

fn field(base: Var, offset: usize, bytes: u32) -> Address {
    Address { base, index: None, offset: offset as u32, bytes }
}

impl Lowering<'_> {
    fn label(&mut self, block: Block) -> Label {
        *self.labels[block].get_or_insert_with(|| self.code.new_label())
    }

    /// A field of the [`Launch`] that items only read.
    fn launch_field(&mut self, kind: Kind, offset: usize) -> Var {
        self.code.load(kind, field(self.item.launch, offset, kind.bits().div_ceil(8)), Loading::Constant)
    }

    fn var(&mut self, value: Value) -> Var {
        let kind = self.func.kind(value);
        match self.func[value].op {
            Op::Const(bits) => self.code.constant(kind, bits),
            Op::Arg(index) => self.launch_field(kind, Launch::ARGS + 8 * index as usize),
            _ => *self.vars.entry((value, self.tile.home(value, self.cell))).or_insert_with(|| self.code.var(kind)),
        }
    }

    fn in_all_cells(&mut self, value: Value, axes: Axes) -> Vec<Var> {
        cells(axes).map(|cell| self.in_cell(cell, |this| this.var(value))).collect()
    }

    fn assign(&mut self, value: Value, from: Var) {
        let to = self.var(value);
        self.code.push(Stmt::Copy(to, from));
    }

    fn lower_insts(&mut self, block: Block) -> Result<(), Error> {
        let exits = self.guards.exits_of(block)?;
        for &inst in &self.func[block].insts {
            if let Some(exit) = exits.get(&inst) {
                self.lower_guard(inst, exit);
                continue;
            }
            // Each element claims its places for itself.
            let axes = self.tile.axes(inst) | if self.tile.exists && self.unproven.contains(&inst) { ROW } else { 0 };
            cells(axes).for_each(|cell| self.in_cell(cell, |this| this.lower_inst(inst)));
        }
        Ok(())
    }

    fn lower_terminator(&mut self, block: Block) {
        match &self.func[block].end {
            Terminator::Return => {}
            Terminator::Jump(target, args) => {
                self.pass_arguments(block, *target, args);
                let label = self.label(*target);
                self.code.end(End::Jump(label));
            }
            &Terminator::Branch(condition, mut targets) => {
                let mut condition = self.var(condition);
                if let Some((header, counted)) = self.joined.filter(|(_, counted)| counted.test == block) {
                    condition = self.is_within(&counted, counted.counter, self.item.width);
                    targets.sort_by_key(|&target| self.func[target].end.successors() != [header]);
                }
                let targets = targets.map(|target| self.label(target));
                self.code.end(End::Branch { condition, targets, rare: None });
            }
        }
    }

    fn lower_inst(&mut self, inst: Value) {
        let mut args: Vec<Var> = self.func[inst].args.iter().map(|&arg| self.var(arg)).collect();
        if self.windowed.contains(&inst) {
            self.count_in_window(&mut args);
        }
        let result = match self.func[inst].op {
            Op::Write(access) => return self.if_real(|this| this.write(access, &args, this.unproven.contains(&inst))),
            Op::Emit => return self.emit(args[0]),
            Op::Read(access) => self.read(access, &args),
            Op::Atomic(op) => self.atomic(op, &args),
            Op::Disjoint => self.are_disjoint(&args),
            Op::Random => self.random(),
            Op::Lucky => self.lucky(),
            Op::Undisturbed => self.undisturbed(),
            op => {
                let result = self.var(inst);
                return self.code.push(Stmt::Compute(result, op, args));
            }
        };
        self.assign(inst, result);
    }

    fn pass_arguments(&mut self, from: Block, target: Block, args: &[Value]) {
        let params = &self.func[target].params;
        if target == self.rows.header {
            return self.enter_rows();
        }
        if let Some((_, counted)) = self.joined.filter(|&(header, _)| header == target) {
            return self.step_joined(&counted, self.loops.innermost(from) == self.loops.innermost(target));
        }
        // A parameter may be another's argument.
        let mut copies = Vec::new();
        for (&arg, &param) in args.iter().zip(params) {
            let axes = self.tile.axes(param);
            for (cell, arg) in cells(axes).zip(self.in_all_cells(arg, axes)) {
                copies.push((param, cell, self.code.define(self.code.kind(arg), |copy| Stmt::Copy(copy, arg))));
            }
        }
        copies.into_iter().for_each(|(param, cell, copy)| self.in_cell(cell, |this| this.assign(param, copy)));
    }

    fn step_joined(&mut self, counted: &Counted, goes_round: bool) {
        let (from, by) = if goes_round { (counted.counter, self.item.width) } else { (counted.start, self.item.lane) };
        if !goes_round {
            // The first iteration runs whatever the limit.
            let is_first = self.code.is_zero(by);
            let is_within = self.is_within(counted, from, by);
            let runs = self.code.binary(BinaryOp::Or, is_first, is_within);
            self.code.require(runs);
        }
        let from = self.var(from);
        let next = self.code.binary(BinaryOp::Add, from, by);
        self.assign(counted.counter, next);
    }

    /// Whether the loop has the iteration `from + by`.
    fn is_within(&mut self, counted: &Counted, from: Value, by: Var) -> Var {
        let [from, limit, by] =
            [self.var(from), self.var(counted.limit), by].map(|var| self.code.convert(Kind::I64, var));
        let next = self.code.binary(BinaryOp::Add, from, by);
        self.code.compare(if counted.inclusive { Condition::Le } else { Condition::Lt }, next, limit)
    }
}
