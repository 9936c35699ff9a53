//! Writes LLVM's IR: typed operands, instructions, blocks and the declarations of intrinsics.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Write};
use sunda_ir::Kind;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scalar {
    Int(u32),
    Half,
    Float,
    Double,
    Ptr,
}

/// A vector if it has lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type {
    pub scalar: Scalar,
    pub lanes: Option<u32>,
}

pub const BOOL: Scalar = Scalar::Int(1);
pub const I8: Scalar = Scalar::Int(8);
pub const I32: Scalar = Scalar::Int(32);
pub const I64: Scalar = Scalar::Int(64);

impl Scalar {
    /// References are integers, so that LLVM assumes nothing about what they point to.
    pub fn of(kind: Kind) -> Scalar {
        match kind {
            Kind::F32 => Scalar::Float,
            Kind::F64 => Scalar::Double,
            _ => Scalar::Int(kind.bits()),
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Scalar::Int(bits) => bits,
            Scalar::Half => 16,
            Scalar::Float => 32,
            Scalar::Double | Scalar::Ptr => 64,
        }
    }

    pub fn one(self) -> Type {
        Type { scalar: self, lanes: None }
    }

    pub fn times(self, lanes: u32) -> Type {
        Type { scalar: self, lanes: Some(lanes) }
    }
}

impl Type {
    pub fn with(self, scalar: Scalar) -> Type {
        Type { scalar, ..self }
    }

    /// As it appears in the name of an intrinsic.
    pub fn suffix(self) -> String {
        let scalar = match self.scalar {
            Scalar::Int(bits) => format!("i{bits}"),
            Scalar::Half | Scalar::Float | Scalar::Double => format!("f{}", self.scalar.bits()),
            Scalar::Ptr => "p0".into(),
        };
        self.lanes.map_or(scalar.clone(), |lanes| format!("v{lanes}{scalar}"))
    }

    /// The same bits in every lane.
    pub fn constant(self, bits: u64) -> Val {
        let one = match self.scalar {
            BOOL => (bits & 1 != 0).to_string(),
            Scalar::Int(64..) => (bits as i64).to_string(),
            Scalar::Int(width) => ((bits << (64 - width)) as i64 >> (64 - width)).to_string(),
            Scalar::Half => format!("0xH{:04X}", bits as u16),
            Scalar::Float => format!("bitcast (i32 {} to float)", bits as i32),
            Scalar::Double => format!("0x{bits:016X}"),
            Scalar::Ptr => "null".into(),
        };
        let name = if self.lanes.is_some() { format!("splat ({} {one})", self.scalar.one()) } else { one };
        Val { ty: self, name }
    }

    /// Integers, one for each lane.
    pub fn each(self, value: impl Fn(i64) -> i64) -> Val {
        let lanes = (0..self.lanes.unwrap_or(0)).map(|lane| self.scalar.one().constant(value(lane.into()) as u64));
        Val { ty: self, name: format!("<{}>", list(lanes)) }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.lanes, self.scalar) {
            (Some(lanes), scalar) => write!(f, "<{lanes} x {}>", scalar.one()),
            (None, Scalar::Int(bits)) => write!(f, "i{bits}"),
            (None, Scalar::Half) => f.write_str("half"),
            (None, Scalar::Float) => f.write_str("float"),
            (None, Scalar::Double) => f.write_str("double"),
            (None, Scalar::Ptr) => f.write_str("ptr"),
        }
    }
}

#[derive(Clone)]
pub struct Val {
    pub ty: Type,
    pub name: String,
}

impl Display for Val {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// No instruction gets a flag that could make poison or change a rounding.
#[derive(Default)]
pub struct Text {
    body: String,
    declarations: BTreeSet<String>,
    names: u32,
}

impl Text {
    /// A module whose one function has this body.
    pub fn into_module(self, head: impl Display) -> String {
        let declarations: String = self.declarations.into_iter().map(|line| line + "\n").collect();
        format!("{declarations}define {head} {{\nentry:\n{}}}\n", self.body)
    }

    pub fn line(&mut self, line: impl Display) {
        _ = writeln!(self.body, "{line}");
    }

    pub fn fresh(&mut self) -> String {
        self.names += 1;
        format!("t{}", self.names)
    }

