//! Control flow. Each item runs what lies in front of the element loop, and then one iteration of it.
//!
//! Where an inner loop joins the grid, an element has *width* items. Each takes every width-th iteration of that loop.

mod exits;
mod memory;
mod output;

use crate::builder::Builder;
use crate::{Address, End, Label, Loading, Program, Stmt, Var};
use cranelift_entity::SecondaryMap;
use exits::Exit;
use rustc_hash::FxHashSet;
use std::mem::offset_of;
use sunda_deopt::Error;
use sunda_ir::{BinaryOp, Block, Cfg, Condition, Counted, Function, Homes, Kind, Layout, Loops, Op, Terminator, Value};
use sunda_kernel::{Grid, IN_PLACE_ITEMS, Launch, RANDOM_STEP, TableBuilder, Tables};

struct Lowering<'a> {
    func: &'a Function,
    layout: &'a Layout,
    loops: &'a Loops,
    homes: &'a Homes,
    grid: &'a Grid,
    /// Whether the heap is an image, in which a reference is an offset.
    is_copy: bool,
    unproven: &'a [Value],
    stored: FxHashSet<u32>,
    after_effect: SecondaryMap<Block, bool>,
    /// The header and the counter of the loop that joins the grid.
    joined: Option<(Block, Counted)>,
    code: Builder,
    tables: TableBuilder,
    labels: SecondaryMap<Block, Option<Label>>,
    vars: SecondaryMap<Value, Option<Var>>,
    exits: Vec<Exit>,
    me: Me,
}

/// What an item knows about itself.
#[derive(Clone, Copy)]
struct Me {
    launch: Var,
    element: Var,
    /// Its place among the items of its element, and their number.
    lane: Var,
    width: Var,
    /// Where it gives up, and its random number for forced guards.
    pc: Var,
    luck: Var,
    random: Var,
}

pub(crate) fn lower(
    func: &Function,
    layout: &Layout,
    is_copy: bool,
    unproven: &[Value],
    grid: Grid,
) -> Result<(Program, Tables), Error> {
    let cfg = Cfg::new(func);
    let (loops, homes, mut code) = (&Loops::new(&cfg), &cfg.homes(func), Builder::new());
    let joined = loops.iter().find(|&id| func[loops[id].header].in_lanes);
    let joined = joined.and_then(|id| Some((loops[id].header, Counted::find(func, &cfg, loops, homes, id)?)));
    let stored = crate::insts(func).filter(|op| op.has_effect()).filter_map(Op::alias).collect();
    let (tables, labels, vars, exits) = Default::default();
    let (me, after_effect) = (Me::new(&mut code, joined.is_some()), func.after_effect(&cfg, loops));
    let mut this = Lowering {
        func,
        layout,
        loops,
        homes,
        grid: &grid,
        is_copy,
        unproven,
        stored,
        after_effect,
        joined,
        code,
        tables,
        labels,
        vars,
        exits,
        me,
    };
    let entry = this.label(func.entry());
    this.code.end(End::Goto(entry));
    for &block in &cfg.order {
        this.code.current = this.label(block);
        if Some(block) != func.element_end() && block != loops[loops.element_loop()].latch {
            this.run_block(block)?;
        } else {
            this.run_insts(block)?;
        }
    }
    this.write_frames();
    let Lowering { code, tables, .. } = this;
    Ok((code.program, Tables { grid: Some(grid), ..tables.finish(IN_PLACE_ITEMS, true, func)? }))
}

