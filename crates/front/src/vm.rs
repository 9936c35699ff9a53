//! What the front end asks of a VM. No question initializes a class of the program. To link a class of the class path
//! may load one.

use crate::Profile;
use std::sync::Arc;
use sunda_bytecode::{Code, ConstantPool, Invoke, Signature};
use sunda_ir::{ClassId, JavaType, MathFn, MethodId, Place};
use sunda_reason::Construct;

/// A live object that a value may be, from which to guess classes. A guess is always guarded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sample(pub u32);

#[derive(Clone, Debug)]
pub struct ClassInfo {
    /// In the internal form, such as `java/lang/Math`.
    pub name: Arc<str>,
    /// Whether it can have no subtypes.
    pub is_leaf: bool,
    pub is_initialized: bool,
    pub is_jdk: bool,
    /// As a lambda's is.
    pub is_hidden: bool,
    /// That of an array class.
    pub element: Option<JavaType>,
}

#[derive(Clone, Debug)]
pub struct MethodInfo {
    pub holder: ClassId,
    pub name: Arc<str>,
    pub descriptor: Arc<str>,
    /// Whether every call of it reaches it, whatever the receiver's class.
    pub is_final: bool,
    pub pool: Arc<ConstantPool>,
    /// Its body, or what a call of it amounts to if it may not be inlined.
    pub code: Result<Arc<Code>, Construct>,
}

impl MethodInfo {
    /// Whether it may not be inlined, and may wait for another of the program's threads.
    pub fn may_wait(&self) -> bool {
        use Construct::{InputOutput, TextBuilding, UnknownMathRoutine};
        !matches!(self.code, Ok(_) | Err(InputOutput { .. } | TextBuilding { .. } | UnknownMathRoutine { .. }))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldInfo {
    pub holder: ClassId,
    /// The same for every way of naming the field.
    pub id: u32,
    pub offset: u32,
    pub ty: JavaType,
    pub is_final: bool,
    pub is_volatile: bool,
}

impl FieldInfo {
    pub fn place(self) -> Place {
        Place::Field { id: self.id, offset: self.offset, ty: self.ty }
    }
}

/// What a field holds now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldValue {
    /// A primitive's bits, or 0 for null.
    Bits(u64),
    Object(Sample),
}

/// The objects that elements have brought to one bytecode after giving up.
#[derive(Clone, Debug, Default)]
pub struct Seen {
    pub classes: Vec<ClassId>,
    pub null: bool,
    /// Whether a guard of [`sunda_ir::Cause::Unusual`] or [`sunda_ir::Cause::Guess`] has failed there.
    pub is_unusual: bool,
    /// Whether one of [`sunda_ir::Cause::Untaken`] has.
    pub has_run: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MathSupport {
    /// A kernel can call the routine that the VM itself uses.
    Routine,
    /// The VM has no routine of its own, so the method's bytecode is the truth.
    Bytecode,
    Unknown,
}

/// What a call site for a lambda gives.
#[derive(Clone, Copy, Debug)]
pub enum Lambda {
    /// Always this object, which the VM keeps under this number.
    Constant(u32, Sample),
    /// A new object of this class, whose fields are the site's arguments.
    Captures(ClassId),
}

/// The `resolve` methods take an index into the constant pool of `from`. They give `None` if a class is not loaded
/// yet or linking would fail.
pub trait Vm {
    fn class(&mut self, class: ClassId) -> ClassInfo;
    fn method(&mut self, method: MethodId) -> MethodInfo;
    fn resolve_class(&mut self, from: MethodId, index: u16) -> Option<ClassId>;
    fn resolve_field(&mut self, from: MethodId, index: u16, is_static: bool) -> Option<FieldInfo>;
    fn resolve_method(&mut self, from: MethodId, index: u16, invoke: Invoke) -> Option<MethodId>;
    /// The method that a virtual or interface call of `method` reaches on an instance of `class`.
    fn select(&mut self, class: ClassId, method: MethodId) -> Option<MethodId>;
    fn is_subtype(&mut self, class: ClassId, of: ClassId) -> bool;
    /// All instance fields, inherited ones too; or `None` if the VM must see each instance, as with a finalizer.
    fn virtual_fields(&mut self, class: ClassId) -> Option<Vec<FieldInfo>>;
    fn find_field(&mut self, class: ClassId, name: &str, ty: JavaType) -> Option<FieldInfo>;
    /// One that the class declares or inherits.
    fn find_method(&mut self, class: ClassId, name: &str, descriptor: &str) -> Option<MethodId>;
    fn jdk_class(&mut self, name: &str) -> ClassId;
    fn primitive_array(&mut self, ty: JavaType) -> ClassId;
    fn array_of(&mut self, class: ClassId) -> ClassId;
    /// Only for an array of references.
    fn component(&mut self, array: ClassId) -> ClassId;
    /// The offset of an array's first element.
    fn array_base(&mut self, ty: JavaType) -> u32;
    /// For a call site's constant: the constants of its bootstrap method, and then of that method's arguments.
    fn bootstrap(&mut self, from: MethodId, index: u16) -> Vec<u16>;
    /// `None` unless the program has run the call site.
    fn lambda(&mut self, method: MethodId, bci: u32, signature: &Signature) -> Option<Lambda>;
    fn string(&mut self, from: MethodId, index: u16) -> Sample;
    /// Only for a field of an initialized class.
    fn static_value(&mut self, field: FieldInfo) -> FieldValue;
    fn math(&mut self, function: MathFn) -> MathSupport;
    /// Whether the VM converts half floats as the processor does. Otherwise their bytecode is the truth.
    fn has_hardware_halves(&mut self) -> bool;
    /// Whether a kernel may touch a mapped file that has been cut short.
    fn survives_bad_pages(&mut self) -> bool;
    /// The lowest bit of the identity hash in the first word of an object that is not locked, if that is known.
    fn hash_shift(&mut self) -> Option<u32>;

    fn sample_class(&mut self, sample: Sample) -> ClassId;
    /// `None` unless the sample has the field.
    fn sample_field(&mut self, sample: Sample, field: FieldInfo) -> Option<FieldValue>;
    /// `None` unless the sample is an array.
    fn sample_length(&mut self, sample: Sample) -> Option<u32>;
    /// What a reference field holds, or some elements of an array of references, with `None` for null. A sample
    /// that has no such place gives nothing.
    fn sample_load(&mut self, sample: Sample, place: Place) -> Vec<Option<Sample>>;
    fn seen(&mut self, method: MethodId, bci: u32) -> Seen;
    /// `None` if the VM has counted nothing.
    fn profile(&mut self, method: MethodId) -> Option<Arc<Profile>>;
    /// Some of the classes that the VM has seen at a call, a cast or a store.
    fn profiled_classes(&mut self, method: MethodId, bci: u32) -> Vec<ClassId>;
    /// How many loops a guard of this bytecode may be moved out of, as earlier failures have taught.
    fn max_hoists(&mut self, method: MethodId, bci: u32) -> u8;
}
