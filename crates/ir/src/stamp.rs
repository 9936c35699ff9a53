//! Stamps: what is known about a value wherever it is defined.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, FromRepr};

/// A class, by its index in the table that the VM keeps for one compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ClassId(pub u32);

/// How a value sits in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumString, FromRepr)]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
pub enum Kind {
    Bool,
    I32,
    I64,
    F32,
    F64,
    /// The full address of a heap object, which a collection may change, or 0 for null.
    Ref,
    /// An address outside the heap.
    Pointer,
}

impl Kind {
    pub fn is_float(self) -> bool {
        matches!(self, Kind::F32 | Kind::F64)
    }

    pub fn is_int(self) -> bool {
        matches!(self, Kind::I32 | Kind::I64)
    }

    pub fn bits(self) -> u32 {
        match self {
            Kind::Bool => 1,
            Kind::I32 | Kind::F32 => 32,
            Kind::I64 | Kind::F64 | Kind::Ref | Kind::Pointer => 64,
        }
    }

    /// Brings raw bits to the one form that constants and interpreters use: `I32` is sign-extended to 64 bits, and
    /// the other narrow kinds are zero-extended.
    pub fn normalize(self, bits: u64) -> u64 {
        match self {
            Kind::Bool => bits & 1,
            Kind::I32 => bits as i32 as u64,
            Kind::F32 => bits as u32 as u64,
            Kind::I64 | Kind::F64 | Kind::Ref | Kind::Pointer => bits,
        }
    }
}

/// The type of a field or an array element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum JavaType {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
    Object,
}

impl JavaType {
    /// The stamp of the value as it lies in memory, before any compression of references.
    pub fn memory_stamp(self) -> Stamp {
        match self {
            JavaType::Boolean => Stamp::Int { bits: 8, lo: 0, hi: 255 },
            JavaType::Byte => Stamp::Int { bits: 8, lo: -128, hi: 127 },
            JavaType::Char => Stamp::Int { bits: 16, lo: 0, hi: 65535 },
            JavaType::Short => Stamp::Int { bits: 16, lo: -32768, hi: 32767 },
            JavaType::Int => Stamp::any(Kind::I32),
            JavaType::Long => Stamp::any(Kind::I64),
            JavaType::Float => Stamp::any(Kind::F32),
            JavaType::Double => Stamp::any(Kind::F64),
            JavaType::Object => Stamp::any(Kind::Ref),
        }
    }

    pub fn kind(self) -> Kind {
        self.memory_stamp().kind()
    }

    /// The type that holds any value of the kind.
    pub fn of(kind: Kind) -> JavaType {
        match kind {
            Kind::Bool | Kind::I32 => JavaType::Int,
            Kind::I64 | Kind::Pointer => JavaType::Long,
            Kind::F32 => JavaType::Float,
            Kind::F64 => JavaType::Double,
            Kind::Ref => JavaType::Object,
        }
    }

    /// Arrays of booleans are accessed as arrays of bytes.
    pub fn in_array(self) -> JavaType {
        if self == JavaType::Boolean { JavaType::Byte } else { self }
    }

