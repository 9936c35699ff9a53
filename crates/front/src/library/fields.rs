//! The fields of the JDK that intrinsics depend on.

use crate::FieldInfo;
use crate::parse::{Parsed, Parser};
use sunda_ir::{ClassId, JavaType, Value};
use sunda_reason::Construct;

#[derive(Clone, Copy, Debug)]
pub(super) struct KnownField {
    /// It declares the field or inherits it.
    pub class: &'static str,
    pub name: &'static str,
    pub ty: JavaType,
}

macro_rules! fields {
    ($($(#[$doc:meta])* $constant:ident = $class:expr, $name:literal, $ty:ident;)*) => {
        $(
            $(#[$doc])*
            pub(super) const $constant: KnownField = KnownField { class: $class, name: $name, ty: JavaType::$ty };
        )*
        #[cfg(test)]
        pub(super) const ALL: &[KnownField] = &[$($constant),*];
    };
}

pub(super) const DIRECT_BUFFER: &str = "java/nio/DirectByteBuffer";
pub(super) const NATIVE_SEGMENT: &str = "jdk/internal/foreign/NativeMemorySegmentImpl";
const SESSION: &str = "jdk/internal/foreign/MemorySessionImpl";
const LAYOUT: &str = "jdk/internal/foreign/layout/ValueLayouts$AbstractValueLayout";

fields! {
    ATOMIC_INT_VALUE = "java/util/concurrent/atomic/AtomicInteger", "value", Int;
    ATOMIC_LONG_VALUE = "java/util/concurrent/atomic/AtomicLong", "value", Long;
    THREAD_INTERRUPTED = "java/lang/Thread", "interrupted", Boolean;
    ADDER_BASE = "java/util/concurrent/atomic/LongAdder", "base", Long;
    /// The buffer of which this is a view, or null. Each class of direct buffers has such a field of its own.
    BUFFER_VIEWED = DIRECT_BUFFER, "att", Object;
    /// It is null unless the buffer frees its memory.
    BUFFER_CLEANER = DIRECT_BUFFER, "cleaner", Object;
    /// It is null unless the buffer maps a file.
    BUFFER_FILE = DIRECT_BUFFER, "fd", Object;
    SEGMENT_ADDRESS = NATIVE_SEGMENT, "min", Long;
    SEGMENT_LENGTH = NATIVE_SEGMENT, "length", Long;
    SEGMENT_IS_READ_ONLY = NATIVE_SEGMENT, "readOnly", Boolean;
    SEGMENT_SESSION = NATIVE_SEGMENT, "scope", Object;
    /// The thread to which it is confined, or null.
    SESSION_OWNER = SESSION, "owner", Object;
    /// It is negative once the arena is closed.
    SESSION_STATE = SESSION, "state", Int;
    LAYOUT_ORDER = LAYOUT, "order", Object;
    LAYOUT_ALIGNMENT = LAYOUT, "byteAlignment", Long;
    BIG_ENDIAN = "java/nio/ByteOrder", "BIG_ENDIAN", Object;
}

impl KnownField {
    pub fn resolve(self, parser: &mut Parser) -> Parsed<FieldInfo> {
        let class = parser.vm.jdk_class(self.class);
        self.resolve_in(parser, class)
    }

    /// The field of the same name and type in another class.
    pub fn resolve_in(self, parser: &mut Parser, class: ClassId) -> Parsed<FieldInfo> {
        match parser.vm.find_field(class, self.name, self.ty) {
            Some(field) => Ok(field),
            None => parser.give_up(Construct::UnexpectedJdk),
        }
    }

    /// The object is not null, and has the field.
    pub fn load(self, parser: &mut Parser, object: Value) -> Parsed<Value> {
        let field = self.resolve(parser)?;
        Ok(parser.load(field.place(), &[object]))
    }
}
