//! The answers to the front end's questions.

use crate::classes::{HEADER_SIZE, OBJECT, access, is_static};
use crate::lambdas::descriptor;
use crate::{ClassFiles, Progress};
use std::sync::Arc;
use sunda_bytecode::{Constant, Declaration, Invoke, Signature};
use sunda_front::Profile;
use sunda_front::{ClassInfo, FieldInfo, FieldValue, Lambda, MathSupport, MethodInfo, Sample, Seen, Vm, library};
use sunda_ir::{ClassId, JavaType, MathFn, MethodId, Place};

/// That of a method which takes whatever its caller gives, up to its result.
const POLYMORPHIC: &str = "([Ljava/lang/Object;)";

impl ClassFiles {
    fn holder(&self, method: MethodId) -> ClassId {
        self.methods[method.0 as usize].info.holder
    }

    fn must_load(&mut self, name: &str) -> ClassId {
        self.load(name).unwrap_or_else(|| panic!("there is no class {name}"))
    }

    fn try_component(&mut self, array: ClassId) -> Option<ClassId> {
        let name = self.class_at(array).component()?.to_owned();
        self.load(&name)
    }

    fn has_finalizer(&self, class: ClassId) -> bool {
        let class = self.class_at(class);
        &*class.name != OBJECT && class.methods.iter().any(|method| &*method.name == "finalize")
    }
}

impl Vm for ClassFiles {
    fn class(&mut self, class: ClassId) -> ClassInfo {
        let class = self.class_at(class);
        let element = class.element();
        ClassInfo {
            name: class.name.clone(),
            is_leaf: class.flags & access::FINAL != 0 || (element.is_some() && !class.name.ends_with(';')),
            is_initialized: !self.progress.contains_key(&*class.name),
            // A program's classes are in the unnamed package.
            is_jdk: class.name.contains('/'),
            is_hidden: class.is_lambda,
            element,
        }
    }

    fn method(&mut self, method: MethodId) -> MethodInfo {
        self.methods[method.0 as usize].info.clone()
    }

    fn resolve_class(&mut self, from: MethodId, index: u16) -> Option<ClassId> {
        let pool = self.method(from).pool;
        let name = pool.class_name(index).ok()?;
        if self.progress.get(name) == Some(&Progress::NotLoaded) {
            return None;
        }
        self.load(name)
    }

    fn resolve_field(&mut self, from: MethodId, index: u16, wants_static: bool) -> Option<FieldInfo> {
        let MethodInfo { holder, pool, .. } = self.method(from);
        if self.class_at(holder).is_lambda {
            return Some(self.field_at(holder, index.into()));
        }
        let named = pool.member(index).ok()?;
        let class = self.resolve_class(from, named.class)?;
        self.field_named(class, named.name).filter(|field| is_static(self.declared_field(field.id)) == wants_static)
    }

    fn resolve_method(&mut self, from: MethodId, index: u16, invoke: Invoke) -> Option<MethodId> {
        let pool = self.method(from).pool;
        let named = pool.member(index).ok()?;
        let class = self.resolve_class(from, named.class)?;
        self.find_method(class, named.name, |method| {
            let is_polymorphic = method.flags & access::NATIVE != 0 && method.descriptor.starts_with(POLYMORPHIC);
            (is_polymorphic || &*method.descriptor == named.descriptor)
                && is_static(method) == (invoke == Invoke::Static)
        })
    }

    fn select(&mut self, class: ClassId, method: MethodId) -> Option<MethodId> {
        let Declaration { flags, name, descriptor, .. } = self.declared_method(method).clone();
        if !self.is_subtype(class, self.holder(method)) {
            return None;
        }
        if flags & access::PRIVATE != 0 {
            return Some(method);
        }
        let cannot_override = access::STATIC | access::PRIVATE | access::ABSTRACT;
        self.find_method(class, &name, |other| other.descriptor == descriptor && other.flags & cannot_override == 0)
    }

    fn is_subtype(&mut self, class: ClassId, of: ClassId) -> bool {
        match (self.try_component(class), self.try_component(of)) {
            (Some(component), Some(other)) => self.is_subtype(component, other),
            _ => self.supertypes(class).contains(&of),
        }
    }

    fn virtual_fields(&mut self, class: ClassId) -> Option<Vec<FieldInfo>> {
        let mut fields = Vec::new();
        for holder in self.lineage(class).into_iter().rev() {
            if library::is_always_allocated(&self.class_at(holder).name) || self.has_finalizer(holder) {
                return None;
            }
            for position in 0..self.class_at(holder).fields.len() {
                if !is_static(&self.class_at(holder).fields[position]) {
                    fields.push(self.field_at(holder, position));
                }
            }
        }
        Some(fields)
    }

    fn find_field(&mut self, class: ClassId, name: &str, ty: JavaType) -> Option<FieldInfo> {
        self.field_named(class, name).filter(|field| field.ty == ty)
    }

