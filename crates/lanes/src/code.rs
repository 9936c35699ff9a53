//! Lane code. Variables may be assigned many times, and hold one value (they are *uniform*) or one for each lane
//! (they are *wide*). A uniform operand stands for all lanes. A mask is a wide variable of kind `Bool`.

use cranelift_entity::{PrimaryMap, entity_impl};
use sunda_deopt::{FrameShape, Location};
use sunda_ir::{Access, BinaryOp, Kind, MathFn, Op};
use sunda_kernel::Service;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Var(u32);
entity_impl!(Var, "x");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Label(u32);
entity_impl!(Label, "run");

#[derive(Clone, Copy, Debug)]
pub struct VarData {
    pub kind: Kind,
    pub wide: bool,
    /// The bits of a variable that is never assigned.
    pub constant: Option<u64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub access: Access,
    pub object: Var,
    pub index: Option<Var>,
    /// Whether the index, though uniform, is that of lane 0, and each further lane takes the next element.
    pub consecutive: bool,
    /// If a wide index rises by a small step from lane to lane: that of lane 0, and the step.
    pub spaced: Option<(Var, u32)>,
    /// If a wide index is likely to be consecutive all the same, so that a test for that pays: a wide and a uniform
    /// term whose sum it is. Accesses to several rows can then share one test.
    pub often_consecutive: Option<[Var; 2]>,
    /// Whether a loop goes from row to row here, so that the processor cannot foresee what the next vector will read.
    pub hops: bool,
    /// Whether it gives each element an object to work on for long, so that the next vector's can be fetched meanwhile.
    pub leads_on: bool,
}

pub const PIECE_BYTES: i64 = 16;

/// Neighbouring values in each lane's object.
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
    /// Each with its first slot.
    pub references: Vec<(Var, u16)>,
}

/// One value from all lanes.
#[derive(Clone, Copy, Debug)]
pub enum Across {
    Any,
    /// A mask as an `I64`.
    Bits,
    Reduce(BinaryOp),
}

/// A result of the kernel, named as in [`sunda_kernel::Context`].
#[derive(Clone, Copy, Debug)]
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
    Hide(Var, Var),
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
    /// The lanes below the lowest one that is set, or all lanes if none is.
    BelowLowest(Var, Var),
    Math {
        result: Var,
        function: MathFn,
        args: Vec<Var>,
        mask: Var,
    },
    FirstAt {
        result: Var,
        keys: Vec<Var>,
        mask: Var,
    },
    Lucky(Var),
    Random(Var),
    /// The code generator may move no load or store across it.
    Fence,
    /// It does nothing, and so keeps a reference in the oop maps of the pauses before it.
    KeepAlive(Var),
    /// The address of the element's or the vector's scratch memory.
    Scratch(Var),
    /// Lanes that are off get zero.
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
    /// Notes where lanes give up.
    Mark {
        pc: i32,
        mask: Var,
    },
    /// Leaves the values of their frames.
    Stage {
        values: Vec<(Location, Var)>,
        mask: Var,
    },
    /// Puts the values of the lanes that are on in the buffer, from index `at` on.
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
            | Stmt::Hide(result, _)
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
            _ => &[],
        }
    }

    /// Without the references that a pause saves.
    pub fn operands(&self) -> Vec<Var> {
        let at = |address: &Address, more: &[Var]| {
            let terms = address.often_consecutive.iter().flatten().chain(address.spaced.iter().map(|(first, _)| first));
            [address.object].iter().chain(&address.index).chain(terms).chain(more).copied().collect()
        };
        match self {
            Stmt::Arg(..) | Stmt::Clear(_) | Stmt::Lucky(_) | Stmt::Random(_) | Stmt::Scratch(_) | Stmt::Poll(_) => {
                Vec::new()
            }
            Stmt::Copy(_, x) | Stmt::Ramp(_, x, _) | Stmt::Across(_, _, x) | Stmt::BelowLowest(_, x) => vec![*x],
            Stmt::Fence => Vec::new(),
            Stmt::KeepAlive(x) | Stmt::Hide(_, x) | Stmt::Report(_, x) | Stmt::Mark { mask: x, .. } => vec![*x],
            Stmt::Fold { total, terms, .. } => vec![*total, *terms],
            Stmt::Compute(_, _, args) => args.clone(),
            Stmt::Math { args, mask, .. } | Stmt::Serve { args, mask, .. } | Stmt::FirstAt { keys: args, mask, .. } => {
                [args, &[*mask][..]].concat()
            }
            Stmt::Read { address, mask, .. } | Stmt::ReadRows { address, mask, .. } => at(address, &[*mask]),
            Stmt::Write { address, value, mask } => at(address, &[*value, *mask]),
            Stmt::Stage { values, mask } => values.iter().map(|value| value.1).chain([*mask]).collect(),
            Stmt::Append { value, mask, at } => vec![*value, *mask, *at],
        }
    }

    pub fn pause_mut(&mut self) -> Option<&mut Pause> {
        match self {
            Stmt::Poll(pause) | Stmt::Serve { pause, .. } | Stmt::Read { pause: Some(pause), .. } => Some(pause),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub enum End {
    Goto(Label),
    /// On a uniform condition. The targets are for true and for false, and `rare` is the outcome that is seldom seen.
    If {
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
            End::Goto(target) => std::slice::from_ref(target),
            End::If { targets, .. } => targets,
            End::Return => &[],
        }
    }

    pub fn condition(&self) -> Option<Var> {
        if let End::If { condition, .. } = self { Some(*condition) } else { None }
    }
}

/// A straight run of statements.
#[derive(Clone, Debug, Default)]
pub struct Run {
    pub stmts: Vec<Stmt>,
    pub end: End,
}

#[derive(Debug, Default)]
pub struct Program {
    pub lanes: u32,
    pub across_elements: bool,
    pub vars: PrimaryMap<Var, VarData>,
    /// The first one is the entry.
    pub runs: PrimaryMap<Label, Run>,
    pub frame: FrameShape,
}
