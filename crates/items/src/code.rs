//! Item code: scalar statements on variables that may be assigned many times. References and addresses are `I64`.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use sunda_ir::{BinaryOp, Kind, Op};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(u32);
entity_impl!(Var, "x");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Label(u32);
entity_impl!(Label, "block");

#[derive(Clone, Copy, Debug)]
pub struct VarData {
    pub kind: Kind,
    /// Whether it stands for a reference of the IR. Only the checker of frames cares.
    pub is_reference: bool,
    /// The bits of a variable that is never assigned.
    pub constant: Option<u64>,
}

/// `bytes` of global memory at `base + index * bytes + offset`. The index is an `I64`.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub base: Var,
    pub index: Option<Var>,
    pub offset: u32,
    pub bytes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loading {
    Plain,
    /// No item stores there.
    Constant,
    /// Each load must see what others have stored by then.
    Fresh,
}

#[derive(Clone, Copy, Debug)]
pub enum Atomic {
    /// Add, min, max, and, or, or xor.
    Update(BinaryOp),
    Swap,
    /// Swaps if the old value is this one.
    SwapIf(Var),
}

/// The first variable of a statement that gives a value is the one assigned.
#[derive(Clone, Debug)]
pub enum Stmt {
    /// The kernel's one parameter: the address of a [`sunda_kernel::Launch`].
    Launch(Var),
    /// The number of this item among those that are started together.
    Item(Var),
    Copy(Var, Var),
    Compute(Var, Op, Vec<Var>),
    /// Fewer bytes than the variable has are filled up with zeros, or with their sign.
    Load {
        result: Var,
        address: Address,
        signed: bool,
        loading: Loading,
    },
    Store(Address, Var),
    /// Gives the old value.
    Atomic {
        result: Var,
        how: Atomic,
        address: Address,
        value: Var,
    },
}

impl Stmt {
    pub fn assigned(&self) -> Option<Var> {
        match *self {
            Stmt::Launch(result) | Stmt::Item(result) | Stmt::Copy(result, _) | Stmt::Compute(result, ..) => {
                Some(result)
            }
            Stmt::Load { result, .. } | Stmt::Atomic { result, .. } => Some(result),
            Stmt::Store(..) => None,
        }
    }

    /// All that it reads, and last what it assigns.
    pub fn vars(&self) -> Vec<Var> {
        let at = |address: &Address, more: &[Var]| [&[address.base], address.index.as_slice(), more].concat();
        match self {
            Stmt::Launch(result) | Stmt::Item(result) => vec![*result],
            Stmt::Copy(result, from) => vec![*from, *result],
            Stmt::Compute(result, _, args) => [args, &[*result][..]].concat(),
            Stmt::Load { result: var, address, .. } | Stmt::Store(address, var) => at(address, &[*var]),
            Stmt::Atomic { result, how: Atomic::SwapIf(old), address, value } => at(address, &[*old, *value, *result]),
            Stmt::Atomic { result, address, value, .. } => at(address, &[*value, *result]),
        }
    }
}

/// How a block ends.
#[derive(Clone, Copy, Debug, Default)]
pub enum End {
    Jump(Label),
    /// The targets are for true and for false, and `rare` is the outcome that is seldom seen.
    Branch {
        condition: Var,
        targets: [Label; 2],
        rare: Option<bool>,
    },
    #[default]
    Return,
}

impl End {
    pub fn successors(&self) -> &[Label] {
        match self {
            End::Jump(target) => std::slice::from_ref(target),
            End::Branch { targets, .. } => targets,
            End::Return => &[],
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct BasicBlock {
    pub stmts: Vec<Stmt>,
    pub end: End,
}

#[derive(Debug, Default)]
pub struct Program {
    pub vars: PrimaryMap<Var, VarData>,
    /// The first one is the entry.
    pub blocks: PrimaryMap<Label, BasicBlock>,
}

impl Program {
    /// The blocks that the entry leads to. Each comes before its successors, but for the headers of loops. Where a
    /// guard fails comes right behind it, so that values stay live no longer for its sake.
    pub fn reverse_postorder(&self) -> Vec<Label> {
        let mut order = Vec::new();
        let mut seen = SecondaryMap::<Label, bool>::new();
        let mut stack: Vec<(Label, bool)> = self.blocks.keys().take(1).map(|entry| (entry, false)).collect();
        while let Some((label, is_done)) = stack.pop() {
            if is_done {
                order.push(label);
            } else if !std::mem::replace(&mut seen[label], true) {
                stack.push((label, true));
                stack.extend(self.blocks[label].end.successors().iter().rev().map(|&next| (next, false)));
            }
        }
        order.reverse();
        order
    }
}
