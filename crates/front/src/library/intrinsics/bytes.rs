//! Loads and stores of numbers at any alignment and in either byte order, for buffers and segments.

use super::{Call, Outcome};
use crate::parse::{Parsed, Parser};
use sunda_ir::{BinaryOp, JavaType, Op, Place, Stamp, UnaryOp, Value};

/// An access that has been checked. See [`Place::Bytes`].
#[derive(Clone, Copy)]
pub struct Access {
    pub ty: JavaType,
    pub is_native: bool,
    pub object: Value,
    pub offset: Value,
    pub is_big_endian: Value,
    /// That of a store.
    pub value: Option<Value>,
}

impl Access {
    /// Ends the call.
    pub fn build(self, parser: &mut Parser, call: Call) -> Parsed<Outcome> {
        let bits_type = match self.ty {
            JavaType::Float => JavaType::Int,
            JavaType::Double => JavaType::Long,
            ty => ty,
        };
        let bitcast = |parser: &mut Parser, to: JavaType, value: Value| {
            if bits_type == self.ty { value } else { parser.build(Op::Bitcast(to.kind()), &[value]) }
        };
        let place = Place::Bytes { ty: bits_type, is_native: self.is_native };
        // A buffer's checks are branches, which nothing else would keep a load behind.
        let anchor = parser.build(Op::Anchor, &[]);
        let object = parser.refine(self.object, anchor, Stamp::NON_NULL);

        let Some(value) = self.value else {
            let bits = parser.build(Op::Load(place), &[object, self.offset]);
            let bits = in_order(parser, bits_type, bits, self.is_big_endian);
            let value = bitcast(parser, self.ty, bits);
            return call.returns(parser, value);
        };
        parser.require_effects()?;
        let bits = bitcast(parser, bits_type, value);
        let bits = in_order(parser, bits_type, bits, self.is_big_endian);
        parser.build(Op::Store(place), &[object, self.offset, bits]);
        call.returns_nothing(parser)
    }
}

/// Every device is little-endian.
fn in_order(parser: &mut Parser, ty: JavaType, bits: Value, is_big_endian: Value) -> Value {
    let reversed = parser.build(Op::Unary(UnaryOp::ReverseBytes), &[bits]);
    let reversed = match ty {
        JavaType::Byte => bits,
        JavaType::Short => parser.binary_with(BinaryOp::Shr, reversed, 16),
        JavaType::Char => parser.binary_with(BinaryOp::Ushr, reversed, 16),
        _ => reversed,
    };
    parser.select(is_big_endian, reversed, bits)
}
