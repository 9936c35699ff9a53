//! Objects and static fields from their descriptions.
//!
//! | Value | Example |
//! |---|---|
//! | A number, of the type of its place; a boolean is 0 or 1 | `-3`, `0.5` |
//! | Null | `null` |
//! | An object; the fields that are left out are zero | `Circle{radius: 2.0, next: null}` |
//! | An array | `int[1, 2, 3]`, `Shape[Circle{}, null]` |
//!
//! A class is nested in the test's outer class, or else has its whole name, as in `java.util.ArrayList`.

use crate::ClassFiles;
use sunda_front::{FieldInfo, FieldValue, Sample, Vm};
use sunda_ir::{ClassId, JavaType};

/// The part of a description that has not been read yet.
struct Reader<'a> {
    vm: &'a mut ClassFiles,
    outer: &'a str,
    rest: &'a str,
}

impl ClassFiles {
    /// Makes what the text describes, as a value of that type.
    pub fn describe(&mut self, outer: &str, text: &str, ty: JavaType) -> FieldValue {
        let mut reader = Reader { vm: self, outer, rest: text };
        let value = reader.value(ty);
        assert!(reader.rest.trim().is_empty(), "`{}` follows a value", reader.rest);
        value
    }

    /// The name is as in `Table.SIZE`.
    pub fn describe_static(&mut self, outer: &str, name: &str, text: &str) {
        let (class, name) = name.rsplit_once('.').unwrap_or((outer, name));
        let class = self.described_class(outer, class);
        let field = self.described_field(class, name);
        let value = self.describe(outer, text, field.ty);
        self.statics.insert(field.id, value);
    }

    pub fn described_class(&mut self, outer: &str, name: &str) -> ClassId {
        let class = self.load(&format!("{outer}${name}")).or_else(|| self.load(&name.replace('.', "/")));
        class.unwrap_or_else(|| panic!("there is no class {name}"))
    }

    fn described_field(&mut self, class: ClassId, name: &str) -> FieldInfo {
        self.field_named(class, name).unwrap_or_else(|| panic!("{} has no field {name}", self.class_at(class).name))
    }
}

impl<'a> Reader<'a> {
    fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let (word, rest) = text.split_at(text.find(['{', '}', '[', ']', ',', ':']).unwrap_or(text.len()));
        self.rest = rest;
        word.trim_end()
    }

    /// Whether the mark comes next. If so, it is read.
    fn eat(&mut self, mark: char) -> bool {
        let Some(rest) = self.rest.trim_start().strip_prefix(mark) else { return false };
        self.rest = rest;
        true
    }

    fn value(&mut self, ty: JavaType) -> FieldValue {
        let word = self.word();
        let bits = match ty {
            JavaType::Object if word == "null" => Some(0),
            JavaType::Object if self.eat('{') => return FieldValue::Object(self.object(word)),
            JavaType::Object if self.eat('[') => return FieldValue::Object(self.array(word)),
            JavaType::Object => None,
            JavaType::Float => word.parse().ok().map(|number: f32| number.to_bits().into()),
            JavaType::Double => word.parse().ok().map(f64::to_bits),
            _ => word.parse().ok().map(|number: i64| number as u64),
        };
        FieldValue::Bits(bits.unwrap_or_else(|| panic!("`{word}` is no {ty}")))
    }

    fn object(&mut self, class: &str) -> Sample {
        let class = self.vm.described_class(self.outer, class);
        let object = self.vm.new_object(class);
        while !self.eat('}') {
            let name = self.word();
            assert!(self.eat(':'), "a colon must follow `{name}`");
            let field = self.vm.described_field(class, name);
            let value = self.value(field.ty);
            self.vm.objects[object.0 as usize].fields.insert(field.id, value);
            self.eat(',');
        }
        object
    }

    fn array(&mut self, component: &str) -> Sample {
        let ty = component.parse().unwrap_or(JavaType::Object);
        let class = if ty == JavaType::Object {
            let component = self.vm.described_class(self.outer, component);
            self.vm.array_of(component)
        } else {
            self.vm.primitive_array(ty)
        };
        let array = self.vm.new_object(class);
        while !self.eat(']') {
            let value = self.value(ty);
            self.vm.objects[array.0 as usize].elements.push(value);
            self.eat(',');
        }
        array
    }
}
