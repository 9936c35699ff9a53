//! Dispatches the bytecodes that do not jump.

use super::stack::{slot_count, value_of};
use super::{Parsed, Parser};
use crate::Argument;
use sunda_bytecode::{Constant, Instruction};
use sunda_ir::{BinaryOp, Kind, Op, Slot, Stamp, UnaryOp, Value};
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
                value_of(self.narrowed(ty, value))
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
                let slots = self.pop_slots(slot_count(kind));
                let local = usize::from(local);
                self.scope_mut().locals[local..local + slots.len()].copy_from_slice(&slots);
            }
            Instruction::Increment(local, by) => {
                let old = value_of(self.scope().locals[usize::from(local)]);
                let by = self.int(by.into());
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
}
