//! Fields, in the heap and in virtual objects.

use super::guesses::Loaded;
use super::samples::Provenance;
use super::stack::{slot_count, value_of};
use super::{Parsed, Parser};
use crate::library::{self, Trait};
use crate::{Argument, FieldInfo, FieldValue};
use sunda_ir::{JavaType, Op, Place, Slot, Stamp, Value};
use sunda_reason::Construct;

impl Parser<'_> {
    pub(crate) fn load(&mut self, place: Place, address: &[Value]) -> Value {
        let value = self.build(Op::Load(place), address);
        if place.ty() == JavaType::Object {
            self.provenance.insert(value, Provenance::Loaded(address[0], place));
        }
        value
    }

    /// Before a store to the heap of the value at the top of the stack.
    pub(crate) fn prepare_store(&mut self, ty: JavaType) -> Parsed {
        self.require_effects()?;
        if ty == JavaType::Object {
            self.require_cpu(Construct::GpuReferenceStore)?;
            self.escape_top(1)?;
        }
        Ok(())
    }

    fn field(&mut self, index: u16, is_static: bool) -> Parsed<FieldInfo> {
        let Some(field) = self.vm.resolve_field(self.scope().method, index, is_static) else {
            return self.give_up(Construct::FieldNotLoaded);
        };
        if is_static {
            self.require_initialized(field.holder)?;
        }
        Ok(field)
    }

    /// Among the contents of a virtual object.
    pub(crate) fn position_of(&mut self, object: u32, field: FieldInfo) -> usize {
        let fields = self.vm.virtual_fields(self.object(object).class).unwrap_or_default();
        fields
            .iter()
            .position(|other| other.id == field.id)
            .expect("verified bytecode names a field that the object has")
    }

    pub(super) fn get_field(&mut self, index: u16, is_static: bool) -> Parsed {
        let field = self.field(index, is_static)?;
        if is_static {
            let value = self.get_static(field)?;
            self.push_value(value);
            return Ok(());
        }
        self.with_non_null(0, &|this| {
            let result = this.field_of(this.peek(0), field)?;
            this.replace_top(1, result);
            Ok(())
        })
    }

    /// For a resolved slot.
    pub(super) fn field_of(&mut self, holder: Slot, field: FieldInfo) -> Parsed<Slot> {
        let Slot::Object(object) = holder else { return self.get_in_heap(value_of(holder), field).map(Slot::Value) };
        let position = self.position_of(object, field);
        Ok(self.contents(object)[position])
    }

    fn get_in_heap(&mut self, object: Value, field: FieldInfo) -> Parsed<Value> {
        let object = self.non_null(object)?;
        if field.is_volatile {
            return library::read_volatile(self, object, field);
        }
        // Reflection can change other final fields.
        let is_trusted = field.is_final && self.class_has(field.holder, Trait::Stream);
        let now = match self.provenance.get(&self.func.unrefined(object)) {
            Some(&Provenance::Constant(sample)) if is_trusted => self.vm.sample_field(sample, field),
            _ => None,
        };
        match now {
            Some(now) => Ok(self.load_final(field, object, now)),
            None => {
                let value = self.load(field.place(), &[object]);
                self.guessed(value, Loaded::Field(object, field))
            }
        }
    }

    fn load_final(&mut self, field: FieldInfo, holder: Value, now: FieldValue) -> Value {
        let sample = match now {
            FieldValue::Bits(bits) => return self.func.constant(field.ty.kind(), bits),
            FieldValue::Object(sample) => sample,
        };
        let value = self.build(Op::Load(field.place()), &[holder]);
        self.provenance.insert(value, Provenance::Constant(sample));
        self.func[value].stamp = Stamp::exactly(self.vm.sample_class(sample));
        value
    }

    pub(crate) fn get_static(&mut self, field: FieldInfo) -> Parsed<Value> {
        let now = self.vm.static_value(field);
        if field.is_final
            && let FieldValue::Bits(bits) = now
        {
            return Ok(self.func.constant(field.ty.kind(), bits));
        }
        let mirror = self.argument(Argument::Mirror(field.holder), Stamp::NON_NULL);
        if field.is_volatile {
            return self.read_flag(mirror, field);
        } else if field.is_final {
            return Ok(self.load_final(field, mirror, now));
        }
        let value = self.build(Op::Load(field.place()), &[mirror]);
        if let FieldValue::Object(sample) = now {
            self.provenance.insert(value, Provenance::Samples(vec![Some(sample)]));
        }
        self.guessed(value, Loaded::Static(field))
    }

    pub(super) fn put_field(&mut self, index: u16, is_static: bool) -> Parsed {
        let field = self.field(index, is_static)?;
        let slots = slot_count(field.ty.kind());
        let put = |this: &mut Self| {
            let holder = match (!is_static).then(|| this.peek(slots)) {
                Some(Slot::Object(object)) => {
                    let position = this.position_of(object, field);
                    let value = this.narrowed(field.ty, this.peek(slots - 1));
                    this.set_content(object, position, value)?;
                    this.pop_slots(slots + 1);
                    return Ok(());
                }
                _ if field.is_volatile => return this.give_up_to_wait(Construct::VolatileField),
                Some(object) => this.non_null(value_of(object))?,
                None => this.argument(Argument::Mirror(field.holder), Stamp::NON_NULL),
            };
            this.prepare_store(field.ty)?;
            let value = value_of(this.narrowed(field.ty, this.peek(slots - 1)));
            this.build(Op::Store(field.place()), &[holder, value]);
            this.pop_slots(slots + usize::from(!is_static));
            Ok(())
        };
        if is_static { put(self) } else { self.with_non_null(slots, &put) }
    }
}
