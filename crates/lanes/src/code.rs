//! Lane code: what the vectorizer makes and a code generator reads. `docs/lanes.md` gives its text form.
//!
//! It is not in SSA form. A variable may be assigned many times, and holds either one value (it is *uniform*) or one
//! for each lane (it is *varying*). A uniform operand stands for all lanes. A *mask* is a varying `Bool`, and a lane is
//! *on* where the mask is true. Branches are uniform, so all lanes take the same path through the blocks.

use cranelift_entity::{PrimaryMap, entity_impl};
use sunda_deopt::{FrameShape, Location};
use sunda_ir::{Access, BinaryOp, Kind, MathFn, Op};
use sunda_kernel::Service;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(u32);
entity_impl!(Var, "x");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label(u32);
entity_impl!(Label, "block");

#[derive(Clone, Copy, Debug)]
pub struct VarData {
    pub kind: Kind,
    pub varying: bool,
    /// The bits of a variable that is never assigned.
    pub constant: Option<u64>,
}

/// Where each lane loads or stores: see [`Access`].
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub access: Access,
    pub object: Var,
    pub index: Option<Var>,
    pub pattern: Pattern,
}

/// How the addresses of the lanes relate to each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    /// One place if the object and the index are uniform, and otherwise a gather or a scatter.
    Plain,
    /// The index, though uniform, is that of lane 0, and each further lane takes the next element.
    Consecutive(Option<Prefetch>),
    /// The index is `first` in lane 0, and rises by a small step from lane to lane.
    Strided { first: Var, step: u32 },
    /// The index is the sum of these two terms. It is consecutive so often that a test for that pays. The test looks
    /// only at the varying term, so that accesses to several rows can share it.
    LikelyConsecutive { varying: Var, uniform: Var },
}

/// What a consecutive load fetches ahead for the next vector, because the processor cannot foresee it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Prefetch {
    /// The elements behind those that are loaded. An inner loop goes from row to row here.
    Elements,
    /// The objects that those elements refer to. Each element works on its object for long.
    Objects,
}

impl Address {
    pub fn is_consecutive(&self) -> bool {
        matches!(self.pattern, Pattern::Consecutive(_))
    }

    pub fn operands(&self) -> Vec<Var> {
        let mut vars = vec![self.object];
        vars.extend(self.index);
        match self.pattern {
            Pattern::Plain | Pattern::Consecutive(_) => {}
            Pattern::Strided { first, .. } => vars.push(first),
            Pattern::LikelyConsecutive { varying, uniform } => vars.extend([varying, uniform]),
        }
        vars
    }
}

pub const PIECE_BYTES: i64 = 16;

/// Neighbouring values in each lane's object, [`PIECE_BYTES`] in all, which one instruction loads.
#[derive(Clone, Debug)]
pub struct Piece {
    /// In bytes from the lane's address.
    pub start: i64,
    /// Which of its values are wanted.
    pub columns: Vec<u32>,
}

/// A point at which the heap may move. The references go to the stack slots of a frame, and come back from there.
#[derive(Clone, Debug, Default)]
pub struct Pause {
    pub pc: i32,
    /// Each with its first slot. A varying one has a slot for each lane.
    pub references: Vec<(Var, u16)>,
}

/// One value from all lanes.
#[derive(Clone, Copy, Debug)]
pub enum Across {
    /// Whether any lane of a mask is on.
    Any,
    /// A mask as an `I64`, with bit `n` for lane `n`.
    Bits,
    Reduce(BinaryOp),
}

/// A result of the kernel, named as in [`sunda_kernel::Context`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    Pc,
    LastVector,
    Emitted,
    LastEmitted,
    Reduced,
}

