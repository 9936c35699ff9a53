//! What instructions do to the operand stack.

use crate::{Constant, ConstantPool, Error, Instruction, Invoke, Signature, field_type};
use sunda_ir::{BinaryOp, Kind};

/// It leaves out what a shuffle and a `new` push, which is no value of a known kind, and the operand of a return or a
/// throw.
#[derive(Clone, Copy)]
pub struct Effect {
    pub pops: usize,
    pub pushes: Option<Kind>,
}

/// How many slots a value takes, on the stack or among the locals.
pub fn words(kind: Kind) -> usize {
    if matches!(kind, Kind::I64 | Kind::F64) { 2 } else { 1 }
}

impl Instruction {
    pub fn effect(&self, pool: &ConstantPool) -> Result<Effect, Error> {
        use Instruction as I;
        let field = |index| Ok::<_, Error>(field_type(pool.member(index)?.descriptor)?.kind());
        let call = |descriptor, has_receiver: bool| {
            let signature = Signature::parse(descriptor)?;
            Ok::<_, Error>((signature.slots() + usize::from(has_receiver), signature.result.map(|ty| ty.kind())))
        };
        let (pops, pushes) = match *self {
            I::Push(kind, _) | I::Load(kind, _) => (0, Some(kind)),
            I::Ldc(index) => (0, Some(if let Constant::Number(kind, _) = *pool.get(index) { kind } else { Kind::Ref })),
            I::Store(kind, _) => (words(kind), None),
            I::Increment(..) | I::Goto(_) | I::New(_) | I::Return(_) | I::Throw | I::Leave { .. } => (0, None),
            I::ArrayLoad(ty) => (2, Some(ty.kind())),
            I::ArrayStore(ty) => (2 + words(ty.kind()), None),
            I::ArrayLength | I::InstanceOf(_) | I::Narrow(_) => (1, Some(Kind::I32)),
            I::Shuffle { pop, .. } => (pop, None),
            I::Binary(BinaryOp::Shl | BinaryOp::Shr | BinaryOp::Ushr, kind) => (words(kind) + 1, Some(kind)),
            I::Binary(_, kind) => (2 * words(kind), Some(kind)),
            I::Negate(kind) => (words(kind), Some(kind)),
            I::Convert(from, to) => (words(from), Some(to)),
            I::ThreeWay { kind, .. } => (2 * words(kind), Some(Kind::I32)),
            I::If(test, _) => (if test.with_zero { 1 } else { 2 }, None),
            I::Switch { .. } | I::MonitorEnter | I::MonitorExit => (1, None),
            I::GetField { index, is_static } => (usize::from(!is_static), Some(field(index)?)),
            I::PutField { index, is_static } => (usize::from(!is_static) + words(field(index)?), None),
            I::Invoke(invoke, index) => call(pool.member(index)?.descriptor, invoke != Invoke::Static)?,
            I::InvokeDynamic(index) => match *pool.get(index) {
                Constant::InvokeDynamic { name_and_type, .. } => call(pool.name_and_type(name_and_type)?.1, false)?,
                _ => return Err(Error::Constant(index)),
            },
            I::NewArray(_) | I::NewObjectArray(_) | I::CheckCast(_) => (1, Some(Kind::Ref)),
            I::MultiNewArray(_, dimensions) => (dimensions.into(), Some(Kind::Ref)),
        };
        Ok(Effect { pops, pushes })
    }

    /// By how many slots the stack grows.
    pub(crate) fn growth(&self, pool: &ConstantPool) -> Result<isize, Error> {
        let Effect { pops, pushes } = self.effect(pool)?;
        let pushed = match self {
            Instruction::Shuffle { push, .. } => push.len(),
            Instruction::New(_) => 1,
            _ => pushes.map_or(0, words),
        };
        Ok(pushed as isize - pops as isize)
    }
}
