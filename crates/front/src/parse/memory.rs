//! Arrays, fields and virtual objects.

use super::classes::Origin;
use super::stack::{primitive, size};
use super::{Parsed, Parser};
use crate::{Argument, FieldInfo, StaticValue};
use sunda_ir::{BinaryOp, Cause, Condition, JavaType, Kind, Op, Place, Slot, Stamp, Value, VirtualObject};

const STORES_REFERENCE: &str = "stores a reference in the heap";

impl Parser<'_> {
    pub(super) fn load(&mut self, place: Place, address: &[Value]) -> Value {
        let value = self.build(Op::Load(place), address);
        if place.ty() == JavaType::Object {
            self.origins.insert(value, Origin::Loaded(address[0], place));
        }
        value
    }

    /// The array that has `above` slots on top of it, checked for null, and its length.
    fn array(&mut self, above: usize) -> Parsed<(Value, Value)> {
        let array = self.non_null(primitive(self.peek(above)), Cause::Null)?;
        let length = match self.origins.get(&self.func.unrefined(array)) {
            Some(&Origin::Constant(sample)) => self.vm.sample_length(sample),
            _ => None,
        };
        Ok((array, if let Some(length) = length { self.int(length as i32) } else { self.build(Op::Length, &[array]) }))
    }

    /// The array and the index under `above` slots, both checked.
    fn element_address(&mut self, above: usize) -> Parsed<[Value; 2]> {
        let ((array, length), index) = (self.array(above + 1)?, primitive(self.peek(above)));
        let in_bounds = self.build(Op::Compare(Condition::Below), &[index, length]);
        let guard = self.guard(in_bounds, Cause::Bounds, "indexes an array out of its bounds")?;
        Ok([array, self.refine(index, guard, Stamp::ranged(Kind::I32, 0, i128::from(i32::MAX) - 1))])
    }

    pub(super) fn array_length(&mut self) -> Parsed {
        let (_, length) = self.array(0)?;
        self.pop_slots(1);
        self.push_value(length);
        Ok(())
    }

    pub(super) fn array_load(&mut self, ty: JavaType) -> Parsed {
        let address = self.element_address(0)?;
        let value = self.load(Place::Element(ty), &address);
        self.pop_slots(2);
        self.push_value(value);
        Ok(())
    }

    pub(super) fn array_store(&mut self, ty: JavaType) -> Parsed {
        if ty == JavaType::Object {
            return self.give_up(Cause::Unsupported, STORES_REFERENCE);
        }
        let [array, index] = self.element_address(size(ty.kind()))?;
        let mut value = self.pop_value(ty.kind());
        if ty == JavaType::Byte && self.func[value].stamp.range().is_some_and(|(lo, hi)| lo < 0 || hi > 1) {
            // One bytecode stores both bytes and booleans, and of a boolean it keeps one bit.
            let (class, booleans) = (self.class_of(array), self.vm.boolean_array());
            let choice = [self.is_class(class, booleans), self.int(1), self.int(-1)];
            let mask = self.build(Op::Select, &choice);
            value = self.binary(BinaryOp::And, value, mask);
        }
        self.build(Op::Store(Place::Element(ty)), &[array, index, value]);
        self.pop_slots(2);
        Ok(())
    }

    fn field(&mut self, index: u16, is_static: bool) -> Parsed<FieldInfo> {
        let Some(field) = self.vm.resolve_field(self.scope().method, index, is_static) else {
            return self.give_up(Cause::Unlinked, "uses a field of a class that is not loaded");
        };
        if is_static {
            self.require_initialized(field.holder)?;
        }
        Ok(field)
    }

    /// The object that holds a field in the heap, checked for null.
    fn holder(&mut self, field: FieldInfo, object: Option<Slot>) -> Parsed<Value> {
        if field.is_volatile {
            return self.give_up(Cause::Unsupported, "uses a volatile field");
        }
        match object {
            Some(object) => self.non_null(primitive(object), Cause::Null),
            None => Ok(self.argument(Argument::Mirror(field.holder), Stamp::NON_NULL)),
        }
    }

    fn virtual_field(&mut self, object: u32, field: FieldInfo) -> &mut Slot {
        let object = &mut self.state.objects[object as usize];
        let position =
            self.vm.virtual_fields(object.class).and_then(|all| all.iter().position(|other| other.id == field.id));
        &mut object.fields[position.expect("verified bytecode names a field that the object has")]
    }

    pub(super) fn get_field(&mut self, index: u16, is_static: bool) -> Parsed {
        let field = self.field(index, is_static)?;
        let result = match (!is_static).then(|| self.peek(0)) {
            Some(Slot::Object(object)) => *self.virtual_field(object, field),
            Some(object) => {
                let object = self.holder(field, Some(object))?;
                Slot::Value(self.load(field.place(), &[object]))
            }
            None => Slot::Value(self.get_static(field)?),
        };
        self.pop_slots(usize::from(!is_static));
        self.push(result);
        Ok(())
    }

    fn get_static(&mut self, field: FieldInfo) -> Parsed<Value> {
        let now = self.vm.static_value(field);
        if let (StaticValue::Bits(bits), true) = (now, field.is_final) {
            return Ok(self.func.constant(field.ty.kind(), bits));
        }
        let mirror = self.holder(field, None)?;
        let value = self.build(Op::Load(field.place()), &[mirror]);
        Ok(match now {
            StaticValue::Object(sample) if field.is_final => {
                self.origins.insert(value, Origin::Constant(sample));
                let stamp = Stamp::exactly(self.vm.sample_class(sample));
                self.func[value].stamp = stamp;
                value
            }
            StaticValue::Object(sample) => {
                self.origins.insert(value, Origin::Samples(vec![Some(sample)]));
                value
            }
            StaticValue::Bits(_) => value,
        })
    }

    pub(super) fn put_field(&mut self, index: u16, is_static: bool) -> Parsed {
        let field = self.field(index, is_static)?;
        let slots = size(field.ty.kind());
        let value = self.narrowed(field.ty, self.peek(slots - 1));
        match (!is_static).then(|| self.peek(slots)) {
            Some(Slot::Object(object)) => *self.virtual_field(object, field) = value,
            _ if field.ty == JavaType::Object => return self.give_up(Cause::Unsupported, STORES_REFERENCE),
            object => {
                let object = self.holder(field, object)?;
                self.build(Op::Store(field.place()), &[object, primitive(value)]);
            }
        }
        self.pop_slots(slots + usize::from(!is_static));
        Ok(())
    }

    pub(super) fn new_object(&mut self, index: u16) -> Parsed {
        let class = self.loaded_class(index)?;
        self.require_initialized(class)?;
        let Some(fields) = self.vm.virtual_fields(class) else {
            let what = format!("makes a {}, which the VM must see", self.class_name(class));
            return self.give_up(Cause::Unsupported, &what);
        };
        let fields = fields.iter().map(|field| Slot::Value(self.func.constant(field.ty.kind(), 0))).collect();
        self.state.objects.push(VirtualObject { class, fields });
        self.push(Slot::Object(self.state.objects.len() as u32 - 1));
        Ok(())
    }
}
