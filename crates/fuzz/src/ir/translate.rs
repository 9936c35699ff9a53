//! A program as a function of the IR, with guards and frame states as the front end makes them.
//!
//! Its arguments are the number of elements, the first one's index, and then the program's own.

use super::program::{Local, Location, Operand, Program, Step, may_throw, offsets_in_view};
use std::collections::{BTreeMap, BTreeSet};
use sunda_ir::{BinaryOp, Block, Bytecode, Cause, Condition, FrameState, Function, Guard, JavaType, Kind, MethodId};
use sunda_ir::{Op, Output, Place, Scope, Slot, Stamp, State, Terminator, UnaryOp, Value};

struct Translator<'a> {
    program: &'a Program,
    has_native_memory: bool,
    func: Function,
    live: Vec<BTreeSet<Local>>,
    /// The steps that are jumped to. Their blocks have a parameter for each live local.
    blocks: BTreeMap<usize, Block>,
    block: Block,
    end: Block,
    at: usize,
    locals: BTreeMap<Local, Value>,
}

/// Where the accesses of a step say that they come from.
pub fn origin(step: usize) -> Bytecode {
    Bytecode { method: MethodId(0), bci: step as u32 }
}

/// For a device without native memory, an element gives up where it uses that.
pub fn translate(program: &Program, output: Output, has_native_memory: bool) -> Function {
    let mut func = Function::new(output);
    let header = func.new_block();
    let end = func.new_block();
    let [zero, one] = [0, 1].map(|int| func.int(Kind::I32, int));
    let count = func.new_inst(Op::Arg(0), &[], Stamp::ranged(Kind::I32, 1, i32::MAX.into()));
    let mut arguments =
        (0..=program.arguments).map(|n| (n, func.new_inst(Op::Arg(n as u32 + 1), &[], Stamp::any(program.kinds[n]))));
    let mut locals = BTreeMap::from_iter(&mut arguments);
    let entry = func.entry();
    let index = func.add_param(header, Stamp::ranged(Kind::I32, 0, i128::from(i32::MAX) - 1));
    func[entry].end = Terminator::Jump(header, vec![zero]);
    locals.insert(0, func.build(header, Op::Binary(BinaryOp::Add), &[locals[&0], index]));

    let next = func.build(end, Op::Binary(BinaryOp::Add), &[index, one]);
    let [again, exit] = [(); 2].map(|()| func.new_block());
    func[end].end = Terminator::Branch(func.build(end, Op::Compare(Condition::Lt), &[next, count]), [again, exit]);
    func[again].end = Terminator::Jump(header, vec![next]);

    let mut this = Translator {
        program,
        has_native_memory,
        func,
        live: liveness(program),
        blocks: BTreeMap::new(),
        block: header,
        end,
        at: 0,
        locals,
    };
    let is_header = |at| program.steps[at..].iter().any(|step| matches!(*step, Step::Jump(target) if target == at));
    let mut goes_on = true;
    for at in 0..program.steps.len() {
        this.at = at;
        if goes_on && (is_header(at) || this.blocks.contains_key(&at)) {
            let state = is_header(at).then(|| this.state());
            let target = this.jump(at);
            this.func[target].entry_state = state;
        }
        if let Some(&block) = this.blocks.get(&at) {
            let params = this.live[at].iter().copied().zip(this.func[block].params.clone());
            this.locals = params.collect();
            this.block = block;
            goes_on = true;
        }
        goes_on = goes_on && this.step(&program.steps[at]);
    }
    this.func
}

/// For each step, the locals that may be read from there on.
fn liveness(program: &Program) -> Vec<BTreeSet<Local>> {
    let mut live = vec![BTreeSet::new(); program.steps.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (at, step) in program.steps.iter().enumerate().rev() {
            let (assigned, read) = step.locals();
            let later = step.successors(at).into_iter().flat_map(|next| &live[next]).copied();
            let now: BTreeSet<Local> = later.filter(|&local| Some(local) != assigned).chain(read).collect();
            changed |= now != live[at];
            live[at] = now;
        }
    }
    live
}