    pub fn give(&mut self, ty: Type, instruction: impl Display) -> Val {
        let name = format!("%{}", self.fresh());
        self.line(format_args!("  {name} = {instruction}"));
        Val { ty, name }
    }

    pub fn binary(&mut self, op: &str, x: &Val, y: &Val) -> Val {
        self.give(x.ty, format_args!("{op} {x}, {}", y.name))
    }

    pub fn with(&mut self, op: &str, x: &Val, bits: i64) -> Val {
        self.binary(op, x, &x.ty.constant(bits as u64))
    }

    /// `test` is such as `icmp eq`.
    pub fn test(&mut self, test: &str, x: &Val, y: &Val) -> Val {
        Val { ty: x.ty.with(BOOL), ..self.binary(test, x, y) }
    }

    pub fn test_with(&mut self, test: &str, x: &Val, bits: i64) -> Val {
        self.test(test, x, &x.ty.constant(bits as u64))
    }

    pub fn select(&mut self, condition: &Val, x: &Val, y: &Val) -> Val {
        self.give(x.ty, format_args!("select {condition}, {x}, {y}"))
    }

    pub fn cast(&mut self, op: &str, x: &Val, to: Scalar) -> Val {
        if x.ty.scalar == to {
            x.clone()
        } else {
            self.give(x.ty.with(to), format_args!("{op} {x} to {}", x.ty.with(to)))
        }
    }

    /// The same bits, cut or filled with zeros.
    pub fn reinterpret(&mut self, x: &Val, to: Scalar) -> Val {
        let bits = self.cast("bitcast", x, Scalar::Int(x.ty.scalar.bits()));
        let op = if to.bits() < x.ty.scalar.bits() { "trunc" } else { "zext" };
        let resized = self.cast(op, &bits, Scalar::Int(to.bits()));
        self.cast("bitcast", &resized, to)
    }

    /// A uniform value in all lanes, if there are to be lanes.
    pub fn spread(&mut self, x: &Val, lanes: Option<u32>) -> Val {
        let (Some(lanes), None) = (lanes, x.ty.lanes) else { return x.clone() };
        let ty = x.ty.scalar.times(lanes);
        let first = self.give(ty, format_args!("insertelement {ty} poison, {x}, i32 0"));
        self.give(ty, format_args!("shufflevector {first}, {ty} poison, {}", I32.times(lanes).constant(0)))
    }

    /// One vector of all the lanes of a power of two of them.
    pub fn join(&mut self, mut parts: Vec<Val>) -> Val {
        while let [first, _, ..] = &parts[..] {
            let ty = first.ty.scalar.times(2 * first.ty.lanes.unwrap_or(1));
            let all = Type { scalar: I32, ..ty }.each(|lane| lane);
            let join = |pair: &[Val]| self.give(ty, format_args!("shufflevector {}, {}, {all}", pair[0], pair[1]));
            parts = parts.chunks(2).map(join).collect();
        }
        parts.remove(0)
    }

    /// Calls `llvm.{name}`, whose `name` has its type suffixes.
    pub fn call(&mut self, name: &str, result: Type, args: &[&Val]) -> Val {
        self.declarations.insert(format!("declare {result} @llvm.{name}({})", list(args.iter().map(|arg| arg.ty))));
        self.give(result, format_args!("call {result} @llvm.{name}({})", list(args)))
    }

    pub fn call_void(&mut self, name: &str, args: &[&Val]) {
        self.declarations.insert(format!("declare void @llvm.{name}({})", list(args.iter().map(|arg| arg.ty))));
        self.line(format_args!("  call void @llvm.{name}({})", list(args)));
    }

    /// An intrinsic whose result has the type of its first operand.
    pub fn intrinsic(&mut self, name: &str, args: &[&Val]) -> Val {
        self.call(&format!("{name}.{}", args[0].ty.suffix()), args[0].ty, args)
    }

    /// `pointer + index * size_of(element)`.
    pub fn index(&mut self, element: Scalar, pointer: &Val, index: &Val) -> Val {
        let ty = Type { scalar: Scalar::Ptr, lanes: pointer.ty.lanes.or(index.ty.lanes) };
        self.give(ty, format_args!("getelementptr {}, {pointer}, {index}", element.one()))
    }

    pub fn offset(&mut self, pointer: &Val, bytes: usize) -> Val {
        self.index(I8, pointer, &I64.one().constant(bytes as u64))
    }