/// The first variable of a statement that gives a value is the one assigned.
#[derive(Clone, Debug)]
pub enum Stmt {
    Arg(Var, u32),
    /// Sets each to zero.
    Clear(Vec<Var>),
    Copy(Var, Var),
    /// A copy of an integer that the code generator may not see through. It would turn a masked addition of 1 into two
    /// instructions.
    Opaque(Var, Var),
    /// Arithmetic, in all lanes.
    Compute(Var, Op, Vec<Var>),
    /// Lane `n` gets the uniform value plus `n` times the stride.
    Ramp(Var, Var, i64),
    Across(Var, Across, Var),
    /// The operation on the uniform total and on each lane of the terms, from the lowest.
    Fold {
        result: Var,
        op: BinaryOp,
        total: Var,
        terms: Var,
    },
    /// The lanes below the lowest one that is on, or all lanes if none is.
    BelowLowest(Var, Var),
    /// Calls the VM's routine for each lane that is on.
    Math {
        result: Var,
        function: MathFn,
        args: Vec<Var>,
        mask: Var,
    },
    /// See [`Op::FirstAt`].
    FirstAt {
        result: Var,
        keys: Vec<Var>,
        mask: Var,
    },
    /// See [`Op::Lucky`].
    Lucky(Var),
    /// See [`Op::Random`].
    Random(Var),
    /// The code generator may move no load or store across it.
    Fence,
    /// It does nothing, and so keeps a reference in the oop maps of the pauses before it.
    KeepAlive(Var),
    /// The address of the element's or the vector's scratch memory.
    Scratch(Var),
    /// Pauses, so that the runtime does something for the lanes that are on. The others get zero.
    Serve {
        result: Var,
        service: Service,
        args: Vec<Var>,
        mask: Var,
        pause: Pause,
    },
    /// Lanes that are off get zero. A read of one address happens whatever the mask. A reference that fails the
    /// collector's check is loaded again in `pause`.
    Read {
        result: Var,
        address: Address,
        mask: Var,
        pause: Option<Pause>,
    },
    /// There is a result for each column of each piece. Lanes that are off get junk.
    ReadRows {
        results: Vec<Var>,
        pieces: Vec<Piece>,
        address: Address,
        mask: Var,
    },
    /// Where lanes write to one address, the highest wins.
    Write {
        address: Address,
        value: Var,
        mask: Var,
    },
    /// Notes the guard at which the lanes that are on give up. A [`Stmt::SaveFrame`] for them must follow.
    GiveUp {
        pc: i32,
        mask: Var,
    },
    /// Hands the runtime the values for the frames of the lanes that are on.
    SaveFrame {
        values: Vec<(Location, Var)>,
        mask: Var,
    },
    /// Puts the values of the lanes that are on in the buffer of ordered values, from index `at` on.
    Append {
        value: Var,
        mask: Var,
        at: Var,
    },
    Report(Outcome, Var),
    /// Pauses if the VM asks for it.
    Poll(Pause),
}

impl Stmt {
    pub fn assigned(&self) -> &[Var] {
        match self {
            Stmt::Clear(vars) | Stmt::ReadRows { results: vars, .. } => vars,
            Stmt::Arg(result, _)
            | Stmt::Copy(result, _)
            | Stmt::Opaque(result, _)
            | Stmt::Compute(result, ..)
            | Stmt::Ramp(result, ..)
            | Stmt::Across(result, ..)
            | Stmt::BelowLowest(result, _)
            | Stmt::Lucky(result)
            | Stmt::Random(result)
            | Stmt::Scratch(result)
            | Stmt::Serve { result, .. }
            | Stmt::Fold { result, .. }
            | Stmt::Math { result, .. }
            | Stmt::FirstAt { result, .. }
            | Stmt::Read { result, .. } => std::slice::from_ref(result),
            Stmt::Fence
            | Stmt::KeepAlive(_)
            | Stmt::Write { .. }
            | Stmt::GiveUp { .. }
            | Stmt::SaveFrame { .. }
            | Stmt::Append { .. }
            | Stmt::Report(..)
            | Stmt::Poll(_) => &[],
        }
    }