    /// Whether the type takes two local variables or stack slots.
    pub fn is_wide(self) -> bool {
        matches!(self, JavaType::Long | JavaType::Double)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Stamp {
    /// No value: a store, a guard or an anchor.
    Void,
    /// An integer in `lo..=hi`. A register holds 1, 32 or 64 bits. Memory also has 8 and 16, signed if `lo < 0`.
    Int {
        bits: u8,
        lo: i64,
        hi: i64,
    },
    Float {
        bits: u8,
    },
    /// A reference. Unless it is null, it is an instance of `class`, and of no subclass if `exact`.
    Ref {
        class: Option<ClassId>,
        exact: bool,
        non_null: bool,
    },
    /// A compressed reference, as it lies in the heap.
    NarrowRef,
    /// What an object's header holds to name its class.
    ClassPointer {
        narrow: bool,
    },
    Pointer,
}

impl Stamp {
    pub const NON_NULL: Stamp = Stamp::Ref { class: None, exact: false, non_null: true };

    /// The stamp that says nothing but the kind.
    pub fn any(kind: Kind) -> Stamp {
        match kind {
            Kind::Bool => Stamp::Int { bits: 1, lo: 0, hi: 1 },
            Kind::I32 => Stamp::Int { bits: 32, lo: i32::MIN.into(), hi: i32::MAX.into() },
            Kind::I64 => Stamp::Int { bits: 64, lo: i64::MIN, hi: i64::MAX },
            Kind::F32 => Stamp::Float { bits: 32 },
            Kind::F64 => Stamp::Float { bits: 64 },
            Kind::Ref => Stamp::Ref { class: None, exact: false, non_null: false },
            Kind::Pointer => Stamp::Pointer,
        }
    }

    /// An integer in `lo..=hi`, or any integer of the kind if that range does not fit it.
    pub fn ranged(kind: Kind, lo: i128, hi: i128) -> Stamp {
        let any = Stamp::any(kind);
        match any {
            Stamp::Int { bits, lo: least, hi: most } if i128::from(least) <= lo && lo <= hi && hi <= most.into() => {
                Stamp::Int { bits, lo: lo as i64, hi: hi as i64 }
            }
            _ => any,
        }
    }

    /// A non-null instance of exactly `class`.
    pub fn exactly(class: ClassId) -> Stamp {
        Stamp::Ref { class: Some(class), exact: true, non_null: true }
    }

    /// The register that holds the value. `Void` counts as `Bool`, since a guard that always holds becomes `true`.
    pub fn kind(self) -> Kind {
        match self {
            Stamp::Void | Stamp::Int { bits: 1, .. } => Kind::Bool,
            Stamp::Int { bits: 64, .. } | Stamp::ClassPointer { narrow: false } => Kind::I64,
            Stamp::Int { .. } | Stamp::NarrowRef | Stamp::ClassPointer { narrow: true } => Kind::I32,
            Stamp::Float { bits: 32 } => Kind::F32,
            Stamp::Float { .. } => Kind::F64,
            Stamp::Ref { .. } => Kind::Ref,
            Stamp::Pointer => Kind::Pointer,
        }
    }

    /// The bytes that the value takes in memory. Every address and access size comes from here.
    pub fn size_in_bytes(self) -> u32 {
        match self {
            Stamp::Void => 0,
            Stamp::Int { bits, .. } | Stamp::Float { bits } => u32::from(bits).div_ceil(8),
            Stamp::NarrowRef | Stamp::ClassPointer { narrow: true } => 4,
            Stamp::Ref { .. } | Stamp::ClassPointer { narrow: false } | Stamp::Pointer => 8,
        }
    }

    /// The stamp of a value from memory once it is in a register.
    pub fn widened(self) -> Stamp {
        match self {
            Stamp::Int { bits: 8 | 16, lo, hi } => Stamp::Int { bits: 32, lo, hi },
            Stamp::NarrowRef => Stamp::any(Kind::Ref),
            other => other,
        }
    }

    pub fn range(self) -> Option<(i128, i128)> {
        match self {
            Stamp::Int { lo, hi, .. } => Some((lo.into(), hi.into())),
            _ => None,
        }
    }

    pub fn is_non_negative(self) -> bool {
        self.range().is_some_and(|(lo, _)| lo >= 0)
    }

    pub fn is_non_null(self) -> bool {
        matches!(self, Stamp::Ref { non_null: true, .. })
    }

    pub fn exact_class(self) -> Option<ClassId> {
        match self {
            Stamp::Ref { class, exact: true, .. } => class,
            _ => None,
        }
    }

    /// What holds of a value that has either stamp.
    pub fn meet(self, other: Stamp) -> Stamp {
        match (self, other) {
            (Stamp::Int { bits, lo, hi }, Stamp::Int { lo: lo2, hi: hi2, .. }) => {
                Stamp::Int { bits, lo: lo.min(lo2), hi: hi.max(hi2) }
            }
            (
                Stamp::Ref { class, exact, non_null },
                Stamp::Ref { class: class2, exact: exact2, non_null: non_null2 },
            ) => {
                let class = class.filter(|_| class == class2);
                Stamp::Ref { class, exact: class.is_some() && exact && exact2, non_null: non_null && non_null2 }
            }
            _ if self == other => self,
            _ => Stamp::any(self.kind()),
        }
    }

    /// What holds of a value that has both stamps. Stamps that contradict each other belong to code that cannot
    /// run, and give `self`.
    pub fn join(self, other: Stamp) -> Stamp {
        match (self, other) {
            (Stamp::Int { bits, lo, hi }, Stamp::Int { lo: lo2, hi: hi2, .. }) if lo.max(lo2) <= hi.min(hi2) => {
                Stamp::Int { bits, lo: lo.max(lo2), hi: hi.min(hi2) }
            }
            (
                Stamp::Ref { class, exact, non_null },
                Stamp::Ref { class: class2, exact: exact2, non_null: non_null2 },
            ) => {
                let (class, exact) =
                    if exact || (class.is_some() && !exact2) { (class, exact) } else { (class2, exact2) };
                Stamp::Ref { class, exact, non_null: non_null || non_null2 }
            }
            _ => self,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_come_from_stamps() {
        let sizes = [JavaType::Boolean, JavaType::Char, JavaType::Float, JavaType::Long, JavaType::Object]
            .map(|ty| ty.memory_stamp().size_in_bytes());
        assert_eq!(sizes, [1, 2, 4, 8, 8]);
        assert_eq!(Stamp::NarrowRef.size_in_bytes(), 4);
        assert_eq!(Stamp::ClassPointer { narrow: true }.size_in_bytes(), 4);
        assert_eq!(Stamp::ClassPointer { narrow: false }.size_in_bytes(), 8);
    }

    #[test]
    fn a_range_that_may_wrap_says_nothing() {
        assert_eq!(Stamp::ranged(Kind::I32, 0, 1 << 31), Stamp::any(Kind::I32));
        assert_eq!(Stamp::ranged(Kind::I64, 0, 1 << 31).range(), Some((0, 1 << 31)));
    }

    #[test]
    fn references_of_two_classes_meet_in_none() {
        assert_eq!(Stamp::exactly(ClassId(1)).meet(Stamp::exactly(ClassId(2))), Stamp::NON_NULL);
        assert_eq!(Stamp::any(Kind::Ref).join(Stamp::exactly(ClassId(2))), Stamp::exactly(ClassId(2)));
    }
}
