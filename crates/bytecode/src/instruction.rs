//! One instruction, with the opcodes that differ only in type or encoding folded together.

use crate::Error;
use crate::bytes::Bytes;
use sunda_ir::{BinaryOp, Condition, JavaType, Kind};

/// The test of a conditional jump, on operands `a` and `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Test {
    pub condition: Condition,
    pub negated: bool,
    pub kind: Kind,
    /// Whether `b` is 0 or null, and not on the stack.
    pub with_zero: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invoke {
    Virtual,
    Special,
    Static,
    Interface,
}

/// Jump targets are bytecode indexes, and the other `u16`s index the constant pool or the locals.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Instruction {
    Push(Kind, u64),
    Ldc(u16),
    Load(Kind, u16),
    Store(Kind, u16),
    Increment(u16, i16),
    ArrayLoad(JavaType),
    ArrayStore(JavaType),
    ArrayLength,
    /// Takes `pop` slots off the stack, and pushes those that `push` lists, counted from the deepest.
    Shuffle {
        pop: usize,
        push: &'static [usize],
    },
    /// The count of a shift is an int.
    Binary(BinaryOp, Kind),
    Negate(Kind),
    Convert(Kind, Kind),
    Narrow(JavaType),
    /// Gives -1, 0 or 1, and `unordered` if an operand is NaN.
    ThreeWay {
        kind: Kind,
        unordered: i8,
    },
    If(Test, u32),
    Goto(u32),
    /// The cases are sorted.
    Switch {
        cases: Box<[(i32, u32)]>,
        default: u32,
    },
    Return(Option<Kind>),
    GetField {
        index: u16,
        is_static: bool,
    },
    PutField {
        index: u16,
        is_static: bool,
    },
    Invoke(Invoke, u16),
    InvokeDynamic(u16),
    New(u16),
    NewArray(JavaType),
    NewObjectArray(u16),
    MultiNewArray(u16, u8),
    Throw,
    CheckCast(u16),
    InstanceOf(u16),
    MonitorEnter,
    MonitorExit,
    /// No bytecode: it ends an [excerpt](crate::HookedLoop::slice) of a method, whose real frame goes on from here.
    Leave {
        /// The locals that are handed back.
        kept: Box<[u16]>,
        /// Whether the loop would go on, and has only run as many iterations as it was asked to.
        is_pause: bool,
    },
}

const KINDS: [Kind; 5] = [Kind::I32, Kind::I64, Kind::F32, Kind::F64, Kind::Ref];

const ELEMENTS: [JavaType; 8] = {
    use JavaType::{Byte, Char, Double, Float, Int, Long, Object, Short};
    [Int, Long, Float, Double, Object, Byte, Char, Short]
};

/// By `newarray`'s operand, less 4.
const NEW_ARRAYS: [JavaType; 8] = {
    use JavaType::{Boolean, Byte, Char, Double, Float, Int, Long, Short};
    [Boolean, Char, Float, Double, Byte, Short, Int, Long]
};

/// `pop`, `pop2`, the six `dup`s and `swap`.
const SHUFFLES: [(usize, &[usize]); 9] = [
    (1, &[]),
    (2, &[]),
    (1, &[0, 0]),
    (2, &[1, 0, 1]),
    (3, &[2, 0, 1, 2]),
    (2, &[0, 1, 0, 1]),
    (3, &[1, 2, 0, 1, 2]),
    (4, &[2, 3, 0, 1, 2, 3]),
    (2, &[1, 0]),
];

/// `eq`, `ne`, `lt`, `ge`, `gt` and `le`.
const TESTS: [(Condition, bool); 6] = {
    use Condition::{Eq, Le, Lt};
    [(Eq, false), (Eq, true), (Lt, false), (Lt, true), (Le, true), (Le, false)]
};