    fn find_method(&mut self, class: ClassId, name: &str, descriptor: &str) -> Option<MethodId> {
        ClassFiles::find_method(self, class, name, |method| &*method.descriptor == descriptor)
    }

    fn jdk_class(&mut self, name: &str) -> ClassId {
        self.must_load(name)
    }

    fn primitive_array(&mut self, ty: JavaType) -> ClassId {
        self.must_load(&format!("[{}", descriptor(ty)))
    }

    fn array_of(&mut self, class: ClassId) -> ClassId {
        let name = &self.class_at(class).name;
        self.must_load(&if name.starts_with('[') { format!("[{name}") } else { format!("[L{name};") })
    }

    fn component(&mut self, array: ClassId) -> ClassId {
        self.try_component(array).expect("it is an array of references")
    }

    fn array_base(&mut self, _: JavaType) -> u32 {
        HEADER_SIZE
    }

    fn bootstrap(&mut self, from: MethodId, index: u16) -> Vec<u16> {
        let class = self.class_at(self.holder(from));
        match *class.pool.get(index) {
            Constant::InvokeDynamic { bootstrap, .. } => class.bootstraps[usize::from(bootstrap)].clone(),
            _ => Vec::new(),
        }
    }

    fn lambda(&mut self, method: MethodId, bci: u32, signature: &Signature) -> Option<Lambda> {
        let class = self.lambda_class(method, bci, &signature.params)?;
        if !signature.params.is_empty() {
            return Some(Lambda::Captures(class));
        }
        let known = self.constant_lambdas.iter().position(|&lambda| self.object(lambda).class == class);
        let index = known.unwrap_or_else(|| {
            let lambda = self.new_object(class);
            self.constant_lambdas.push(lambda);
            self.constant_lambdas.len() - 1
        });
        Some(Lambda::Constant(index as u32, self.constant_lambdas[index]))
    }

    /// The string has no characters.
    fn string(&mut self, _: MethodId, _: u16) -> Sample {
        let class = self.must_load("java/lang/String");
        self.new_object(class)
    }

    fn static_value(&mut self, field: FieldInfo) -> FieldValue {
        let declared = self.declared_field(field.id);
        match (self.statics.get(&field.id), declared.constant) {
            (Some(&value), _) => value,
            (None, Some(bits)) => FieldValue::Bits(bits),
            _ if &*declared.name == "$assertionsDisabled" => FieldValue::Bits(1),
            _ if !field.is_final => FieldValue::Bits(0),
            _ => panic!("the test must describe {}.{}", self.class_at(field.holder).name, declared.name),
        }
    }

    /// As in a JDK whose `StrictMath` is written in Java.
    fn math(&mut self, function: MathFn) -> MathSupport {
        match function.method() {
            Some(("java/lang/StrictMath", _)) => MathSupport::Bytecode,
            _ => MathSupport::Routine,
        }
    }

    fn has_hardware_halves(&mut self) -> bool {
        true
    }

    fn survives_bad_pages(&mut self) -> bool {
        true
    }

    fn hash_shift(&mut self) -> Option<u32> {
        Some(8)
    }

    fn sample_class(&mut self, sample: Sample) -> ClassId {
        self.object(sample).class
    }

    fn sample_field(&mut self, sample: Sample, field: FieldInfo) -> Option<FieldValue> {
        if !self.is_subtype(self.object(sample).class, field.holder) {
            return None;
        }
        Some(self.object(sample).fields.get(&field.id).copied().unwrap_or(FieldValue::Bits(0)))
    }

    fn sample_length(&mut self, sample: Sample) -> Option<u32> {
        let object = self.object(sample);
        self.class_at(object.class).element().map(|_| object.elements.len() as u32)
    }

    fn sample_load(&mut self, sample: Sample, place: Place) -> Vec<Option<Sample>> {
        let object = self.object(sample);
        let values = match place {
            Place::Field { id, .. } => Vec::from_iter(self.sample_field(sample, self.fields[id as usize].info)),
            Place::Element(_) if self.class_at(object.class).component().is_some() => object.elements.clone(),
            _ => Vec::new(),
        };
        let reference = |value| match value {
            FieldValue::Object(sample) => Some(sample),
            FieldValue::Bits(_) => None,
        };
        values.into_iter().map(reference).collect()
    }

    fn seen(&mut self, method: MethodId, bci: u32) -> Seen {
        self.seen.get(&(method, bci)).cloned().unwrap_or_default()
    }

    fn profile(&mut self, method: MethodId) -> Option<Arc<Profile>> {
        self.profiles.get(&method).cloned()
    }

    fn profiled_classes(&mut self, _: MethodId, _: u32) -> Vec<ClassId> {
        Vec::new()
    }

    fn max_hoists(&mut self, _: MethodId, _: u32) -> u8 {
        u8::MAX
    }
}
