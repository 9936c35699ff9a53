//! Lane code as an LLVM function. A variable that crosses blocks gets a stack slot, which LLVM turns back into SSA.

use crate::narrow::Ranges;
use crate::text::{I32, I64, Scalar, Text, Type, Val};
use crate::{arithmetic, lanes, traces};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use std::mem::offset_of;
use sunda_ir::{Layout, Op, Trace, UnaryOp};
use sunda_kernel::{Context, ENTRY_SYMBOL, Isa};
use sunda_lanes::{Across, End, Outcome, Program, Stmt, Var};

/// A pause pushes below the stack pointer, so there is no red zone. Spilled vectors must not straddle cache lines.
/// Lanes that are off compute addresses from null, so LLVM may conclude nothing from that.
const ATTRIBUTES: &str = r#"nounwind noredzone null_pointer_is_valid alignstack(64) "prefer-vector-width"="512" "min-legal-vector-width"="512" "probe-stack"="inline-asm""#;

pub(crate) struct Emitter<'a> {
    pub program: &'a Program,
    pub layout: &'a Layout,
    pub isa: Isa,
    pub text: Text,
    /// What variables hold at this point of the current block.
    pub known: FxHashMap<Var, Val>,
    ranges: Ranges,
    has_slot: SecondaryMap<Var, bool>,
}

pub fn module(program: &Program, layout: &Layout, isa: Isa, traces: &[Trace]) -> String {
    let has_slot = crossing_vars(program);
    let (text, known, ranges) = Default::default();
    let mut this = Emitter { program, layout, isa, text, known, ranges, has_slot };
    for var in program.vars.keys().filter(|&var| this.has_slot[var]).collect::<Vec<_>>() {
        let zero = this.type_of(var).constant(0);
        this.text.line(format_args!("  %{var} = alloca {}\n  store {zero}, ptr %{var}", zero.ty));
    }
    let poll_word = this.context_pointer(offset_of!(Context, poll_word));
    for (name, offset) in [("scratch", offset_of!(Context, scratch)), ("zero", offset_of!(Context, zero))] {
        let word = this.context_word(offset);
        this.text.line(format_args!("  %{name} = add {word}, 0"));
    }
    this.text.line(format_args!("  %poll = getelementptr i8, {poll_word}, i64 0\n  br label %block0"));
    for (label, block) in &program.blocks {
        this.known.clear();
        this.text.line(format_args!("{label}:"));
        this.ranges = Ranges::default();
        for stmt in &block.stmts {
            this.statement(stmt);
            this.ranges.note(program, stmt);
        }
        match block.end {
            End::Jump(target) => this.text.line(format_args!("  br label %{target}")),
            End::Return => this.text.line("  ret void"),
            End::Branch { condition, targets: [yes, no], rare } => {
                let condition = this.get(condition);
                this.text.branch(&condition, [&yes, &no], rare);
            }
        }
    }
    let tables: String = traces.iter().map(traces::table).collect();
    tables + &this.text.into_module(format_args!("void @{ENTRY_SYMBOL}(ptr %context) {ATTRIBUTES}"))
}

/// The variables that some block reads before it assigns them, or that a pause may change.
fn crossing_vars(program: &Program) -> SecondaryMap<Var, bool> {
    let mut crossing = SecondaryMap::new();
    for block in program.blocks.values() {
        let mut assigned = FxHashSet::default();
        for stmt in &block.stmts {
            stmt.operands().into_iter().for_each(|var| crossing[var] |= !assigned.contains(&var));
            if let Some(pause) = stmt.pause() {
                let changed = pause.references.iter().map(|saved| saved.0).chain(stmt.assigned().iter().copied());
                changed.for_each(|var| crossing[var] = true);
            }
            assigned.extend(stmt.assigned().iter().copied());
        }
        block.end.condition().into_iter().for_each(|var| crossing[var] |= !assigned.contains(&var));
    }
    program.vars.iter().for_each(|(var, data)| crossing[var] &= data.constant.is_none());
    crossing
}

