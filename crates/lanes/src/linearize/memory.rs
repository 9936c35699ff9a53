//! Loads and stores, and what only the runtime can do to the heap.
//!
//! An address gets its [`Pattern`] from the shapes of its object and index. `Consecutive` and `Strided` rest on what
//! the shapes have proved. `LikelyConsecutive` and the prefetches are guesses, which cost only time if they are wrong.

use super::Linearizer;
use crate::order::Graph;
use crate::shapes::{Shape, UNIFORM};
use crate::{Address, Pattern, Pause, Prefetch, Stmt, Var};
use sunda_ir::{Access, Arena, AtomicOp, BinaryOp, JavaType, Kind, LoadCheck, Op, Place, Value};
use sunda_kernel::Service;

/// The deepest index expression that is looked into.
const MAX_DEPTH: usize = 8;
/// So many instructions take as long as a loop.
const LONG_WORK: usize = 200;
/// Pixels and points have up to so many parts.
const MAX_STEP: i64 = 4;

impl Linearizer<'_> {
    pub(super) fn read(&mut self, result: Var, access: Access, args: &[Value]) -> Stmt {
        let is_heap_reference = self.code.kind(result) == Kind::Ref && access.arena().is_none();
        let needs_barrier = is_heap_reference && self.plan.load_check != LoadCheck::None;
        let address = self.address(access, args);
        Stmt::Read { result, address, mask: self.mask(self.block), pause: needs_barrier.then(Pause::default) }
    }

    /// The runtime stores a reference in the heap, since that needs the collector's barrier.
    pub(super) fn write(&mut self, unused: Var, access: Access, args: &[Value]) -> Stmt {
        let (&value, place) = args.split_last().expect("a write has a value");
        let value = self.operand(value);
        let mask = self.mask(self.block);
        let mask = if self.graph.func[place[0]].op == Op::LaneScratch { mask } else { self.may_store(mask) };
        if self.code.kind(value) != Kind::Ref || access.arena().is_some() {
            return Stmt::Write { address: self.address(access, place), value, mask };
        }
        let place = self.operands_for(Shape::Varying, place);
        let mut offset = self.code.constant(Kind::I64, access.offset.into());
        if let Some(&index) = place.get(1) {
            let index = self.code.convert(Kind::I64, index);
            let bytes = self.code.binary_imm(BinaryOp::Mul, index, access.stamp.size_in_bytes().into());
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
        let args = self.operands_for(Shape::Varying, args);
        Stmt::Serve { result, service, args, mask: self.mask(self.block), pause: Pause::default() }
    }

    /// Whether the lanes go to consecutive elements of one object.
    pub(super) fn is_consecutive(&self, access: Access, args: &[Value]) -> bool {
        let &[object, index] = args else { return false };
        let counts_bytes = self.graph.func.kind(index) == Kind::I64;
        let step = if counts_bytes { access.stamp.size_in_bytes().into() } else { 1 };
        self.shapes_of([object, index]) == [UNIFORM, Shape::Strided(step)]
    }

    /// Whether they are not sure to, and mostly do.
    pub(super) fn is_likely_consecutive(&self, args: &[Value]) -> bool {
        let &[object, index] = args else { return false };
        self.shapes_of([object, index]) == [UNIFORM, Shape::Varying]
            && self.graph.func.kind(index) == Kind::I32
            && self.shapes.often_steps_by_one(self.block, index, MAX_DEPTH)
    }

    fn shapes_of(&self, values: [Value; 2]) -> [Shape; 2] {
        values.map(|value| self.shapes.seen_from(self.block, value))
    }

    /// `args` are the object, and the index if there is one.
    pub(super) fn address(&mut self, access: Access, args: &[Value]) -> Address {
        let is_consecutive = self.is_consecutive(access, args);
        let vars = self.operands_for(if is_consecutive { UNIFORM } else { Shape::Varying }, args);
        let pattern = if is_consecutive {
            Pattern::Consecutive(self.prefetch(access, args))
        } else if self.is_likely_consecutive(args) {
            self.likely_consecutive(args[1])
        } else {
            self.strided(access, args).unwrap_or(Pattern::Plain)
        };
        let address = Address { access, object: vars[0], index: vars.get(1).copied(), pattern };
        match access.arena() {
            Some(arena) => self.in_scratch(address, arena, args),
            None => address,
        }
    }

    fn strided(&self, access: Access, args: &[Value]) -> Option<Pattern> {
        let &[object, index] = args else { return None };
        let [UNIFORM, Shape::Strided(step @ 2..=MAX_STEP)] = self.shapes_of([object, index]) else { return None };
        let is_array = access.arena().is_none() && self.graph.func.kind(index) == Kind::I32;
        is_array.then(|| Pattern::Strided { first: self.var(index), step: step as u32 })
    }

    fn likely_consecutive(&mut self, index: Value) -> Pattern {
        let inst = &self.graph.func[index];
        let is_uniform = |value| self.shapes.seen_from(self.block, value) == UNIFORM;
        // Behind a divergent loop, only the sum is kept for each lane, and its terms are not.
        let has_terms = self.shapes.divergent_loops_left(self.block, index).next().is_none();
        match (inst.op, &inst.args[..]) {
            (Op::Binary(BinaryOp::Add), &[x, y] | &[y, x]) if is_uniform(y) && has_terms => {
                Pattern::LikelyConsecutive { varying: self.operand(x), uniform: self.operand(y) }
            }
            _ => Pattern::LikelyConsecutive { varying: self.operand(index), uniform: self.code.constant(Kind::I32, 0) },
        }
    }

    /// For a consecutive access.
    fn prefetch(&self, access: Access, args: &[Value]) -> Option<Prefetch> {
        let Graph { func, loops, homes, lane_loops, .. } = self.graph;
        let id = loops.innermost(self.block).filter(|_| access.arena().is_none())?;
        if !lane_loops.contains_key(&id) {
            let changes_row = args.iter().any(|&part| !loops.is_invariant(id, homes, part));
            return changes_row.then_some(Prefetch::Elements);
        }
        // Under a load barrier, what lies in the array need not be an address.
        let has_addresses =
            access.alias == Place::Element(JavaType::Object).alias() && self.plan.load_check == LoadCheck::None;
        let is_long = || loops.has_inner_loops(id) || func.insts_in(&loops[id].blocks).count() > LONG_WORK;
        (has_addresses && id == loops.element_loop() && is_long()).then_some(Prefetch::Objects)
    }

    /// Where each lane has its own words, they lie side by side: word `w` of lane `l` is word `w * lanes + l`.
    fn in_scratch(&mut self, address: Address, arena: Arena, args: &[Value]) -> Address {
        let func = self.graph.func;
        let (start, scratch, lanes) = match func[args[0]].op {
            Op::LaneScratch => (func.scratch.start_of_lanes(), func.lane_scratch, self.plan.lanes),
            _ => (0, func.scratch, if self.plan.across_elements { self.plan.lanes } else { 1 }),
        };
        let access = Access { offset: start as u32 + scratch.start(arena) as u32 * lanes, ..address.access };
        let object = self.code.define(Kind::Pointer, false, Stmt::Scratch);
        if lanes == 1 {
            return Address { access, object, ..address };
        }
        let index = self.operand(args[1]);
        let row = self.code.binary_imm(BinaryOp::Mul, index, lanes.into());
        if !self.code.is_varying(index) {
            return Address { access, object, index: Some(row), pattern: Pattern::Consecutive(None) };
        }
        let zero = self.code.constant(Kind::I32, 0);
        let lane = self.code.ramp(zero, 1);
        let word = self.code.binary(BinaryOp::Add, row, lane);
        let pattern = Pattern::LikelyConsecutive { varying: word, uniform: self.code.constant(Kind::I32, 0) };
        Address { access, object, index: Some(word), pattern }
    }
}
