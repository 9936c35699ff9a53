//! Atomics and random numbers. Lanes are not threads: one that waited for another would wait for ever. So only
//! additions run in lanes, and the JDK's own loops around a compare-and-swap, in which some lane always succeeds.

use super::arrays::Storage;
use super::stack::{primitive, size};
use super::{Parsed, Parser};
use crate::FieldInfo;
use rustc_hash::FxHashSet;
use sunda_ir::{
    AtomicOp, BinaryOp, Block, Cause, Cfg, Condition, Function, JavaType, Kind, Loops, Op, Slot, Terminator, Value,
};
use sunda_kernel::Target;

const ATOMIC: &str = "java/util/concurrent/atomic/Atomic";
const MAY_WAIT: &str = "uses an atomic operation on which threads may wait for each other";

impl Parser<'_> {
    /// A call of `Unsafe` or of a `VarHandle`, whose parameters take `slots`. It must come from one of the JDK's
    /// atomic ints and longs.
    pub(super) fn atomic_call(&mut self, name: &str, slots: usize) -> Option<Parsed> {
        let holder = self.method().holder;
        let (ty, is_array) = match self.vm.class(holder).name.strip_prefix(ATOMIC)? {
            name @ ("Integer" | "IntegerArray") => (JavaType::Int, name != "Integer"),
            name @ ("Long" | "LongArray") => (JavaType::Long, name != "Long"),
            _ => return None,
        };
        let op = match name {
            "getVolatile" => AtomicOp::Get,
            _ if name.starts_with("getAndAdd") => AtomicOp::Add,
            _ if name.starts_with("compareAndSet") || name.starts_with("weakCompareAndSet") => AtomicOp::SwapIf,
            _ => return None,
        };
        Some(self.dereferenced(slots - 1, &|this| {
            let (kind, operands) = (ty.kind(), slots - if is_array { 2 } else { 3 });
            let zero = this.func.int(kind, 0);
            let [value, expected] = [1, 2].map(|nth| {
                if nth * size(kind) <= operands { primitive(this.peek(nth * size(kind) - 1)) } else { zero }
            });
            let old = match this.peek(slots - 1) {
                Slot::Object(object) if !is_array => this.update_virtual(object, op, [value, expected])?,
                _ => {
                    let [object, offset] = this.atomic_address(ty, is_array, operands)?;
                    this.atomic(op, [object, offset, value, expected])?
                }
            };
            let has_swapped = this.compare(Condition::Eq, old, expected);
            let result = if op == AtomicOp::SwapIf { this.build(Op::Convert(Kind::I32), &[has_swapped]) } else { old };
            this.replace_top(slots + 1, Slot::Value(result));
            Ok(())
        }))
    }

    /// The object and the offset, which lie under `above` slots.
    fn atomic_address(&mut self, ty: JavaType, is_array: bool, above: usize) -> Parsed<[Value; 2]> {
        if !is_array {
            return Ok([self.non_null(primitive(self.peek(above + 2)), Cause::Null)?, primitive(self.peek(above + 1))]);
        }
        self.escape(&[self.peek(above + 1)])?;
        let (Storage::Heap(array), index) = self.element_address(above)? else { unreachable!("it has escaped") };
        let (index, base) = (self.build(Op::Convert(Kind::I64), &[index]), self.vm.array_base(ty));
        let bytes = self.with(BinaryOp::Mul, index, (ty.kind().bits() / 8).into());
        Ok([array, self.with(BinaryOp::Add, bytes, base.into())])
    }

    /// No other thread can see the object. Its only field is the number.
    fn update_virtual(&mut self, object: u32, op: AtomicOp, [value, expected]: [Value; 2]) -> Parsed<Value> {
        let (holder, descriptor) = (self.method().holder, if self.func.kind(value) == Kind::I32 { "I" } else { "J" });
        let field = self.known_field(holder, "value", descriptor)?;
        let position = self.position_of(object, field);
        let old = primitive(self.contents(object)[position]);
        let choice = [self.compare(Condition::Eq, old, expected), value, old];
        let new =
            if op == AtomicOp::Add { self.binary(BinaryOp::Add, old, value) } else { self.build(Op::Select, &choice) };
        self.set_content(object, position, Slot::Value(new)).map(|()| old)
    }

    fn atomic(&mut self, op: AtomicOp, args: [Value; 4]) -> Parsed<Value> {
        self.require_effects()?;
        let site = self.site_here(Cause::Unsupported, MAY_WAIT);
        if self.target() == Target::Cuda {
            return self
                .give_up(Cause::Unsupported, "uses an atomic operation, which a GPU with its own memory cannot");
        }
        let may_spin =
            if op == AtomicOp::Add { self.hindsight.spinning.contains(&site.shown) } else { !self.is_retrying() };
        if may_spin {
            return self.give_up_to_wait(MAY_WAIT);
        }
        let old = self.build(Op::Atomic(op), &args);
        self.additions.extend((op == AtomicOp::Add).then_some((old, site)));
        Ok(old)
    }

    /// Whether the innermost frames are one of the JDK's loops that apply a function until no other thread interferes.
    fn is_retrying(&mut self) -> bool {
        for (class, name) in self.frame_names() {
            if name.ends_with("pdate")
                || name.ends_with("ccumulate")
                || matches!(&*name, "updateAndGet" | "accumulateAndGet")
            {
                return class.starts_with(ATOMIC);
            } else if !class.starts_with(ATOMIC) {
                return (&*class, &*name) == ("java/util/Random", "next");
            }
        }
        false
    }

    /// `None` unless such a loop reads it.
    pub(super) fn get_volatile(&mut self, object: Value, field: FieldInfo) -> Option<Parsed<Value>> {
        let (offset, zero) = (self.func.int(Kind::I64, field.offset.into()), self.func.constant(field.ty.kind(), 0));
        let is_number = matches!(field.ty, JavaType::Int | JavaType::Long);
        (is_number && self.is_retrying()).then(|| self.atomic(AtomicOp::Get, [object, offset, zero, zero]))
    }

    /// `LongAdder.add`. Lanes add as one, so its first cell is enough.
    pub(super) fn add_to_adder(&mut self, class: sunda_ir::ClassId) -> Parsed {
        self.escape(&[self.peek(2)])?;
        let (adder, field) =
            (self.non_null(primitive(self.peek(2)), Cause::Null)?, self.known_field(class, "base", "J")?);
        let (offset, value) = (self.func.int(Kind::I64, field.offset.into()), primitive(self.peek(1)));
        self.atomic(AtomicOp::Add, [adder, offset, value, value])?;
        self.pop_slots(3);
        Ok(())
    }

    /// Notes the additions that may be part of a lock made of counters: those whose result decides a branch in a loop
    /// around them; and all, if an element may wait in the JVM while its neighbours are half done.
    pub(super) fn find_spinning(&mut self) {
        if self.additions.is_empty() || self.hindsight.stale.is_some() {
            return;
        }
        let (func, cfg) = (&self.func, Cfg::new(&self.func));
        let (loops, homes) = (Loops::new(&cfg), cfg.homes(func));
        for (addition, site) in &self.additions {
            let around = homes[*addition].into_iter().flat_map(|home| loops.around(home));
            let outermost = around.filter(|&id| loops[id].parent.is_some()).last();
            if self.may_wait || outermost.is_some_and(|id| decides_branch(func, &loops[id].blocks, *addition)) {
                self.hindsight.spinning.insert(site.shown);
                self.hindsight.stale = Some(site.clone());
            }
        }
    }

    /// The next seed of the element's own sequence.
    pub(super) fn random_seed(&mut self) -> Parsed<Value> {
        self.require_effects().map(|()| self.build(Op::Random, &[]))
    }

    /// `Math.random`, from a seed that is mixed as in Steele, Lea and Flood, *Fast Splittable Pseudorandom Number
    /// Generators* (2014).
    pub(super) fn random_double(&mut self) -> Parsed<Value> {
        let mut bits = self.random_seed()?;
        for (shift, factor) in [(30, 0xBF58_476D_1CE4_E5B9_u64), (27, 0x94D0_49BB_1331_11EB), (31, 1)] {
            let high = self.with(BinaryOp::Ushr, bits, shift);
            let mixed = self.binary(BinaryOp::Xor, bits, high);
            bits = self.with(BinaryOp::Mul, mixed, factor as i64);
        }
        let digits = self.with(BinaryOp::Ushr, bits, 11);
        let (number, unit) = (
            self.build(Op::Convert(Kind::F64), &[digits]),
            self.func.constant(Kind::F64, (f64::EPSILON / 2.0).to_bits()),
        );
        Ok(self.binary(BinaryOp::Mul, number, unit))
    }
}

/// Whether one of the blocks ends in a branch on something that they compute from the value.
fn decides_branch(func: &Function, blocks: &[Block], value: Value) -> bool {
    let (mut tainted, mut known) = (FxHashSet::from_iter([value]), 0);
    while std::mem::replace(&mut known, tainted.len()) != tainted.len() {
        for data in blocks.iter().map(|&block| &func[block]) {
            for &inst in &data.insts {
                tainted.extend(func[inst].args.iter().any(|arg| tainted.contains(arg)).then_some(inst));
            }
            if let Terminator::Jump(target, args) = &data.end {
                let params = func[*target].params.iter().zip(args).filter(|(_, arg)| tainted.contains(arg));
                tainted.extend(Vec::from_iter(params.map(|(&param, _)| param)));
            }
        }
    }
    blocks
        .iter()
        .any(|&block| matches!(func[block].end, Terminator::Branch(condition, _) if tainted.contains(&condition)))
}
