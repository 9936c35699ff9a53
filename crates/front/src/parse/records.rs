//! The `equals` and `hashCode` that the compiler gives a record, which are one `invokedynamic` each.
//!
//! They call methods of the components, from frames that the JVM could not go on from. So all guards meanwhile take
//! the state in front of the `invokedynamic`, which is *pinned*. The JVM then runs all of it again, and so nothing in it
//! may have an effect, or store to an array, or join a recursion.
//!
//! Java stops at the first component that differs, in an order that depends on the JDK. A kernel compares them all, so
//! it runs no loop of the program's meanwhile, which might never end.

use super::stack::value_of;
use super::{Parsed, Parser};
use crate::FieldInfo;
use crate::library::{self, Call};
use sunda_bytecode::Constant;
use sunda_ir::{BinaryOp, ClassId, JavaType, Kind, Op, Slot, Stamp, Value};
use sunda_reason::Construct;

/// The bootstrap's method, the record's class and the names of its components come before their getters.
const FIRST_GETTER: usize = 3;

impl Parser<'_> {
    /// `constants` are those of the bootstrap. The operands are the record, and for `equals` another object.
    pub(super) fn record_method(&mut self, name: &str, constants: &[u16]) -> Parsed {
        let method = self.scope().method;
        let pool = self.method().pool;
        let field = |&getter: &u16| match *pool.get(getter) {
            Constant::MethodHandle { member, .. } => self.vm.resolve_field(method, member, false),
            _ => None,
        };
        let fields: Option<Vec<FieldInfo>> = constants.iter().skip(FIRST_GETTER).map(field).collect();
        let (Some(fields), "hashCode" | "equals") = (fields, name) else {
            return self.give_up(Construct::RecordMethod);
        };
        let class = self.method().holder;
        let outer = self.pinned;
        self.pinned = Some(self.snapshot());
        let parsed = if name == "hashCode" {
            self.with_non_null(0, &|this| this.hash_components(&fields))
        } else {
            self.with_non_null(1, &|this| this.with_resolved(0, &|this| this.compare_records(class, &fields)))
        };
        self.pinned = outer;
        parsed
    }

    /// Before what could not be done again from a pinned state.
    pub(crate) fn require_own_frames(&mut self) -> Parsed {
        if self.pinned.is_some() { self.give_up(Construct::RecordMethod) } else { Ok(()) }
    }

    fn hash_components(&mut self, fields: &[FieldInfo]) -> Parsed {
        let mut hash = self.int(0);
        for &field in fields {
            self.push_component(0, field)?;
            let term = match library::hash_of(field.ty) {
                Some(method) => self.call_jdk(method)?,
                None => self.pop_value(Kind::I32),
            };
            let scaled = self.binary_with(BinaryOp::Mul, hash, 31);
            hash = self.binary(BinaryOp::Add, scaled, term);
        }
        self.replace_top(1, Slot::Value(hash));
        Ok(())
    }

    fn compare_records(&mut self, class: ClassId, fields: &[FieldInfo]) -> Parsed {
        let is_same = self.same(self.peek(1), self.peek(0));
        let is_record = self.is_instance(self.peek(0), class, false)?;
        let is_other = self.not(is_same);
        let needs_components = self.all(&[is_record, is_other]);
        let answer = |this: &mut Self, condition| {
            let result = this.build(Op::Convert(Kind::I32), &[condition]);
            this.replace_top(2, Slot::Value(result));
            Ok(())
        };
        let by_components = |this: &mut Self, anchor| {
            if let Slot::Value(other) = this.peek(0) {
                let other = this.refine(other, anchor, Stamp::exactly(class));
                this.replace_top(1, Slot::Value(other));
            }
            let are_equal = fields.iter().map(|&field| this.compare_component(field)).collect::<Parsed<Vec<_>>>()?;
            let are_equal = this.all(&are_equal);
            answer(this, are_equal)
        };
        self.if_else(needs_components, &by_components, &|this, _| answer(this, is_same))
    }

    fn compare_component(&mut self, field: FieldInfo) -> Parsed<Value> {
        self.push_component(1, field)?;
        self.push_component(super::slot_count(field.ty.kind()), field)?;
        let Some(method) = library::comparison_of(field.ty) else {
            let [x, y] = [(); 2].map(|()| self.pop_value(field.ty.kind()));
            return Ok(self.same(Slot::Value(x), Slot::Value(y)));
        };
        let result = self.call_jdk(method)?;
        Ok(if field.ty == JavaType::Object { self.is_not_zero(result) } else { self.is_zero(result) })
    }

    /// Of the record under `above` slots.
    fn push_component(&mut self, above: usize, field: FieldInfo) -> Parsed {
        let component = self.field_of(self.peek(above), field)?;
        self.push(component);
        Ok(())
    }

    /// A static method whose arguments are on the stack, and which gives an int or a boolean.
    fn call_jdk(&mut self, [class, name, descriptor]: [&str; 3]) -> Parsed<Value> {
        let class = self.vm.jdk_class(class);
        let Some(method) = self.vm.find_method(class, name, descriptor) else {
            return self.give_up(Construct::UnexpectedJdk);
        };
        let slots = sunda_bytecode::Signature::parse(descriptor).expect("the library spells it right").slots();
        self.call(Call { method, slots, receiver: None })?;
        Ok(value_of(self.pop(Kind::I32)))
    }
}