    pub fn load(&mut self, ty: Type, pointer: &Val) -> Val {
        self.give(ty, format_args!("load {ty}, {pointer}, align 1"))
    }

    pub fn store(&mut self, value: &Val, pointer: &Val) {
        self.line(format_args!("  store {value}, {pointer}, align 1"));
    }

    /// From consecutive addresses, or from one for each lane. Lanes that are off get zero.
    pub fn masked_load(&mut self, scalar: Scalar, pointer: &Val, mask: &Val) -> Val {
        let ty = mask.ty.with(scalar);
        let how = if pointer.ty.lanes.is_some() { "gather" } else { "load" };
        let name = format!("masked.{how}.{}.{}", ty.suffix(), pointer.ty.suffix());
        let loaded = self.call(&name, ty, &[pointer, mask, &ty.constant(0)]);
        // LLVM 22 merges a masked load into a `select` on the same mask, and does it there, behind any store between them.
        if pointer.ty.lanes.is_some() { loaded } else { self.give(ty, format_args!("freeze {loaded}")) }
    }

    pub fn masked_store(&mut self, value: &Val, pointer: &Val, mask: &Val) {
        let how = if pointer.ty.lanes.is_some() { "scatter" } else { "store" };
        self.call_void(&format!("masked.{how}.{}.{}", value.ty.suffix(), pointer.ty.suffix()), &[value, pointer, mask]);
    }

    /// A mask, or one condition, as an `i64`.
    pub fn bits(&mut self, mask: &Val) -> Val {
        let ty = Scalar::Int(mask.ty.lanes.unwrap_or(1)).one();
        let bits = self.give(ty, format_args!("bitcast {mask} to {ty}"));
        self.cast("zext", &bits, I64)
    }

    pub fn mask_of(&mut self, bits: &Val, lanes: u32) -> Val {
        let bits = self.cast("trunc", bits, Scalar::Int(lanes));
        self.give(BOOL.times(lanes), format_args!("bitcast {bits} to {}", BOOL.times(lanes)))
    }

    pub fn any(&mut self, mask: &Val) -> Val {
        let bits = self.bits(mask);
        self.test_with("icmp ne", &bits, 0)
    }

    pub fn all(&mut self, mask: &Val) -> Val {
        self.call(&format!("vector.reduce.and.{}", mask.ty.suffix()), BOOL.one(), &[mask])
    }

    /// As [`Text::either`], with no value.
    pub fn one_of(&mut self, condition: &Val, usual: impl Fn(&mut Text), other: impl Fn(&mut Text)) {
        let run = |text: &mut Text, arm: &dyn Fn(&mut Text)| {
            arm(text);
            condition.clone()
        };
        self.either(condition, |text| run(text, &usual), |text| run(text, &other));
    }

    /// The value of `usual` if the condition holds, as it mostly does, and otherwise that of `other`.
    pub fn either(
        &mut self,
        condition: &Val,
        usual: impl Fn(&mut Text) -> Val,
        other: impl Fn(&mut Text) -> Val,
    ) -> Val {
        let [yes, no, after] = [(); 3].map(|()| self.fresh());
        self.branch(condition, [&yes, &no], Some(false));
        let [(x, from_x), (y, from_y)] =
            [(yes, &usual as &dyn Fn(&mut Text) -> Val), (no, &other)].map(|(label, arm)| {
                self.line(format_args!("{label}:"));
                let value = arm(self);
                let end = self.fresh();
                self.line(format_args!("  br label %{end}\n{end}:\n  br label %{after}"));
                (value, end)
            });
        self.line(format_args!("{after}:"));
        self.give(x.ty, format_args!("phi {} [{}, %{from_x}], [{}, %{from_y}]", x.ty, x.name, y.name))
    }

    /// `rare` is the outcome that is seldom seen.
    pub fn branch(&mut self, condition: &Val, [yes, no]: [&dyn Display; 2], rare: Option<bool>) {
        let weights = match rare {
            Some(true) => ", !prof !{!\"branch_weights\", i32 1, i32 100000}",
            Some(false) => ", !prof !{!\"branch_weights\", i32 100000, i32 1}",
            None => "",
        };
        self.line(format_args!("  br {condition}, label %{yes}, label %{no}{weights}"));
    }
}