    /// With the mask, and without the references that a pause saves.
    pub fn operands(&self) -> Vec<Var> {
        let mut vars = match self {
            Stmt::Arg(..) | Stmt::Clear(_) | Stmt::Lucky(_) | Stmt::Random(_) | Stmt::Scratch(_) => Vec::new(),
            Stmt::Fence | Stmt::Poll(_) | Stmt::GiveUp { .. } => Vec::new(),
            Stmt::Copy(_, x) | Stmt::Ramp(_, x, _) | Stmt::Across(_, _, x) | Stmt::BelowLowest(_, x) => vec![*x],
            Stmt::KeepAlive(x) | Stmt::Opaque(_, x) | Stmt::Report(_, x) => vec![*x],
            Stmt::Fold { total, terms, .. } => vec![*total, *terms],
            Stmt::Compute(_, _, args) | Stmt::Math { args, .. } | Stmt::Serve { args, .. } => args.clone(),
            Stmt::FirstAt { keys, .. } => keys.clone(),
            Stmt::Read { address, .. } | Stmt::ReadRows { address, .. } => address.operands(),
            Stmt::Write { address, value, .. } => [address.operands(), vec![*value]].concat(),
            Stmt::SaveFrame { values, .. } => values.iter().map(|&(_, var)| var).collect(),
            Stmt::Append { value, at, .. } => vec![*value, *at],
        };
        vars.extend(self.mask());
        vars
    }

    /// The mask under which it runs, if it does not run in all lanes.
    pub fn mask(&self) -> Option<Var> {
        match *self {
            Stmt::Math { mask, .. }
            | Stmt::FirstAt { mask, .. }
            | Stmt::Serve { mask, .. }
            | Stmt::Read { mask, .. }
            | Stmt::ReadRows { mask, .. }
            | Stmt::Write { mask, .. }
            | Stmt::GiveUp { mask, .. }
            | Stmt::SaveFrame { mask, .. }
            | Stmt::Append { mask, .. } => Some(mask),
            _ => None,
        }
    }

    /// It comes after the operands are read, and before the result is assigned.
    pub fn pause(&self) -> Option<&Pause> {
        match self {
            Stmt::Poll(pause) | Stmt::Serve { pause, .. } | Stmt::Read { pause: Some(pause), .. } => Some(pause),
            _ => None,
        }
    }

    pub fn pause_mut(&mut self) -> Option<&mut Pause> {
        match self {
            Stmt::Poll(pause) | Stmt::Serve { pause, .. } | Stmt::Read { pause: Some(pause), .. } => Some(pause),
            _ => None,
        }
    }
}

/// How a block ends.
#[derive(Clone, Copy, Debug, Default)]
pub enum End {
    Jump(Label),
    /// On a uniform condition. The targets are for true and for false, and `rare` is the outcome that is seldom seen.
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

    pub fn condition(&self) -> Option<Var> {
        if let End::Branch { condition, .. } = self { Some(*condition) } else { None }
    }
}

#[derive(Clone, Debug, Default)]
pub struct BasicBlock {
    pub stmts: Vec<Stmt>,
    pub end: End,
}

#[derive(Debug, Default)]
pub struct Program {
    pub lanes: u32,
    /// Whether each lane has an element of its own, and so scratch memory of its own.
    pub across_elements: bool,
    pub vars: PrimaryMap<Var, VarData>,
    pub blocks: PrimaryMap<Label, BasicBlock>,
    pub frame: FrameShape,
    /// The statements of the smallest loop that [`crate::Plan::most_copied`] has left without a copy.
    pub least_not_copied: Option<usize>,
}

impl Program {
    pub const ENTRY: Label = Label(0);

    /// The blocks that the entry leads to. Each comes before its successors, but for the headers of loops. The rare
    /// side of a branch comes before the other.
    pub fn reverse_postorder(&self) -> Vec<Label> {
        let successors = |label: Label| match self.blocks[label].end {
            End::Branch { targets: [yes, no], rare: Some(false), .. } => vec![no, yes],
            end => end.successors().to_vec(),
        };
        let mut seen = vec![false; self.blocks.len()];
        let mut order = Vec::new();
        let mut stack = vec![(Program::ENTRY, successors(Program::ENTRY))];
        seen[0] = true;
        while let Some((label, unvisited)) = stack.last_mut() {
            match unvisited.pop() {
                Some(next) if seen[next.0 as usize] => {}
                Some(next) => {
                    seen[next.0 as usize] = true;
                    stack.push((next, successors(next)));
                }
                None => {
                    order.push(*label);
                    stack.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// The stack slots that a variable takes in a pause's frame.
    pub fn slots_of(&self, var: Var) -> u16 {
        if self.vars[var].varying { self.lanes as u16 } else { 1 }
    }
}
