//! NIO buffers and memory segments.
//!
//! A direct buffer is shown to lie in memory that one buffer has allocated, its *owner*. So it is no mapped file, and
//! buffers with different owners do not overlap. Nothing like that can be shown of a segment, whatever its class.

use super::stack::{primitive, size};
use super::{Parsed, Parser};
use crate::MethodInfo;
use sunda_bytecode::{Handler, Signature};
use sunda_ir::{BinaryOp, Condition, JavaType, Kind, MethodId, Op, Place, Slot, Stamp, UnaryOp, Value};
use sunda_reason::Construct;

/// One access to bytes.
#[derive(Clone, Copy)]
struct Bytes {
    ty: JavaType,
    is_native: bool,
    object: Value,
    offset: Value,
    is_big_endian: Value,
    /// That of a store.
    value: Option<Value>,
}

impl Parser<'_> {
    /// `ScopedMemoryAccess.getX` or `putX`, with a session, a base, an offset, perhaps a value, and perhaps the byte
    /// order. A buffer has checked the offset.
    pub(super) fn scoped_access(&mut self, method: &MethodInfo) -> Option<Parsed> {
        let Signature { params, result } = Signature::parse(&method.descriptor).ok()?;
        let stores = method.name.starts_with("put");
        let ty = if stores { *params.get(3)? } else { result? };
        let name = method.name.trim_end_matches("Unaligned").to_lowercase();
        let caller = self.method().holder;
        (name.get(3..)? == ty.to_string()
            && ty != JavaType::Boolean
            && self.vm.class(caller).name.starts_with("java/nio/"))
        .then_some(())?;
        let has_order = params.len() == 4 + usize::from(stores);
        let slots = 4 + usize::from(has_order) + if stores { size(ty.kind()) } else { 0 };
        let mut access = || {
            self.require_cpu(Construct::GpuBuffer)?;
            self.escape_top(slots)?;
            let [session, base, offset] = [1, 2, 3].map(|nth| primitive(self.peek(slots - nth)));
            let is_unscoped = self.is_zero(session);
            self.guard(is_unscoped, Construct::MappedBuffer)?;
            let is_native = self.func.as_constant(base).is_some();
            let object = if is_native { self.owner_of_memory()? } else { self.byte_array(base)? };
            let is_big_endian =
                if has_order { self.is_not_zero(primitive(self.peek(0))) } else { self.func.boolean(false) };
            let value = stores.then(|| primitive(self.peek(slots - 5)));
            self.access_bytes(Bytes { ty, is_native, object, offset, is_big_endian, value }, slots + 1)
        };
        Some(access())
    }

    fn byte_array(&mut self, base: Value) -> Parsed<Value> {
        let is_array = self.is_not_zero(base);
        let guard = self.guard(is_array, Construct::SwappedBufferView)?;
        let (array, bytes) = (self.refine(base, guard, Stamp::NON_NULL), self.vm.primitive_array(JavaType::Byte));
        self.require_class(array, bytes, Construct::MappedBuffer)
    }

    /// The buffer that allocated the memory of the direct buffer whose method this is.
    fn owner_of_memory(&mut self) -> Parsed<Value> {
        if self.scope().locals.first().is_none_or(|this| *this == Slot::Dead) {
            return self.give_up(Construct::MappedBuffer);
        }
        self.escape(&[self.scope().locals[0]])?;
        let (this, class) = (primitive(self.scope().locals[0]), self.method().holder);
        let (this, direct) = (self.non_null(this)?, self.vm.jdk_class("java/nio/DirectByteBuffer"));
        let viewed = self.load_known(this, class, "att", JavaType::Object)?;
        let choice = [self.is_zero(viewed), this, viewed];
        let owner = self.build(Op::Select, &choice);
        let owner = self.require_class(owner, direct, Construct::MappedBuffer)?;
        let cleaner = self.load_known(owner, direct, "cleaner", JavaType::Object)?;
        let file = self.load_known(owner, direct, "fd", JavaType::Object)?;
        let is_own = [self.is_not_zero(cleaner), self.is_zero(file)];
        let is_own = self.all(&is_own);
        let guard = self.guard(is_own, Construct::MappedBuffer)?;
        Ok(self.refine(owner, guard, Stamp::NON_NULL))
    }

    /// `get`, `set`, `getAtIndex` or `setAtIndex` of a segment whose class is known. Closing an arena waits until each
    /// thread has paused, so memory that is found open stays so until the next pause.
    pub(super) fn segment_access(&mut self, method: &MethodInfo, receiver: Slot) -> Option<Parsed> {
        let Signature { params, result } = Signature::parse(&method.descriptor).ok()?;
        let (ty, is_indexed) = (result.or(params.get(2).copied())?, method.name.ends_with("AtIndex"));
        let is_access = matches!(method.name.trim_end_matches("AtIndex"), "get" | "set");
        (is_access && method.descriptor.starts_with("(Ljava/lang/foreign/ValueLayout$Of") && ty != JavaType::Boolean)
            .then_some(())?;
        let slots = 3 + if result.is_none() { size(ty.kind()) } else { 0 };
        let mut access = || {
            self.require_cpu(Construct::GpuBuffer)?;
            self.escape_top(slots + 1)?;
            let segment = primitive(if let Slot::Value(_) = receiver { receiver } else { self.peek(slots) });
            let (class, bytes) =
                (self.vm.jdk_class("jdk/internal/foreign/NativeMemorySegmentImpl"), ty.memory_stamp().size_in_bytes());
            if self.func[segment].stamp.exact_class() != Some(class) {
                return self.give_up(Construct::MappedOrHeapSegment);
            }
            if !self.vm.survives_bad_pages() {
                return self.give_up(Construct::PossiblyMappedSegment);
            } else if self.may_catch_internal_error() {
                return self.give_up(Construct::SegmentInTry);
            }
            let (alignment, is_big_endian) = self.value_layout(slots - 1)?;
            let (position, bytes) = (primitive(self.peek(slots - 2)), i64::from(bytes));
            let offset = if is_indexed { self.with(BinaryOp::Mul, position, bytes) } else { position };
            let (start, length) = (
                self.load_known(segment, class, "min", JavaType::Long)?,
                self.load_known(segment, class, "length", JavaType::Long)?,
            );
            let (address, end) = (self.binary(BinaryOp::Add, start, offset), self.with(BinaryOp::Add, offset, bytes));
            let low_bits = self.with(BinaryOp::Add, alignment, -1);
            let (excess, is_read_only) = (
                self.binary(BinaryOp::And, address, low_bits),
                self.load_known(segment, class, "readOnly", JavaType::Boolean)?,
            );
            let checks = [
                self.compare_with(Condition::Below, position, 1 << 56),
                self.compare(Condition::Le, end, length),
                self.is_zero(excess),
                self.compare_with(Condition::Le, alignment, if is_indexed { bytes } else { i64::MAX }),
                if result.is_none() { self.is_zero(is_read_only) } else { self.func.boolean(true) },
            ];
            let is_valid = self.all(&checks);
            self.guard(is_valid, Construct::SegmentAccess)?;
            let object = self.open_segment(segment, class)?;
            let value = result.is_none().then(|| primitive(self.peek(slots - 4)));
            self.access_bytes(Bytes { ty, is_native: true, object, offset: address, is_big_endian, value }, slots + 1)
        };
        Some(access())
    }

    /// A kernel that meets a bad page is abandoned, and runs no handler.
    fn may_catch_internal_error(&mut self) -> bool {
        const ABOVE: [&str; 4] =
            ["java/lang/InternalError", "java/lang/VirtualMachineError", "java/lang/Error", "java/lang/Throwable"];
        self.state.scopes.iter().filter(|scope| scope.method != MethodId::STACKED).any(|scope| {
            let MethodInfo { code, pool, .. } = self.vm.method(scope.method);
            let catches = |handler: &Handler| {
                handler.catch_type == 0 || pool.class_name(handler.catch_type).is_ok_and(|name| ABOVE.contains(&name))
            };
            code.is_ok_and(|code| code.handlers_at(scope.bci).any(catches))
        })
    }

    /// The alignment of the layout under `above` slots, and whether it is big-endian. Its interface is sealed.
    fn value_layout(&mut self, above: usize) -> Parsed<(Value, Value)> {
        let layout = self.non_null(primitive(self.peek(above)))?;
        let [class, orders] = ["jdk/internal/foreign/layout/ValueLayouts$AbstractValueLayout", "java/nio/ByteOrder"]
            .map(|name| self.vm.jdk_class(name));
        let (order, big) = (
            self.load_known(layout, class, "order", JavaType::Object)?,
            self.known_field(orders, "BIG_ENDIAN", JavaType::Object)?,
        );
        let big = self.get_static(big)?;
        Ok((self.load_known(layout, class, "byteAlignment", JavaType::Long)?, self.compare(Condition::Eq, order, big)))
    }

    /// Gives the segment behind the guard that it is open.
    fn open_segment(&mut self, segment: Value, class: sunda_ir::ClassId) -> Parsed<Value> {
        let session = self.load_known(segment, class, "scope", JavaType::Object)?;
        let (session, class) = (self.non_null(session)?, self.vm.jdk_class("jdk/internal/foreign/MemorySessionImpl"));
        let owner = self.load_known(session, class, "owner", JavaType::Object)?;
        let is_shared = self.is_zero(owner);
        self.guard(is_shared, Construct::ConfinedSegment)?;
        let offset = self.known_field(class, "state", JavaType::Int)?.offset;
        let (state, zero) = (self.load(Place::Watched { offset }, &[session]), self.int(0));
        let is_open = self.compare(Condition::Le, zero, state);
        let guard = self.guard(is_open, Construct::ClosedArena)?;
        Ok(self.refine(segment, guard, Stamp::NON_NULL))
    }

    /// Takes so many slots off the stack.
    fn access_bytes(
        &mut self,
        Bytes { ty, is_native, object, offset, is_big_endian, value }: Bytes,
        slots: usize,
    ) -> Parsed {
        let raw = match ty {
            JavaType::Float => JavaType::Int,
            JavaType::Double => JavaType::Long,
            _ => ty,
        };
        // The buffer's checks are branches, which nothing else would keep a load behind.
        let anchor = self.build(Op::Anchor, &[]);
        let (place, object) = (Place::Bytes { ty: raw, is_native }, self.refine(object, anchor, Stamp::NON_NULL));
        let as_kind =
            |this: &mut Self, kind: Kind, x: Value| if raw == ty { x } else { this.build(Op::Bitcast(kind), &[x]) };
        let Some(value) = value else {
            let bits = self.build(Op::Load(place), &[object, offset]);
            let bits = self.in_order(raw, bits, is_big_endian);
            let value = as_kind(self, ty.kind(), bits);
            self.replace_top(slots, Slot::Value(value));
            return Ok(());
        };
        self.require_effects()?;
        let bits = as_kind(self, raw.kind(), value);
        let bits = self.in_order(raw, bits, is_big_endian);
        self.build(Op::Store(place), &[object, offset, bits]);
        self.pop_slots(slots);
        Ok(())
    }

    fn in_order(&mut self, ty: JavaType, bits: Value, is_big_endian: Value) -> Value {
        let reversed = self.build(Op::Unary(UnaryOp::ReverseBytes), &[bits]);
        let reversed = match ty {
            JavaType::Byte => bits,
            JavaType::Short => self.with(BinaryOp::Shr, reversed, 16),
            JavaType::Char => self.with(BinaryOp::Ushr, reversed, 16),
            _ => reversed,
        };
        self.build(Op::Select, &[is_big_endian, reversed, bits])
    }
}
