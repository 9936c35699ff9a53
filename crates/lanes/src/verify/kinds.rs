//! The kinds that each statement takes and gives. Masks and addresses have rules of their own.

use crate::{Across, Program, Stmt, Var};
use sunda_ir::Kind::{self, Bool, F64, I32, I64, Pointer, Ref};
use sunda_ir::{BinaryOp, Condition, Op, UnaryOp};
use sunda_kernel::Service;

pub(super) fn fit(program: &Program, stmt: &Stmt) -> bool {
    let kind = |var: &Var| program.vars[*var].kind;
    let kinds = |vars: &[Var]| vars.iter().map(kind).collect::<Vec<_>>();
    match stmt {
        Stmt::Arg(..) | Stmt::Clear(_) | Stmt::Fence | Stmt::Poll(_) => true,
        Stmt::GiveUp { .. } | Stmt::SaveFrame { .. } => true,
        Stmt::Copy(result, from) => kind(result) == kind(from),
        Stmt::Opaque(result, from) | Stmt::Ramp(result, from, _) => kind(result) == kind(from) && kind(from).is_int(),
        Stmt::Compute(result, op, args) => arithmetic_fits(*op, &kinds(args), kind(result)),
        Stmt::Across(result, Across::Bits, _) | Stmt::Random(result) => kind(result) == I64,
        Stmt::Across(result, Across::Reduce(op), terms) => {
            kind(result) == kind(terms) && op.identity(kind(terms)).is_some()
        }
        Stmt::Fold { result, op, total, terms } => {
            [kind(total), kind(terms)] == [kind(result); 2] && op.neutral(kind(result)).is_some()
        }
        Stmt::Across(result, Across::Any, _)
        | Stmt::BelowLowest(result, _)
        | Stmt::FirstAt { result, .. }
        | Stmt::Lucky(result) => kind(result) == Bool,
        Stmt::Math { result, function, args, .. } => kind(result) == F64 && kinds(args) == vec![F64; function.arity()],
        Stmt::KeepAlive(object) => kind(object) == Ref,
        Stmt::Scratch(result) => kind(result) == Pointer,
        Stmt::Serve { result, service, args, .. } => service_fits(*service, &kinds(args), kind(result)),
        Stmt::Read { result: value, address, .. } | Stmt::Write { value, address, .. } => {
            kind(value) == address.access.stamp.widened().kind()
        }
        Stmt::ReadRows { results, pieces, address, .. } => {
            let columns: usize = pieces.iter().map(|piece| piece.columns.len()).sum();
            let bits = 8 * address.access.stamp.size_in_bytes();
            results.len() == columns && results.iter().map(kind).all(|kind| is_number(kind) && kind.bits() == bits)
        }
        Stmt::Append { value, at, .. } => is_number(kind(value)) && kind(at) == I32,
        Stmt::Report(_, word) => kind(word) == I64,
    }
}

fn is_number(kind: Kind) -> bool {
    kind.is_int() || kind.is_float()
}

fn arithmetic_fits(op: Op, args: &[Kind], result: Kind) -> bool {
    use BinaryOp::{Add, And, Div, Max, Min, Mul, Or, Sub, Xor};
    let all_alike = |count: usize| args.len() == count && args.iter().all(|&arg| arg == result);
    match (op, args) {
        (Op::Unary(UnaryOp::Neg | UnaryOp::Abs), _) => all_alike(1) && is_number(result),
        (Op::Unary(UnaryOp::Not), _) => all_alike(1) && (result.is_int() || result == Bool),
        (Op::Unary(UnaryOp::Sqrt | UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Rint), _) => {
            all_alike(1) && result.is_float()
        }
        (Op::Unary(UnaryOp::RoughReciprocal), _) => all_alike(1) && result == Kind::F32,
        (Op::Lookup(_), [I32]) => result == F64,
        (Op::Unary(_), _) => all_alike(1) && result.is_int(),
        (Op::Binary(Add | Sub | Mul | Div | Min | Max), _) => all_alike(2) && is_number(result),
        (Op::Binary(And | Or | Xor), _) => all_alike(2) && (result.is_int() || result == Bool),
        (Op::Binary(_), _) => all_alike(2) && result.is_int(),
        (Op::Fma, _) => all_alike(3) && result.is_float(),
        (Op::Compare(Condition::Eq), &[x, y]) => result == Bool && x == y,
        (Op::Compare(Condition::Below), &[x, y]) => result == Bool && x == y && x.is_int(),
        (Op::Compare(_), &[x, y]) => result == Bool && x == y && is_number(x),
        (Op::Select, &[Bool, x, y]) => [x, y] == [result; 2],
        (Op::Convert(to), &[from]) => to == result && is_number(to) && from != Ref,
        (Op::Bitcast(to), &[from]) => to == result && to.bits() == from.bits() && to != Ref && from != Ref,
        _ => false,
    }
}

fn service_fits(service: Service, args: &[Kind], result: Kind) -> bool {
    match (service, args) {
        (Service::Load, [Ref, I64]) | (Service::Allocate, [Ref, I32 | I64, I32]) => result == Ref,
        (Service::Store, [Ref, I64, Ref]) | (Service::Disjoint, [Ref, Ref]) => result == Bool,
        (Service::Distinct, [Ref]) => result == Bool,
        (Service::AddInt | Service::SwapInt, [Ref, I64, I32, I32]) => result == I32,
        (Service::AddLong | Service::SwapLong, [Ref, I64, I64, I64]) => result == I64,
        _ => false,
    }
}
