//! Frame states: the JVM's view of an element at one bytecode.

use crate::{ClassId, Value};
use cranelift_entity::entity_impl;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct State(u32);
entity_impl!(State, "s");

/// A method, by its index in the table that the VM keeps for one compilation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct MethodId(pub u32);

impl MethodId {
    /// That of a scope which stands for the frames on a recursion's stack.
    pub const STACKED: MethodId = MethodId(u32::MAX);
}

/// A local variable, a stack slot or a field of a virtual object. A long or a double is followed by a dead slot in
/// locals and on the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Slot {
    Dead,
    Value(Value),
    /// An index into [`FrameState::objects`].
    Object(u32),
}

/// One inlined method. The innermost has not yet run the bytecode at `bci`. The others are inside the call at
/// `bci`, whose arguments are off their stacks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope {
    pub method: MethodId,
    pub bci: u32,
    pub locals: Vec<Slot>,
    pub stack: Vec<Slot>,
}

impl Scope {
    pub fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.locals.iter().chain(&self.stack)
    }
}

/// A store that a plain loop's kernel has left to the JVM. Its parts follow the locals of the outermost scope.
#[derive(Clone, Copy)]
pub struct PendingStore<T> {
    /// The [alias number](crate::alias) of the field, or of the array's elements.
    pub alias: T,
    pub object: T,
    /// It means nothing for a field.
    pub index: T,
    /// What the place held when the kernel began, and what it is to hold. If they are the same, nothing is stored.
    pub first: T,
    pub last: T,
}

impl<T> PendingStore<T> {
    pub fn into_slots(self) -> [T; 5] {
        [self.alias, self.object, self.index, self.first, self.last]
    }

    pub fn from_slots([alias, object, index, first, last]: [T; 5]) -> PendingStore<T> {
        PendingStore { alias, object, index, first, last }
    }
}

/// An object that the kernel never allocated. After the [header](VirtualObject::HEADER), its fields are those that the
/// VM lists for its class; or the elements of an array of references; or for any other array, its length and where it
/// starts in scratch memory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct VirtualObject {
    pub class: ClassId,
    pub fields: Vec<Slot>,
}

impl VirtualObject {
    /// Where this is false, references to the object stand for its [fallback](VirtualObject::FALLBACK).
    pub const EXISTS: usize = 0;
    /// Another object, or null.
    pub const FALLBACK: usize = 1;
    /// Objects of one class that exist and have the same number here, other than 0, are one object.
    pub const IDENTITY: usize = 2;
    pub const HEADER: usize = 3;
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrameState {
    /// Outermost first. With none, the element has had no effect and is run again from its start.
    pub scopes: Vec<Scope>,
    pub objects: Vec<VirtualObject>,
}

impl FrameState {
    pub fn slots(&self) -> impl Iterator<Item = &Slot> {
        let in_scopes = self.scopes.iter().flat_map(Scope::slots);
        in_scopes.chain(self.objects.iter().flat_map(|object| &object.fields))
    }

    pub fn slots_mut(&mut self) -> impl Iterator<Item = &mut Slot> {
        let in_scopes = self.scopes.iter_mut().flat_map(|scope| scope.locals.iter_mut().chain(&mut scope.stack));
        in_scopes.chain(self.objects.iter_mut().flat_map(|object| &mut object.fields))
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.slots().filter_map(|slot| match slot {
            Slot::Value(value) => Some(*value),
            _ => None,
        })
    }

    pub fn replace_values(&mut self, mut replace: impl FnMut(Value) -> Value) {
        for slot in self.slots_mut() {
            if let Slot::Value(value) = slot {
                *value = replace(*value);
            }
        }
    }
}