impl Translator<'_> {
    fn build(&mut self, op: Op, args: &[Value]) -> Value {
        self.func.build(self.block, op, args)
    }

    fn get(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Local(local) => self.locals[&local],
            Operand::Constant(kind, bits) => self.func.constant(kind, bits),
        }
    }

    fn state(&mut self) -> State {
        let slot =
            |local| if self.live[self.at].contains(&local) { Slot::Value(self.locals[&local]) } else { Slot::Dead };
        let locals = (0..self.program.kinds.len()).map(slot).collect();
        let scope = Scope { method: MethodId(0), bci: self.at as u32, locals, stack: Vec::new() };
        self.func.states.push(FrameState { scopes: vec![scope], objects: Vec::new() })
    }

    fn jump(&mut self, at: usize) -> Block {
        let target = *self.blocks.entry(at).or_insert_with(|| {
            let block = self.func.new_block();
            self.live[at]
                .iter()
                .for_each(|&local| _ = self.func.add_param(block, Stamp::any(self.program.kinds[local])));
            block
        });
        self.func[self.block].end =
            Terminator::Jump(target, self.live[at].iter().map(|local| self.locals[local]).collect());
        target
    }

    fn guard(&mut self, condition: Value, cause: Cause) -> Value {
        let guard = Guard::new(cause, self.at as u32, Some(self.state()));
        self.build(Op::Guard(guard), &[condition])
    }

    fn refined(&mut self, value: Value, guard: Value, stamp: Stamp) -> Value {
        self.func.append(self.block, Op::Refine, &[value, guard], self.func[value].stamp.join(stamp))
    }

    fn guard_not_zero(&mut self, value: Value, cause: Cause) -> Value {
        let zero = self.func.constant(self.func.kind(value), 0);
        let is_zero = self.build(Op::Compare(Condition::Eq), &[value, zero]);
        let condition = self.build(Op::Unary(UnaryOp::Not), &[is_zero]);
        self.guard(condition, cause)
    }

    /// The array, and its length.
    fn array(&mut self, local: Local) -> [Value; 2] {
        let guard = self.guard_not_zero(self.locals[&local], Cause::Null);
        let array = self.refined(self.locals[&local], guard, Stamp::NON_NULL);
        [array, self.build(Op::Length, &[array])]
    }

    /// The place and its operands, behind their guards.
    fn address(&mut self, ty: JavaType, at: Location) -> (Place, [Value; 2]) {
        match at {
            Location::Element { array, index } => {
                let [array, length] = self.array(array);
                let index = self.get(index);
                let guard = self.guard_below(index, length);
                let index = self.refined(index, guard, Stamp::ranged(Kind::I32, 0, i128::from(i32::MAX) - 1));
                (Place::Element(ty), [array, index])
            }
            Location::Native { owner, view, offset } => {
                let [owner, _] = self.array(owner);
                let offset = self.get(offset);
                let limit = self.func.constant(Kind::I64, offsets_in_view(ty));
                let guard = self.guard_below(offset, limit);
                // That makes it a segment, whose arena would be tested here.
                self.build(Op::Load(Place::Watched { offset: 0 }), &[owner]);
                let owner = self.refined(owner, guard, Stamp::NON_NULL);
                let address = self.build(Op::Binary(BinaryOp::Add), &[self.locals[&view], offset]);
                (Place::Bytes { ty, is_native: true }, [owner, address])
            }
        }
    }

    fn guard_below(&mut self, index: Value, limit: Value) -> Value {
        let fits = self.build(Op::Compare(Condition::Below), &[index, limit]);
        self.guard(fits, Cause::Bounds)
    }

    fn access(&mut self, op: Op, args: &[Value]) -> Value {
        let access = self.build(op, args);
        self.func[access].origin = Some(origin(self.at));
        access
    }

    /// Gives `false`, since no step follows.
    fn give_up(&mut self) -> bool {
        let never = self.func.boolean(false);
        self.guard(never, Cause::Unsupported);
        self.func[self.block].end = Terminator::Jump(self.end, Vec::new());
        false
    }

    /// Says whether the next step follows.
    fn step(&mut self, step: &Step) -> bool {
        let (to, value) = match *step {
            Step::Set(to, op, ref operands) => {
                let args: Vec<Value> = operands.iter().map(|&operand| self.get(operand)).collect();
                if op.is_some_and(|op| may_throw(op, self.program.kinds[to])) {
                    self.guard_not_zero(args[1], Cause::Zero);
                }
                (to, op.map_or(args[0], |op| self.build(op, &args)))
            }
            Step::Length { to, array } => (to, self.array(array)[1]),
            Step::Load { at: Location::Native { .. }, .. } | Step::Store { at: Location::Native { .. }, .. }
                if !self.has_native_memory =>
            {
                return self.give_up();
            }
            Step::Load { to, ty, at } => {
                let (place, address) = self.address(ty, at);
                (to, self.access(Op::Load(place), &address))
            }
            Step::Store { ty, at, value } => {
                let (place, [object, index]) = self.address(ty, at);
                let value = self.get(value);
                self.access(Op::Store(place), &[object, index, value]);
                return true;
            }
            Step::Require(condition) => {
                self.guard(self.locals[&condition], Cause::Bounds);
                return true;
            }
            Step::JumpUnless(condition, target) => {
                let [stays, leaves] = [(); 2].map(|()| self.func.new_block());
                self.func[self.block].end = Terminator::Branch(self.locals[&condition], [stays, leaves]);
                self.block = leaves;
                self.jump(target);
                self.block = stays;
                return true;
            }
            Step::Jump(target) => {
                self.jump(target);
                return false;
            }
            Step::Cold(_) => return self.give_up(),
            Step::Emit(local) => {
                if self.func.output != Output::Nothing {
                    self.build(Op::Emit, &[self.locals[&local]]);
                }
                self.func[self.block].end = Terminator::Jump(self.end, Vec::new());
                return false;
            }
        };
        self.locals.insert(to, value);
        true
    }
}
