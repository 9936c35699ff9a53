//! A tiny machine that stands in for the JVM. Its programs are translated to the IR as bytecode is, and it finishes an
//! element from a frame state as the interpreter does. So a kernel is right only if all its frame states are.

use sunda_ir::interpret::Heap;
use sunda_ir::{BinaryOp, JavaType, Kind, Op, Place, eval};

pub type Local = usize;

#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Local(Local),
    Constant(Kind, u64),
}

#[derive(Clone, Debug)]
pub enum Step {
    /// With no operation it is a copy. An integer division by zero throws.
    Set(Local, Option<Op>, Vec<Operand>),
    /// These throw for null, and out of bounds.
    Length {
        to: Local,
        array: Local,
    },
    Load {
        to: Local,
        ty: JavaType,
        array: Local,
        index: Operand,
    },
    Store {
        ty: JavaType,
        array: Local,
        index: Operand,
        value: Operand,
    },
    JumpUnless(Local, usize),
    Jump(usize),
    /// No kernel can do it. It inverts an int.
    Cold(Local),
    /// It is the last step.
    Emit(Local),
}

#[derive(Debug, Default)]
pub struct Program {
    /// The first local is the element's index, and the next ones are the arguments.
    pub kinds: Vec<Kind>,
    pub arguments: usize,
    pub steps: Vec<Step>,
}

/// How an element ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum End {
    Emitted(u64),
    /// The element, and the step.
    Threw(u64, usize),
}

impl Step {
    /// The local that it assigns, and those that it reads.
    pub fn locals(&self) -> (Option<Local>, Vec<Local>) {
        let among = |operands: &[Operand]| {
            operands
                .iter()
                .filter_map(|operand| if let Operand::Local(local) = *operand { Some(local) } else { None })
                .collect()
        };
        match *self {
            Step::Set(to, _, ref operands) => (Some(to), among(operands)),
            Step::Length { to, array } => (Some(to), vec![array]),
            Step::Load { to, array, index, .. } => (Some(to), among(&[Operand::Local(array), index])),
            Step::Store { array, index, value, .. } => (None, among(&[Operand::Local(array), index, value])),
            Step::JumpUnless(local, _) | Step::Cold(local) | Step::Emit(local) => (None, vec![local]),
            Step::Jump(_) => (None, Vec::new()),
        }
    }

    pub fn successors(&self, at: usize) -> Vec<usize> {
        match *self {
            Step::JumpUnless(_, target) => vec![at + 1, target],
            Step::Jump(target) => vec![target],
            Step::Emit(_) => Vec::new(),
            _ => vec![at + 1],
        }
    }
}

pub fn may_throw(op: Op, kind: Kind) -> bool {
    kind.is_int() && matches!(op, Op::Binary(BinaryOp::Div | BinaryOp::Rem))
}

impl Program {
    pub fn kind(&self, operand: Operand) -> Kind {
        match operand {
            Operand::Local(local) => self.kinds[local],
            Operand::Constant(kind, _) => kind,
        }
    }

    pub fn start(&self, heap: &mut Heap, element: u64, arguments: &[u64]) -> End {
        let mut locals = [&[element], arguments].concat();
        locals.resize(self.kinds.len(), 0);
        self.finish(heap, element, 0, locals)
    }

    pub fn finish(&self, heap: &mut Heap, element: u64, mut at: usize, mut locals: Vec<u64>) -> End {
        loop {
            at = match self.steps[at] {
                Step::Emit(local) => return End::Emitted(locals[local]),
                Step::Jump(target) => target,
                Step::JumpUnless(local, target) if locals[local] == 0 => target,
                ref step if self.execute(heap, step, &mut locals).is_some() => at + 1,
                _ => return End::Threw(element, at),
            }
        }
    }

    fn execute(&self, heap: &mut Heap, step: &Step, locals: &mut [u64]) -> Option<()> {
        let get = |operand: &Operand| match *operand {
            Operand::Local(local) => locals[local],
            Operand::Constant(kind, bits) => kind.normalize(bits),
        };
        let length = |array: Local| heap.read(heap.layout().length(), locals[array], 0);
        let checked =
            |array: Local, index: &Operand| length(array).filter(|&length| get(index) < length).map(|_| get(index));
        let (to, value) = match *step {
            Step::Set(to, None, ref operands) => (to, get(&operands[0])),
            Step::Set(to, Some(op), ref operands) => {
                let (kind, bits) = (self.kind(*operands.last()?), Vec::from_iter(operands.iter().map(get)));
                (to, eval::evaluate(op, kind, &bits).filter(|_| !may_throw(op, kind) || bits[1] != 0)?)
            }
            Step::Length { to, array } => (to, length(array)?),
            Step::Load { to, ty, array, ref index } => {
                (to, heap.load(Place::Element(ty), locals[array], checked(array, index)?)?)
            }
            Step::Store { ty, array, ref index, ref value } => {
                return heap.store(Place::Element(ty), locals[array], checked(array, index)?, get(value));
            }
            Step::Cold(local) => (local, !locals[local]),
            _ => return Some(()),
        };
        locals[to] = value;
        Some(())
    }
}
