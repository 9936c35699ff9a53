//! The JDK's atomic ints and longs. Additions become operations, and so do its own loops around a compare-and-swap.
//! [`super::waiting`] decides whether a kernel may keep them.

use super::arrays::Storage;
use super::stack::{primitive, size};
use super::unseen::is_dropped;
use super::waiting::Update;
use super::{Parsed, Parser};
use crate::FieldInfo;
use std::sync::Arc;
use sunda_ir::{AtomicOp, BinaryOp, Cause, Condition, JavaType, Kind, MethodId, Op, Slot, Value};
use sunda_reason::Construct;

const PACKAGE: &str = "java/util/concurrent/atomic/";
const ATOMIC: &str = "java/util/concurrent/atomic/Atomic";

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
                    let is_result_used = this.is_result_used();
                    this.atomic(op, [object, offset, value, expected], is_result_used)?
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
            return Ok([self.non_null(primitive(self.peek(above + 2)))?, primitive(self.peek(above + 1))]);
        }
        self.escape(&[self.peek(above + 1)])?;
        let (Storage::Heap(array), index) = self.element_address(above)? else { unreachable!("it has escaped") };
        let (index, base) = (self.build(Op::Convert(Kind::I64), &[index]), self.vm.array_base(ty));
        let bytes = self.with(BinaryOp::Mul, index, (ty.kind().bits() / 8).into());
        Ok([array, self.with(BinaryOp::Add, bytes, base.into())])
    }

    /// No other thread can see the object. Its only field is the number.
    fn update_virtual(&mut self, object: u32, op: AtomicOp, [value, expected]: [Value; 2]) -> Parsed<Value> {
        let holder = self.method().holder;
        let field = self.known_field(holder, "value", JavaType::of(self.func.kind(value)))?;
        let position = self.position_of(object, field);
        let old = primitive(self.contents(object)[position]);
        let choice = [self.compare(Condition::Eq, old, expected), value, old];
        let new =
            if op == AtomicOp::Add { self.binary(BinaryOp::Add, old, value) } else { self.build(Op::Select, &choice) };
        self.set_content(object, position, Slot::Value(new)).map(|()| old)
    }

    fn atomic(&mut self, op: AtomicOp, args: [Value; 4], is_result_used: bool) -> Parsed<Value> {
        self.require_effects()?;
        let site = self.site_here(Construct::AtomicOperation);
        if !self.capabilities().has_atomics() {
            return self.give_up(Construct::GpuAtomic);
        }
        if op != AtomicOp::Add && !self.is_retrying() {
            return self.give_up_to_wait(Construct::AtomicOperation);
        }
        let is_seed = self.frame_names().iter().find(|(class, _)| !class.starts_with(PACKAGE)).is_some_and(is_draw);
        match self.hindsight.left_to_java.get(&site.shown) {
            Some(Cause::Unlinked) => return self.give_up(Construct::ClassNotLoaded),
            Some(_) => return self.give_up_to_wait(Construct::AtomicOperation),
            None => {}
        }
        let inst = self.build(Op::Atomic(op), &args);
        if op != AtomicOp::Get && !is_seed {
            self.updates.push(Update { inst, is_result_used, site });
        }
        Ok(inst)
    }

    /// Whether the code that has called the atomic's method does more with the result than drop it.
    fn is_result_used(&mut self) -> bool {
        let frames = self.state.scopes.iter().rev().filter(|scope| scope.method != MethodId::STACKED);
        for (method, bci) in Vec::from_iter(frames.map(|scope| (scope.method, scope.bci))) {
            let method = self.vm.method(method);
            if !self.vm.class(method.holder).name.starts_with(PACKAGE) {
                return !method.code.is_ok_and(|code| is_dropped(&code, bci));
            }
        }
        true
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
                return is_draw(&(class, name));
            }
        }
        false
    }

    /// `None` unless such a loop reads it.
    pub(super) fn get_volatile(&mut self, object: Value, field: FieldInfo) -> Option<Parsed<Value>> {
        let (offset, zero) = (self.func.int(Kind::I64, field.offset.into()), self.func.constant(field.ty.kind(), 0));
        let is_number = matches!(field.ty, JavaType::Int | JavaType::Long);
        (is_number && self.is_retrying()).then(|| self.atomic(AtomicOp::Get, [object, offset, zero, zero], true))
    }

    /// `LongAdder.add`. Lanes add as one, so its first cell is enough.
    pub(super) fn add_to_adder(&mut self, class: sunda_ir::ClassId) -> Parsed {
        self.escape(&[self.peek(2)])?;
        let (adder, field) =
            (self.non_null(primitive(self.peek(2)))?, self.known_field(class, "base", JavaType::Long)?);
        let (offset, value) = (self.func.int(Kind::I64, field.offset.into()), primitive(self.peek(1)));
        self.atomic(AtomicOp::Add, [adder, offset, value, value], false)?;
        self.pop_slots(3);
        Ok(())
    }
}

/// Whether a frame, by its class and its method, is that in which a `Random` updates its seed.
fn is_draw((class, name): &(Arc<str>, Arc<str>)) -> bool {
    (&**class, &**name) == ("java/util/Random", "next")
}