impl Emitter<'_> {
    pub fn type_of(&self, var: Var) -> Type {
        let data = self.program.vars[var];
        Type { scalar: Scalar::of(data.kind), lanes: data.varying.then_some(self.program.lanes) }
    }

    pub fn get(&mut self, var: Var) -> Val {
        let ty = self.type_of(var);
        match self.program.vars[var].constant {
            Some(bits) => ty.constant(bits),
            None => self
                .known
                .entry(var)
                .or_insert_with(|| self.text.give(ty, format_args!("load {ty}, ptr %{var}")))
                .clone(),
        }
    }

    pub fn get_as(&mut self, var: Var, lanes: Option<u32>) -> Val {
        let value = self.get(var);
        self.text.spread(&value, lanes)
    }

    /// In all lanes, even if it is uniform.
    pub fn vector(&mut self, var: Var) -> Val {
        self.get_as(var, Some(self.program.lanes))
    }

    pub fn set(&mut self, var: Var, value: &Val) {
        let value = self.text.spread(value, self.type_of(var).lanes);
        if self.has_slot[var] {
            self.text.line(format_args!("  store {value}, ptr %{var}"));
        }
        self.known.insert(var, value);
    }

    /// The address of a field of the [`Context`].
    pub fn field(&mut self, offset: usize) -> Val {
        self.text.offset(&Val { ty: Scalar::Ptr.one(), name: "%context".into() }, offset)
    }

    pub fn context_word(&mut self, offset: usize) -> Val {
        let field = self.field(offset);
        self.text.load(I64.one(), &field)
    }

    pub fn context_pointer(&mut self, offset: usize) -> Val {
        let field = self.field(offset);
        self.text.load(Scalar::Ptr.one(), &field)
    }

    pub fn set_context(&mut self, offset: usize, value: &Val) {
        let field = self.field(offset);
        self.text.store(value, &field);
    }

    fn statement(&mut self, stmt: &Stmt) {
        let lanes = self.program.lanes;
        let value = match stmt {
            Stmt::Clear(vars) => return vars.iter().for_each(|&var| self.set(var, &self.type_of(var).constant(0))),
            Stmt::Read { result, address, mask, pause } => return self.read(*result, address, *mask, pause.as_ref()),
            Stmt::ReadRows { results, pieces, address, mask } => {
                return self.read_rows(results, pieces, address, *mask);
            }
            Stmt::Write { address, value, mask } => return self.write(address, *value, *mask),
            Stmt::Append { value, mask, at } => return self.append(*value, *mask, *at),
            Stmt::GiveUp { pc, mask } => return self.give_up(*pc, *mask),
            Stmt::SaveFrame { values, mask } => return self.save_frame(values, *mask),
            Stmt::Poll(pause) => return self.poll(pause),
            Stmt::Fence => return self.text.line(r#"  fence syncscope("singlethread") seq_cst"#),
            Stmt::KeepAlive(_) => return,
            Stmt::Report(outcome, var) => return self.report(*outcome, *var),
            Stmt::Math { result, function, args, mask } => self.math(*result, *function, args, *mask),
            Stmt::Lucky(_) => self.lucky(),
            Stmt::Random(result) => self.random(self.type_of(*result)),
            Stmt::Scratch(_) => Val { ty: I64.one(), name: "%scratch".into() },
            Stmt::Serve { result, service, args, mask, pause } => {
                let args: Vec<Val> = args.iter().map(|&arg| self.vector(arg)).collect();
                let mask = self.vector(*mask);
                self.serve(*service, &args, Some(&mask), pause, self.type_of(*result))
            }
            Stmt::Arg(result, index) => {
                let args = self.context_pointer(offset_of!(Context, args));
                let pointer = self.text.offset(&args, *index as usize * 8);
                self.text.load(self.type_of(*result), &pointer)
            }
            Stmt::Copy(_, from) => self.get(*from),
            Stmt::Opaque(_, from) => {
                let value = self.get(*from);
                let zero = self.text.cast("trunc", &Val { ty: I64.one(), name: "%zero".into() }, value.ty.scalar);
                self.text.binary("add", &zero, &value)
            }
            Stmt::Compute(_, Op::Lookup(lookup), args) => {
                let offsets = self.get(args[0]);
                self.look_up(*lookup, &offsets)
            }
            Stmt::Compute(_, Op::Unary(UnaryOp::RoughReciprocal), args) => {
                let x = self.get(args[0]);
                self.rough_reciprocal(&x)
            }
            Stmt::Compute(result, op, args) => {
                let lanes = args.iter().find_map(|&arg| self.type_of(arg).lanes);
                let values: Vec<Val> = args.iter().map(|&arg| self.get_as(arg, lanes)).collect();
                let last = self.program.vars[args[args.len() - 1]];
                let kind = self.program.vars[*result].kind;
                let narrow = self.ranges.compute(&mut self.text, self.program, *op, args, &values);
                narrow.unwrap_or_else(|| {
                    arithmetic::compute(&mut self.text, *op, (last.kind, last.constant), kind, &values)
                })
            }
            Stmt::Ramp(_, first, stride) => {
                let first = self.vector(*first);
                self.text.binary("add", &first, &first.ty.each(|lane| lane.wrapping_mul(*stride)))
            }
            Stmt::Across(_, how, x) => {
                let x = self.vector(*x);
                match how {
                    Across::Any => self.text.any(&x),
                    Across::Bits => self.text.bits(&x),
                    Across::Reduce(op) => lanes::reduce(&mut self.text, *op, &x),
                }
            }
            Stmt::Fold { op, total, terms, .. } => {
                let total = self.get(*total);
                let terms = self.vector(*terms);
                lanes::fold(&mut self.text, *op, &total, &terms)
            }
            Stmt::BelowLowest(_, mask) => {
                let mask = self.vector(*mask);
                lanes::below_lowest(&mut self.text, &mask, lanes)
            }
            Stmt::FirstAt { keys, mask, .. } => {
                let (index, objects): (Vec<_>, Vec<_>) =
                    keys.iter().map(|&key| self.vector(key)).partition(|key| key.ty.scalar == I32);
                let mask = self.vector(*mask);
                lanes::first_at(&mut self.text, &objects, index.first(), &mask, lanes)
            }
        };
        self.set(stmt.assigned()[0], &value);
    }

    fn report(&mut self, outcome: Outcome, var: Var) {
        let value = self.get(var);
        let offset = match outcome {
            Outcome::Pc => offset_of!(Context, pc),
            Outcome::LastVector => offset_of!(Context, last_vector),
            Outcome::Emitted => offset_of!(Context, emitted),
            Outcome::LastEmitted => offset_of!(Context, last_emitted),
            Outcome::Reduced => offset_of!(Context, reduced),
        };
        self.set_context(offset, &value);
    }
}
