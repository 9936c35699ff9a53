//! A tiny machine that stands in for the JVM. Its programs are translated to the IR as bytecode is, and it finishes an
//! element from a frame state as the interpreter does. So a kernel is right only if all its frame states are.

use sunda_ir::interpret::Heap;
use sunda_ir::{BinaryOp, JavaType, Kind, Op, Place, eval};

pub type Local = usize;

pub const VIEW_BYTES: u64 = 208;

#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Local(Local),
    Constant(Kind, u64),
}

/// Where a load or a store goes. It throws for null, and out of bounds.
#[derive(Clone, Copy, Debug)]
pub enum Location {
    Element {
        array: Local,
        index: Operand,
    },
    /// So many bytes, a long, into the [`VIEW_BYTES`] at an address. As with a segment, the owner says nothing of where
    /// those lie.
    Native {
        owner: Local,
        view: Local,
        offset: Operand,
    },
}

#[derive(Clone, Debug)]
pub enum Step {
    /// With no operation it is a copy. An integer division by zero throws.
    Set(Local, Option<Op>, Vec<Operand>),
    /// It throws for null.
    Length {
        to: Local,
        array: Local,
    },
    Load {
        to: Local,
        ty: JavaType,
        at: Location,
    },
    Store {
        ty: JavaType,
        at: Location,
        value: Operand,
    },
    /// It throws unless the condition holds.
    Require(Local),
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

impl Location {
    fn operands(self) -> Vec<Operand> {
        match self {
            Location::Element { array, index } => vec![Operand::Local(array), index],
            Location::Native { owner, view, offset } => vec![Operand::Local(owner), Operand::Local(view), offset],
        }
    }
}

/// A value of the type fits into a view at the offsets below this.
pub fn offsets_in_view(ty: JavaType) -> u64 {
    VIEW_BYTES + 1 - u64::from(ty.memory_stamp().size_in_bytes())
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
            Step::Load { to, at, .. } => (Some(to), among(&at.operands())),
            Step::Store { at, value, .. } => (None, among(&[at.operands(), vec![value]].concat())),
            Step::Require(local) | Step::JumpUnless(local, _) | Step::Cold(local) | Step::Emit(local) => {
                (None, vec![local])
            }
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
        let address = |ty: JavaType, at: Location| match at {
            Location::Element { array, ref index } => {
                let access = heap.layout().access(Place::Element(ty));
                let index = Some(get(index)).filter(|&index| Some(index) < length(array))?;
                Some((
                    access.stamp,
                    locals[array] + u64::from(access.offset) + index * u64::from(access.stamp.size_in_bytes()),
                ))
            }
            Location::Native { view, ref offset, .. } => {
                (get(offset) < offsets_in_view(ty)).then(|| (ty.memory_stamp(), locals[view] + get(offset)))
            }
        };
        let (to, value) = match *step {
            Step::Set(to, None, ref operands) => (to, get(&operands[0])),
            Step::Set(to, Some(op), ref operands) => {
                let kind = self.kind(*operands.last()?);
                let bits = Vec::from_iter(operands.iter().map(get));
                (to, eval::evaluate(op, kind, &bits).filter(|_| !may_throw(op, kind) || bits[1] != 0)?)
            }
            Step::Length { to, array } => (to, length(array)?),
            Step::Load { to, ty, at } => {
                let (stamp, address) = address(ty, at)?;
                (to, heap.read_at(stamp, address)?)
            }
            Step::Store { ty, at, ref value } => {
                let (stamp, address) = address(ty, at)?;
                return heap.write_at(stamp, address, get(value));
            }
            Step::Require(local) if locals[local] == 0 => return None,
            Step::Cold(local) => (local, !locals[local]),
            _ => return Some(()),
        };
        locals[to] = value;
        Some(())
    }
}