impl Instruction {
    /// Reads the instruction at the cursor, which counts from the start of the method's code.
    pub(crate) fn read(bytes: &mut Bytes) -> Result<Instruction, Error> {
        use BinaryOp::{Add, And, Div, Mul, Or, Rem, Shl, Shr, Sub, Ushr, Xor};
        use Instruction as I;
        let bci = bytes.position as u32;
        let opcode = bytes.u8()?;
        let from = |first: u8| usize::from(opcode - first);
        let near = |bytes: &mut Bytes| Ok::<_, Error>(bci.wrapping_add_signed((bytes.u16()? as i16).into()));
        let test = |(condition, negated), kind, with_zero| Test { condition, negated, kind, with_zero };
        Ok(match opcode {
            0 => I::Shuffle { pop: 0, push: &[] },
            1 => I::Push(Kind::Ref, 0),
            2..=8 => I::Push(Kind::I32, (i64::from(opcode) - 3) as u64),
            9..=10 => I::Push(Kind::I64, from(9) as u64),
            11..=13 => I::Push(Kind::F32, f32::from(opcode - 11).to_bits().into()),
            14..=15 => I::Push(Kind::F64, f64::from(opcode - 14).to_bits()),
            16 => I::Push(Kind::I32, bytes.u8()? as i8 as u64),
            17 => I::Push(Kind::I32, bytes.u16()? as i16 as u64),
            18 => I::Ldc(bytes.u8()?.into()),
            19..=20 => I::Ldc(bytes.u16()?),
            21..=25 => I::Load(KINDS[from(21)], bytes.u8()?.into()),
            26..=45 => I::Load(KINDS[from(26) / 4], from(26) as u16 % 4),
            46..=53 => I::ArrayLoad(ELEMENTS[from(46)]),
            54..=58 => I::Store(KINDS[from(54)], bytes.u8()?.into()),
            59..=78 => I::Store(KINDS[from(59) / 4], from(59) as u16 % 4),
            79..=86 => I::ArrayStore(ELEMENTS[from(79)]),
            87..=95 => I::Shuffle { pop: SHUFFLES[from(87)].0, push: SHUFFLES[from(87)].1 },
            96..=115 => I::Binary([Add, Sub, Mul, Div, Rem][from(96) / 4], KINDS[from(96) % 4]),
            116..=119 => I::Negate(KINDS[from(116)]),
            120..=131 => I::Binary([Shl, Shr, Ushr, And, Or, Xor][from(120) / 2], KINDS[from(120) % 2]),
            132 => I::Increment(bytes.u8()?.into(), (bytes.u8()? as i8).into()),
            133..=144 => {
                let source = from(133) / 3;
                let other = from(133) % 3;
                I::Convert(KINDS[source], KINDS[other + usize::from(other >= source)])
            }
            145..=147 => I::Narrow(ELEMENTS[5 + from(145)]),
            148 => I::ThreeWay { kind: Kind::I64, unordered: 1 },
            149..=152 => I::ThreeWay { kind: KINDS[2 + from(149) / 2], unordered: [-1, 1][from(149) % 2] },
            153..=158 => I::If(test(TESTS[from(153)], Kind::I32, true), near(bytes)?),
            159..=164 => I::If(test(TESTS[from(159)], Kind::I32, false), near(bytes)?),
            165..=166 => I::If(test(TESTS[from(165)], Kind::Ref, false), near(bytes)?),
            167 => I::Goto(near(bytes)?),
            170..=171 => read_switch(bytes, bci, opcode == 170)?,
            172..=177 => I::Return(KINDS.get(from(172)).copied()),
            178 | 180 => I::GetField { index: bytes.u16()?, is_static: opcode == 178 },
            179 | 181 => I::PutField { index: bytes.u16()?, is_static: opcode == 179 },
            182..=184 => I::Invoke([Invoke::Virtual, Invoke::Special, Invoke::Static][from(182)], bytes.u16()?),
            185 => I::Invoke(Invoke::Interface, (bytes.u32()? >> 16) as u16),
            186 => I::InvokeDynamic((bytes.u32()? >> 16) as u16),
            187 => I::New(bytes.u16()?),
            188 => I::NewArray(*NEW_ARRAYS.get(usize::from(bytes.u8()?.wrapping_sub(4))).ok_or(Error::Opcode(opcode))?),
            189 => I::NewObjectArray(bytes.u16()?),
            190 => I::ArrayLength,
            191 => I::Throw,
            192 => I::CheckCast(bytes.u16()?),
            193 => I::InstanceOf(bytes.u16()?),
            194 => I::MonitorEnter,
            195 => I::MonitorExit,
            196 => match bytes.u8()? {
                wide @ 21..=25 => I::Load(KINDS[usize::from(wide - 21)], bytes.u16()?),
                wide @ 54..=58 => I::Store(KINDS[usize::from(wide - 54)], bytes.u16()?),
                132 => I::Increment(bytes.u16()?, bytes.u16()? as i16),
                other => return Err(Error::Opcode(other)),
            },
            197 => I::MultiNewArray(bytes.u16()?, bytes.u8()?),
            198..=199 => I::If(test(TESTS[from(198)], Kind::Ref, true), near(bytes)?),
            200 => I::Goto(bci.wrapping_add(bytes.u32()?)),
            _ => return Err(Error::Opcode(opcode)),
        })
    }

    /// The places that it may jump to: for a switch, the cases in order and then the default.
    pub fn targets(&self) -> Vec<u32> {
        match self {
            Instruction::If(_, target) | Instruction::Goto(target) => vec![*target],
            Instruction::Switch { cases, default } => cases.iter().map(|case| case.1).chain([*default]).collect(),
            _ => Vec::new(),
        }
    }

    /// Lets its jumps to one place go to another.
    pub(crate) fn redirect(&mut self, from: u32, to: u32) {
        let targets = match self {
            Instruction::If(_, target) | Instruction::Goto(target) => vec![target],
            Instruction::Switch { cases, default } => {
                cases.iter_mut().map(|case| &mut case.1).chain([default]).collect()
            }
            _ => Vec::new(),
        };
        targets.into_iter().filter(|target| **target == from).for_each(|target| *target = to);
    }

    pub fn falls_through(&self) -> bool {
        !self.is_end() && !matches!(self, Instruction::Goto(_) | Instruction::Switch { .. } | Instruction::Throw)
    }

    /// Whether the code ends here, other than by an exception.
    pub fn is_end(&self) -> bool {
        matches!(self, Instruction::Return(_) | Instruction::Leave { .. })
    }
}

fn read_switch(bytes: &mut Bytes, bci: u32, is_table: bool) -> Result<Instruction, Error> {
    bytes.take(bytes.position.next_multiple_of(4) - bytes.position)?;
    let target = |bytes: &mut Bytes| Ok::<_, Error>(bci.wrapping_add(bytes.u32()?));
    let default = target(bytes)?;
    let cases: Result<Vec<(i32, u32)>, Error> = if is_table {
        (bytes.u32()? as i32..=bytes.u32()? as i32).map(|key| Ok((key, target(bytes)?))).collect()
    } else {
        (0..bytes.u32()?).map(|_| Ok((bytes.u32()? as i32, target(bytes)?))).collect()
    };
    Ok(Instruction::Switch { cases: cases?.into_iter().filter(|case| case.1 != default).collect(), default })
}
