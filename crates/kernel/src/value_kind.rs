//! How the debug information names the IR's kinds.

use sunda_deopt::ValueKind;
use sunda_ir::Kind;

pub fn value_kind(kind: Kind) -> ValueKind {
    match kind {
        Kind::Bool | Kind::I32 => ValueKind::Int,
        Kind::I64 | Kind::Pointer => ValueKind::Long,
        Kind::F32 => ValueKind::Float,
        Kind::F64 => ValueKind::Double,
        Kind::Ref => ValueKind::Reference,
    }
}
