//! Loads and stores, and what only the runtime can do to the heap.

use super::Linearizer;
use crate::order::Graph;
use crate::shapes::{Shape, UNIFORM};
use crate::{Address, Pause, Stmt, Var};
use sunda_ir::{Access, Arena, AtomicOp, BinaryOp, JavaType, Kind, LoadCheck, Op, Place, Value};
use sunda_kernel::Service;

/// The deepest index expression that is looked into.
const MAX_DEPTH: usize = 8;
/// So many instructions take as long as a loop.
const LONG_WORK: usize = 200;
/// Pixels and points have up to so many parts.
const MAX_SPACING: i64 = 4;

impl Linearizer<'_> {
    pub(super) fn read(&mut self, result: Var, access: Access, args: &[Value]) -> Stmt {
        let is_checked =
            self.code.kind(result) == Kind::Ref && access.arena().is_none() && self.plan.load_check != LoadCheck::None;
        let (address, mask) = (self.address(access, args), self.mask(self.block));
        Stmt::Read { result, address, mask, pause: is_checked.then(Pause::default) }
    }

    pub(super) fn write(&mut self, unused: Var, access: Access, args: &[Value]) -> Stmt {
        let (&value, place) = args.split_last().expect("a write has a value");
        let (value, mask) = (self.operand(value), self.mask(self.block));
        let mask = self.may_store(mask);
        if self.code.kind(value) != Kind::Ref || access.arena().is_some() {
            return Stmt::Write { address: self.address(access, place), value, mask };
        }
        let place = self.operands_for(Shape::Varying, place);
        let mut offset = self.code.constant(Kind::I64, access.offset.into());
        if let Some(&index) = place.get(1) {
            let index = self.code.convert(Kind::I64, index);
            let bytes = self.code.with(BinaryOp::Mul, index, access.stamp.size_in_bytes().into());
            offset = self.code.binary(BinaryOp::Add, offset, bytes);
        }
        let args = vec![place[0], offset, value];
        Stmt::Serve { result: unused, service: Service::Store, args, mask, pause: Pause::default() }
    }

    /// To get is to add nothing.
    pub(super) fn atomic(&mut self, result: Var, op: AtomicOp, args: &[Value]) -> Stmt {
        let service = match (op, self.code.kind(result)) {
            (AtomicOp::SwapIf, Kind::I32) => Service::SwapInt,
            (AtomicOp::SwapIf, _) => Service::SwapLong,
            (_, Kind::I32) => Service::AddInt,
            _ => Service::AddLong,
        };
        self.serve(result, service, args)
    }

    pub(super) fn serve(&mut self, result: Var, service: Service, args: &[Value]) -> Stmt {
        let (args, mask) = (self.operands_for(Shape::Varying, args), self.mask(self.block));
        Stmt::Serve { result, service, args, mask, pause: Pause::default() }
    }

    /// Whether the lanes go to consecutive elements, and else whether they often do.
    pub(super) fn is_in_line(&self, access: Access, args: &[Value]) -> [bool; 2] {
        let shapes: Vec<Shape> = args.iter().map(|&arg| self.shapes.seen_from(self.block, arg)).collect();
        let counts_bytes = args.get(1).is_some_and(|&index| self.graph.func.kind(index) == Kind::I64);
        let step = if counts_bytes { access.stamp.size_in_bytes().into() } else { 1 };
        let is_often = shapes == [UNIFORM, Shape::Varying]
            && !counts_bytes
            && self.shapes.often_steps_by_one(self.block, args[1], MAX_DEPTH);
        [shapes == [UNIFORM, Shape::Strided(step)], is_often]
    }

    pub(super) fn address(&mut self, access: Access, args: &[Value]) -> Address {
        let [consecutive, is_often] = self.is_in_line(access, args);
        let vars = self.operands_for(if consecutive { UNIFORM } else { Shape::Varying }, args);
        let (index, often_consecutive) = (vars.get(1).copied(), is_often.then(|| self.terms(args[1])));
        let hops = consecutive && self.hops(args);
        let (spaced, leads_on) = (self.spaced(args), consecutive && self.leads_on(access));
        let address =
            Address { access, object: vars[0], index, consecutive, spaced, often_consecutive, hops, leads_on };
        access.arena().map_or(address, |arena| self.in_scratch(address, arena, args[1]))
    }

    fn spaced(&self, address: &[Value]) -> Option<(Var, u32)> {
        let &[object, index] = address else { return None };
        let [UNIFORM, Shape::Strided(step @ 2..=MAX_SPACING)] =
            [object, index].map(|part| self.shapes.seen_from(self.block, part))
        else {
            return None;
        };
        (self.graph.func.kind(index) == Kind::I32).then(|| (self.var(index), step as u32))
    }

    fn terms(&mut self, index: Value) -> [Var; 2] {
        let inst = &self.graph.func[index];
        let is_uniform = |value| self.shapes.seen_from(self.block, value) == UNIFORM;
        match (inst.op, &inst.args[..]) {
            (Op::Binary(BinaryOp::Add), &[x, y] | &[y, x])
                if is_uniform(y) && self.shapes.left_behind(self.block, index).next().is_none() =>
            {
                [self.operand(x), self.operand(y)]
            }
            _ => [self.operand(index), self.code.constant(Kind::I32, 0)],
        }
    }

    fn leads_on(&self, access: Access) -> bool {
        let (loops, objects) = (&self.graph.loops, Place::Element(JavaType::Object).alias());
        let (elements, is_plain) = (loops.element_loop(), self.plan.load_check == LoadCheck::None);
        let is_long =
            loops.has_inner_loops(elements) || self.graph.func.insts_in(&loops[elements].blocks).count() > LONG_WORK;
        access.alias == objects && is_plain && loops.innermost(self.block) == Some(elements) && is_long
    }

    /// Whether the address changes in a loop that runs inside the lanes' own.
    fn hops(&self, address: &[Value]) -> bool {
        let Graph { loops, homes, lane_loops, .. } = self.graph;
        let inner = loops.innermost(self.block).filter(|id| !lane_loops.contains_key(id));
        inner.is_some_and(|id| address.iter().any(|&part| !loops.is_invariant(id, homes, part)))
    }

    /// With a lane for each element, their words lie side by side.
    fn in_scratch(&mut self, address: Address, arena: Arena, index: Value) -> Address {
        let lanes = if self.plan.across_elements { self.plan.lanes } else { 1 };
        let access = Access { offset: self.graph.func.scratch.start(arena) as u32 * lanes, ..address.access };
        let address = Address {
            access,
            object: self.code.give(Kind::Pointer, false, Stmt::Scratch),
            hops: false,
            spaced: None,
            ..address
        };
        if lanes == 1 {
            return address;
        }
        let index = self.operand(index);
        let (mut word, consecutive) = (self.code.with(BinaryOp::Mul, index, lanes.into()), !self.code.is_wide(index));
        if !consecutive {
            let zero = self.code.constant(Kind::I32, 0);
            let lane = self.code.ramp(zero, 1);
            word = self.code.binary(BinaryOp::Add, word, lane);
        }
        let often_consecutive = (!consecutive).then(|| [word, self.code.constant(Kind::I32, 0)]);
        Address { index: Some(word), consecutive, often_consecutive, ..address }
    }
}
