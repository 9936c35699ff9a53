//! One description of a load or a store, whatever memory it goes to, and at either stage of the IR.

use sunda_ir::{Function, Kind, Op, Value};

#[derive(Clone, Copy, Debug)]
pub struct MemoryAccess {
    pub inst: Value,
    pub stores: bool,
    /// Its [alias number](sunda_ir::alias).
    pub alias: u32,
    /// The array or the object, unrefined. For native memory it is the buffer or the segment, and for scratch null.
    pub base: Value,
    /// Unrefined. An int counts the elements of an array or the words of scratch memory. A long counts bytes, from the
    /// start of the base or, in native memory, from address 0. A field has none.
    pub index: Option<Value>,
    /// How many units of its index it covers: its bytes if the index is a long, and else 1.
    pub width: u32,
}

impl MemoryAccess {
    /// An atomic operation has none, since it may be on any field or element.
    pub fn of(func: &Function, inst: Value) -> Option<MemoryAccess> {
        let op = func[inst].op;
        let in_memory = match op {
            Op::Load(place) | Op::Store(place) | Op::Init(place) => place.ty().memory_stamp(),
            Op::Read(access) | Op::Write(access) => access.stamp,
            _ => return None,
        };
        let address = func.address(inst);
        let index = address.get(1).map(|&index| func.unrefined(index));
        let counts_bytes = index.is_some_and(|index| func.kind(index) == Kind::I64);
        Some(MemoryAccess {
            inst,
            stores: op.has_effect(),
            alias: op.alias()?,
            base: func.unrefined(address[0]),
            index,
            width: if counts_bytes { in_memory.size_in_bytes() } else { 1 },
        })
    }

    /// Whether the two have the same alias number, base and index, as values of the function.
    pub fn has_address_of(&self, other: &MemoryAccess) -> bool {
        (self.alias, self.base, self.index) == (other.alias, other.base, other.index)
    }

    /// Whether the indexes of the two count the same thing. An array of bytes can be accessed by element and by offset.
    pub(crate) fn has_unit_of(&self, func: &Function, other: &MemoryAccess) -> bool {
        self.index.map(|index| func.kind(index)) == other.index.map(|index| func.kind(index))
    }
}
