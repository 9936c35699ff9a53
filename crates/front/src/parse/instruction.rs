//! The bytecodes that do not jump, and among them the arithmetic.

use super::stack::{primitive, size};
use super::{Parsed, Parser};
use crate::Argument;
use sunda_bytecode::{Constant, Instruction};
use sunda_ir::{BinaryOp, Condition, JavaType, Kind, MathFn, Op, Slot, Stamp, UnaryOp, Value};
use sunda_reason::Construct;

impl Parser<'_> {
    pub(super) fn instruction(&mut self, instruction: &Instruction) -> Parsed {
        let result = match *instruction {
            Instruction::Push(kind, bits) => self.func.constant(kind, bits),
            Instruction::Ldc(index) => self.ldc(index)?,
            Instruction::Binary(op, kind) => self.arithmetic(op, kind)?,
            Instruction::Negate(kind) => self.on_top(kind, Op::Unary(UnaryOp::Neg)),
            Instruction::Convert(from, to) => self.on_top(from, Op::Convert(to)),
            Instruction::Narrow(ty) => {
                let value = self.pop(Kind::I32);
                primitive(self.narrowed(ty, value))
            }
            Instruction::ThreeWay { kind, unordered } => self.three_way(kind, unordered),
            _ => return self.statement(instruction),
        };
        self.push_value(result);
        Ok(())
    }

    fn statement(&mut self, instruction: &Instruction) -> Parsed {
        match *instruction {
            Instruction::Load(_, local) => self.push(self.scope().locals[usize::from(local)]),
            Instruction::Store(kind, local) => {
                let (slots, local) = (self.pop_slots(size(kind)), usize::from(local));
                self.scope_mut().locals[local..local + slots.len()].copy_from_slice(&slots);
            }
            Instruction::Increment(local, by) => {
                let (old, by) = (primitive(self.scope().locals[usize::from(local)]), self.int(by.into()));
                self.scope_mut().locals[usize::from(local)] = Slot::Value(self.binary(BinaryOp::Add, old, by));
            }
            Instruction::Shuffle { pop, push } => {
                let slots = self.pop_slots(pop);
                self.scope_mut().stack.extend(push.iter().map(|&index| slots[index]));
            }
            Instruction::Goto(_) => {}
            Instruction::ArrayLoad(ty) => self.array_load(ty)?,
            Instruction::ArrayStore(ty) => self.array_store(ty)?,
            Instruction::ArrayLength => self.array_length()?,
            Instruction::GetField { index, is_static } => self.get_field(index, is_static)?,
            Instruction::PutField { index, is_static } => self.put_field(index, is_static)?,
            Instruction::New(index) => {
                let object = self.loaded_class(index).and_then(|class| self.new_object(class))?;
                self.push(object);
            }
            Instruction::Invoke(invoke, index) => self.invoke(invoke, index)?,
            Instruction::CheckCast(index) => self.check_cast(index)?,
            Instruction::InstanceOf(index) => self.instance_of(index)?,
            Instruction::InvokeDynamic(index) => self.invoke_dynamic(index)?,
            Instruction::MonitorEnter | Instruction::MonitorExit => {
                self.give_up_to_wait(Construct::SynchronizedBlock)?
            }
            Instruction::NewArray(ty) => {
                let class = self.vm.primitive_array(ty);
                self.new_arrays(class, 1)?;
            }
            Instruction::NewObjectArray(index) => {
                let class = self.loaded_class(index).map(|component| self.vm.array_of(component))?;
                self.new_arrays(class, 1)?;
            }
            Instruction::MultiNewArray(index, dimensions) => {
                self.loaded_class(index).and_then(|class| self.new_arrays(class, dimensions.into()))?;
            }
            _ => unreachable!("{instruction:?} ends a block or gives a value"),
        }
        Ok(())
    }

    fn on_top(&mut self, kind: Kind, op: Op) -> Value {
        let value = self.pop_value(kind);
        self.build(op, &[value])
    }

    fn ldc(&mut self, index: u16) -> Parsed<Value> {
        match *self.method().pool.get(index) {
            Constant::Number(kind, bits) => Ok(self.func.constant(kind, bits)),
            Constant::Class(_) => {
                let class = self.loaded_class(index)?;
                Ok(self.argument(Argument::Mirror(class), Stamp::NON_NULL))
            }
            Constant::String(_) => {
                let method = self.scope().method;
                let sample = self.vm.string(method, index);
                Ok(self.sampled_argument(Argument::String(method, index), sample))
            }
            _ => self.give_up(Construct::MethodHandleConstant),
        }
    }

    fn arithmetic(&mut self, op: BinaryOp, kind: Kind) -> Parsed<Value> {
        if kind.is_int() && matches!(op, BinaryOp::Div | BinaryOp::Rem) {
            let divides = self.is_not_zero(primitive(self.peek(size(kind) - 1)));
            self.guard(divides, Construct::DivisionByZero)?;
        }
        let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::Shr | BinaryOp::Ushr);
        let y = if is_shift { self.on_top(Kind::I32, Op::Convert(kind)) } else { self.pop_value(kind) };
        let x = self.pop_value(kind);
        if kind.is_float() && op == BinaryOp::Rem {
            // A remainder is exact, so the detour through double changes nothing.
            let wide = [x, y].map(|operand| self.build(Op::Convert(Kind::F64), &[operand]));
            let remainder = self.build(Op::Math(MathFn::Remainder), &wide);
            return Ok(self.build(Op::Convert(kind), &[remainder]));
        }
        Ok(self.binary(op, x, y))
    }

    fn three_way(&mut self, kind: Kind, unordered: i8) -> Value {
        let (y, x) = (self.pop_value(kind), self.pop_value(kind));
        let mut result = self.int(unordered.into());
        let ordered = if unordered < 0 { [y, x] } else { [x, y] };
        for (condition, operands, outcome) in [(Condition::Eq, [x, y], 0), (Condition::Lt, ordered, -unordered)] {
            let (holds, outcome) = (self.build(Op::Compare(condition), &operands), self.int(outcome.into()));
            result = self.build(Op::Select, &[holds, outcome, result]);
        }
        if self.func.as_constant(result).is_none() {
            self.three_ways.insert(result, (x, y, unordered < 0));
        }
        result
    }

    /// What is left of a value that is stored or returned as `ty`.
    pub(super) fn narrowed(&mut self, ty: JavaType, slot: Slot) -> Slot {
        let (Slot::Value(value), Stamp::Int { bits: bits @ (8 | 16), lo, hi }) = (slot, ty.memory_stamp()) else {
            return slot;
        };
        let hi = if ty == JavaType::Boolean { 1 } else { hi };
        if self.func[value].stamp.range().is_some_and(|range| range.0 >= lo.into() && range.1 <= hi.into()) {
            return slot;
        }
        Slot::Value(if lo == 0 {
            let mask = self.int(hi as i32);
            self.binary(BinaryOp::And, value, mask)
        } else {
            let unused = self.int(32 - i32::from(bits));
            let at_top = self.binary(BinaryOp::Shl, value, unused);
            self.binary(BinaryOp::Shr, at_top, unused)
        })
    }
}