impl Me {
    /// Items beyond the last element return.
    fn new(code: &mut Builder, is_wide: bool) -> Me {
        let (launch, item) = (code.give(Kind::I64, Stmt::Launch), code.give(Kind::I32, Stmt::Item));
        let mut setting = |offset| code.load(Kind::I32, field(launch, offset, 4), Loading::Constant);
        let [count, seed, shift] =
            [Launch::ARGS, offset_of!(Launch, seed), offset_of!(Launch, width_shift)].map(&mut setting);
        let (shift, one) = (if is_wide { shift } else { code.constant(Kind::I32, 0) }, code.constant(Kind::I32, 1));
        let (element, width) = (code.binary(BinaryOp::Ushr, item, shift), code.binary(BinaryOp::Shl, one, shift));
        let (low_bits, mixed) = (code.with(BinaryOp::Sub, width, 1), code.binary(BinaryOp::Add, item, seed));
        let (lane, luck) = (code.binary(BinaryOp::And, item, low_bits), code.with(BinaryOp::Mul, mixed, 0x9E37_79B1));
        let is_element = code.compare(Condition::Below, element, count);
        code.require(is_element);
        let (first, item) = (
            code.load(Kind::I64, field(launch, offset_of!(Launch, random), 8), Loading::Constant),
            code.convert(Kind::I64, item),
        );
        let steps = code.with(BinaryOp::Mul, item, (RANDOM_STEP << 32) as i64);
        Me {
            launch,
            element,
            lane,
            width,
            pc: code.var(Kind::I32),
            luck,
            random: code.binary(BinaryOp::Add, first, steps),
        }
    }
}

fn field(base: Var, offset: usize, bytes: u32) -> Address {
    Address { base, index: None, offset: offset as u32, bytes }
}

impl Lowering<'_> {
    fn label(&mut self, block: Block) -> Label {
        *self.labels[block].get_or_insert_with(|| self.code.new_label())
    }

    /// A field of the [`Launch`] that items only read.
    fn setting(&mut self, kind: Kind, offset: usize) -> Var {
        self.code.load(kind, field(self.me.launch, offset, kind.bits().div_ceil(8)), Loading::Constant)
    }

    fn var(&mut self, value: Value) -> Var {
        let kind = self.func.kind(value);
        match self.func[value].op {
            Op::Const(bits) => self.code.constant(kind, bits),
            Op::Arg(index) => self.setting(kind, Launch::ARGS + 8 * index as usize),
            _ => *self.vars[value].get_or_insert_with(|| self.code.var(kind)),
        }
    }

    fn assign(&mut self, value: Value, from: Var) {
        let to = self.var(value);
        self.code.push(Stmt::Copy(to, from));
    }

    fn run_block(&mut self, block: Block) -> Result<(), Error> {
        self.run_insts(block)?;
        match &self.func[block].end {
            Terminator::Return => {}
            Terminator::Jump(target, args) => {
                self.pass(block, *target, args);
                let label = self.label(*target);
                self.code.end(End::Goto(label));
            }
            &Terminator::Branch(condition, mut targets) => {
                let mut condition = self.var(condition);
                if let Some((header, counted)) = self.joined.filter(|(_, counted)| counted.test == block) {
                    condition = self.is_within(&counted, counted.counter, self.me.width);
                    targets.sort_by_key(|&target| self.func[target].end.successors() != [header]);
                }
                let targets = targets.map(|target| self.label(target));
                self.code.end(End::If { condition, targets, rare: None });
            }
        }
        Ok(())
    }

    fn run_inst(&mut self, inst: Value) {
        let args: Vec<Var> = self.func[inst].args.iter().map(|&arg| self.var(arg)).collect();
        let result = match self.func[inst].op {
            Op::Write(access) => return self.write(access, &args, self.unproven.contains(&inst)),
            Op::Emit => return self.emit(args[0]),
            Op::Read(access) => self.read(access, &args),
            Op::Atomic(op) => self.atomic(op, &args),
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

    fn pass(&mut self, from: Block, target: Block, args: &[Value]) {
        let params = &self.func[target].params;
        if target == self.loops[self.loops.element_loop()].header {
            return self.assign(params[0], self.me.element);
        }
        if let Some((_, counted)) = self.joined.filter(|&(header, _)| header == target) {
            return self.step_joined(&counted, self.loops.innermost(from) == self.loops.innermost(target));
        }
        // A parameter may be another's argument.
        let mut copies = Vec::new();
        for &arg in args {
            let arg = self.var(arg);
            copies.push(self.code.give(self.code.kind(arg), |copy| Stmt::Copy(copy, arg)));
        }
        params.iter().zip(copies).for_each(|(&param, copy)| self.assign(param, copy));
    }

    fn step_joined(&mut self, counted: &Counted, goes_round: bool) {
        let (from, by) = if goes_round { (counted.counter, self.me.width) } else { (counted.start, self.me.lane) };
        if !goes_round {
            // The first iteration runs whatever the limit.
            let (is_first, is_within) = (self.code.is_zero(by), self.is_within(counted, from, by));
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
