//! The VM as one compilation sees it.

use crate::classes::{Body, Class, Field, Loading, Method, Weak, access};
use crate::jni::{Env, Id, Java, JavaValue, Object, Thrown};
use crate::known::{Known, component_type, new_array_of};
use crate::profiling::Snapshots;
use crate::{Interpreter, Jvm, Symbols};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use sunda_bytecode::{Invoke, Signature};
use sunda_front::Profile;
use sunda_front::{ClassInfo, FieldInfo, FieldValue, Lambda, MathSupport, MethodInfo, Sample, Seen, Vm, library};
use sunda_ir::{ClassId, JavaType, MathFn, MethodId, Place};

/// How many elements of an array are looked at, to guess the classes of all.
const SAMPLED_ELEMENTS: i32 = 16;

/// What the failures of earlier kernels have taught about one bytecode.
#[derive(Clone, Default)]
pub struct Lesson {
    pub classes: Vec<Arc<Class>>,
    pub null: bool,
    pub max_hoists: Option<u8>,
    pub is_unusual: bool,
    pub has_run: bool,
}

/// By [`Body::serial`] and bytecode index.
pub type Lessons = FxHashMap<(u64, u32), Lesson>;

/// What a compilation may take from earlier kernels, and from the VM.
#[derive(Clone, Copy)]
pub struct Hints<'a> {
    pub lessons: &'a Lessons,
    /// For any guard.
    pub max_hoists: u8,
    /// Whether paths that have never run may be left out.
    pub trusts_profile: bool,
}

/// It makes local handles, so it belongs in a local frame.
pub struct Compilation<'a> {
    jvm: &'static Jvm,
    env: Env,
    hints: Hints<'a>,
    snapshots: Snapshots,
    symbols: Symbols,
    class_ids: FxHashMap<u64, ClassId>,
    method_ids: FxHashMap<Id, MethodId>,
    samples: Vec<Object>,
    virtual_fields: FxHashMap<ClassId, Option<Vec<FieldInfo>>>,
}

/// [`Vm`] has no way to fail, so an exception in the compiler's own calls, such as a full heap, unwinds it with this.
pub struct Unwound;

fn or_unwind<T>(result: Java<T>) -> T {
    result.unwrap_or_else(|Thrown(_)| std::panic::resume_unwind(Box::new(Unwound)))
}

impl<'a> Compilation<'a> {
    pub fn new(jvm: &'static Jvm, env: Env, hints: Hints<'a>) -> Compilation<'a> {
        let (snapshots, symbols, class_ids, method_ids, samples, virtual_fields) = Default::default();
        Compilation { jvm, env, hints, snapshots, symbols, class_ids, method_ids, samples, virtual_fields }
    }

    pub fn env(&self) -> Env {
        self.env
    }

    pub fn finish(self) -> Symbols {
        self.symbols
    }

    pub fn sample(&mut self, object: Object) -> Sample {
        self.samples.push(self.env.local(object));
        Sample(self.samples.len() as u32 - 1)
    }

    pub fn class_id(&mut self, class: &Arc<Class>) -> ClassId {
        *self.class_ids.entry(class.klass).or_insert_with(|| {
            self.env.local(class.mirror);
            self.symbols.classes.push(class.clone());
            ClassId(self.symbols.classes.len() as u32 - 1)
        })
    }

    pub fn method_id(&mut self, method: &Method) -> MethodId {
        match self.method_ids.get(&method.id) {
            Some(id) => *id,
            None => self.body_id(&or_unwind(self.jvm.body(self.env, method))),
        }
    }

    /// For a method that is running, in the version that it started with.
    pub fn body_id(&mut self, body: &Arc<Body>) -> MethodId {
        self.class_id(&body.method.class);
        let bodies = &mut self.symbols.bodies;
        let known = bodies.iter().position(|known| known.serial == body.serial);
        bodies.extend(known.is_none().then(|| body.clone()));
        let id = MethodId(known.unwrap_or(bodies.len() - 1) as u32);
        // A call from inside an excerpt is to all of its method.
        if body.whole.is_none() {
            self.method_ids.insert(body.method.id, id);
        }
        id
    }

    fn class_at(&self, class: ClassId) -> Arc<Class> {
        self.symbols.classes[class.0 as usize].clone()
    }

    fn body_at(&self, method: MethodId) -> Arc<Body> {
        self.symbols.bodies[method.0 as usize].clone()
    }

    fn lesson(&self, method: MethodId, bci: u32) -> Option<&'a Lesson> {
        self.hints.lessons.get(&(self.body_at(method).serial, bci))
    }

    fn field_info(&mut self, field: &Field) -> FieldInfo {
        let known = self
            .symbols
            .fields
            .iter()
            .position(|known| known.id == field.id && Arc::ptr_eq(&known.class, &field.class));
        self.symbols.fields.extend(known.is_none().then(|| field.clone()));
        FieldInfo {
            holder: self.class_id(&field.class),
            id: known.unwrap_or(self.symbols.fields.len() - 1) as u32,
            offset: self.jvm.facts.fields.offset(field.id, field.is_static()),
            ty: field.ty(),
            is_final: field.is(access::FINAL) && !library::is_written_natively(&field.class.name),
            is_volatile: field.is(access::VOLATILE),
        }
    }

    fn list_fields(&mut self, class: ClassId) -> Option<Vec<FieldInfo>> {
        let jvm = self.jvm;
        let env = self.env;
        let class = self.class_at(class);
        let is_special = |class: Arc<Class>| library::is_always_allocated(&class.name);
        let has_finalizer = jvm
            .find_method(env, &class, "finalize", "()V")
            .is_none_or(|method| &*method.class.name != "java/lang/Object");
        if class.is(access::ABSTRACT) || has_finalizer || jvm.lineage(env, &class).any(is_special) {
            return None;
        }
        Some(jvm.instance_fields(env, &class).iter().map(|field| self.field_info(field)).collect())
    }

    fn value_of(&mut self, value: JavaValue) -> FieldValue {
        match value {
            JavaValue::Object(object) => self.sample_or_null(object).map_or(FieldValue::Bits(0), FieldValue::Object),
            number => FieldValue::Bits(number.bits()),
        }
    }

    fn id_of(&mut self, mirror: Java<Object>) -> ClassId {
        self.class_id(&or_unwind(mirror.and_then(|mirror| self.jvm.class(self.env, mirror))))
    }

    fn sample_or_null(&mut self, object: Object) -> Option<Sample> {
        self.samples.push(object.non_null()?);
        Some(Sample(self.samples.len() as u32 - 1))
    }
}

impl Vm for Compilation<'_> {
    fn class(&mut self, class: ClassId) -> ClassInfo {
        let class = self.class_at(class);
        // An array class is final, yet one of objects has subtypes.
        let is_leaf = if class.is_array() { !class.name.ends_with(';') } else { class.is(access::FINAL) };
        ClassInfo {
            name: class.name.clone(),
            is_leaf,
            is_initialized: class.is_initialized(self.jvm),
            is_jdk: class.is_jdk,
            is_hidden: class.is_hidden(),
            element: class.element(),
        }
    }

    fn method(&mut self, method: MethodId) -> MethodInfo {
        let body = self.body_at(method);
        let method = &body.method;
        MethodInfo {
            holder: self.class_id(&method.class),
            name: method.name.clone(),
            descriptor: method.descriptor.clone(),
            is_final: method.is(access::FINAL | access::PRIVATE) || method.class.is(access::FINAL),
            pool: body.pool.constants.clone(),
            code: body.code.clone(),
        }
    }

    fn resolve_class(&mut self, from: MethodId, index: u16) -> Option<ClassId> {
        let body = self.body_at(from);
        Some(self.class_id(self.jvm.resolve_class(self.env, &body.pool, index, Loading::Forbidden).ok()??))
    }

    fn resolve_field(&mut self, from: MethodId, index: u16, is_static: bool) -> Option<FieldInfo> {
        let body = self.body_at(from);
        let (field, _) = self.jvm.resolve_member(self.env, &body.pool, index, Loading::Forbidden).ok()??;
        (field.is_static() == is_static).then(|| self.field_info(field))
    }

    fn resolve_method(&mut self, from: MethodId, index: u16, invoke: Invoke) -> Option<MethodId> {
        let body = self.body_at(from);
        let method = self.jvm.callee(self.env, &body.pool, index, invoke)?;
        Some(self.method_id(&method))
    }

    fn select(&mut self, class: ClassId, method: MethodId) -> Option<MethodId> {
        if self.class_at(class).is_array() {
            return Some(method);
        }
        let selected = self.jvm.select(self.env, &self.class_at(class), &self.body_at(method).method)?;
        Some(self.method_id(&selected))
    }

    fn is_subtype(&mut self, class: ClassId, of: ClassId) -> bool {
        self.env.is_subtype(self.class_at(class).mirror, self.class_at(of).mirror)
    }

    fn virtual_fields(&mut self, class: ClassId) -> Option<Vec<FieldInfo>> {
        let fields = self.virtual_fields.remove(&class).unwrap_or_else(|| self.list_fields(class));
        self.virtual_fields.entry(class).or_insert(fields).clone()
    }

    fn find_field(&mut self, class: ClassId, name: &str, ty: JavaType) -> Option<FieldInfo> {
        let field = self.jvm.field_named(self.env, &self.class_at(class), name).filter(|field| field.ty() == ty)?;
        Some(self.field_info(&field))
    }

    fn find_method(&mut self, class: ClassId, name: &str, descriptor: &str) -> Option<MethodId> {
        let method = self.jvm.find_method(self.env, &self.class_at(class), name, descriptor)?;
        Some(self.method_id(&method))
    }

    fn jdk_class(&mut self, name: &str) -> ClassId {
        self.id_of(self.env.find_class(name))
    }

    fn primitive_array(&mut self, ty: JavaType) -> ClassId {
        self.id_of(self.env.new_array(ty, 0).map(|array| self.env.class_of(array)))
    }

    fn array_of(&mut self, class: ClassId) -> ClassId {
        self.id_of(new_array_of(self.env, self.class_at(class).mirror, 0).map(|array| self.env.class_of(array)))
    }

    fn component(&mut self, array: ClassId) -> ClassId {
        self.id_of(component_type(self.env, self.class_at(array).mirror))
    }

    fn array_base(&mut self, ty: JavaType) -> u32 {
        self.jvm.layout().access(Place::Element(ty)).offset
    }

    fn bootstrap(&mut self, from: MethodId, index: u16) -> Vec<u16> {
        self.body_at(from).bootstraps.get(&index).cloned().unwrap_or_default()
    }

    fn lambda(&mut self, method: MethodId, bci: u32, signature: &Signature) -> Option<Lambda> {
        let sample = Interpreter::linked_lambda(self.jvm, self.env, self.body_at(method), bci);
        let sample = or_unwind(sample).non_null()?;
        if !signature.params.is_empty() {
            return Some(Lambda::Captures(self.id_of(Ok(sample))));
        }
        let lambdas = &mut self.symbols.lambdas;
        let index = lambdas.iter().position(|known| self.env.same(known.0, sample)).unwrap_or_else(|| {
            lambdas.push(Weak(self.env.weak(sample)));
            lambdas.len() - 1
        });
        Some(Lambda::Constant(index as u32, self.sample(sample)))
    }

    fn string(&mut self, from: MethodId, index: u16) -> Sample {
        self.sample(or_unwind(self.symbols.string(self.jvm, self.env, from, index)))
    }

    fn static_value(&mut self, field: FieldInfo) -> FieldValue {
        let field = &self.symbols.fields[field.id as usize];
        self.value_of(self.env.get(field.class.mirror, &field.jni))
    }

    fn math(&mut self, function: MathFn) -> MathSupport {
        self.jvm.facts.math.support(function)
    }

    fn has_hardware_halves(&mut self) -> bool {
        self.jvm.facts.math.has_hardware_halves
    }

    fn survives_bad_pages(&mut self) -> bool {
        self.jvm.facts.may_catch_bad_pages
    }

    fn hash_shift(&mut self) -> Option<u32> {
        static SHIFT: Known = Known::on_class("java/lang/invoke/SundaHashes", "shift", "()I");
        u32::try_from(or_unwind(SHIFT.bits(self.env, &[])) as i32).ok()
    }

    fn sample_class(&mut self, sample: Sample) -> ClassId {
        self.class_id(&or_unwind(self.jvm.class_of(self.env, self.samples[sample.0 as usize])))
    }

    fn sample_field(&mut self, sample: Sample, field: FieldInfo) -> Option<FieldValue> {
        let object = self.samples[sample.0 as usize];
        let declared = &self.symbols.fields[field.id as usize];
        if declared.is_static() || !declared.class.has_instance(self.env, object) {
            return None;
        }
        Some(self.value_of(self.env.get(object, &declared.jni)))
    }

    fn sample_length(&mut self, sample: Sample) -> Option<u32> {
        let class = self.sample_class(sample);
        self.class_at(class).is_array().then(|| self.env.length(self.samples[sample.0 as usize]) as u32)
    }

    fn sample_load(&mut self, sample: Sample, place: Place) -> Vec<Option<Sample>> {
        let env = self.env;
        let object = self.samples[sample.0 as usize];
        let class = self.sample_class(sample);
        let loaded: Vec<Java<Object>> = match place {
            Place::Field { id, .. } if self.symbols.fields[id as usize].class.has_instance(env, object) => {
                let field = &self.symbols.fields[id as usize];
                let holder = if field.is_static() { field.class.mirror } else { object };
                vec![Ok(field.object_in(env, holder))]
            }
            Place::Element(_) if self.class_at(class).is_array() && self.class_at(class).name.len() > 2 => {
                // The first few, for patterns with a short period, and a few from all over.
                let length = env.length(object);
                let spread = (0..length).rev().step_by((length / SAMPLED_ELEMENTS) as usize | 1);
                let indexes =
                    (0..length.min(SAMPLED_ELEMENTS)).chain(spread.filter(|&index| index >= SAMPLED_ELEMENTS));
                indexes.map(|index| env.object_at(object, index)).collect()
            }
            _ => Vec::new(),
        };
        loaded.into_iter().map(|object| self.sample_or_null(or_unwind(object))).collect()
    }

    fn seen(&mut self, method: MethodId, bci: u32) -> Seen {
        let (env, Some(lesson)) = (self.env, self.lesson(method, bci)) else { return Seen::default() };
        let alive = lesson.classes.iter().filter(|class| env.local(class.mirror) != Object::NULL);
        Seen {
            classes: alive.map(|class| self.class_id(class)).collect(),
            null: lesson.null,
            is_unusual: lesson.is_unusual,
            has_run: lesson.has_run,
        }
    }

    fn profile(&mut self, method: MethodId) -> Option<Arc<Profile>> {
        let body = self.body_at(method);
        if self.hints.trusts_profile { self.snapshots.profile(self.jvm, self.env, &body) } else { None }
    }

    fn profiled_classes(&mut self, method: MethodId, bci: u32) -> Vec<ClassId> {
        if !self.hints.trusts_profile {
            return Vec::new();
        }
        let body = self.body_at(method);
        let mut classes = self.snapshots.classes(self.jvm, self.env, &body, bci);
        // Their order in the profile differs from run to run.
        classes.sort_by(|one, other| one.name.cmp(&other.name));
        classes.iter().map(|class| self.class_id(class)).collect()
    }

    fn max_hoists(&mut self, method: MethodId, bci: u32) -> u8 {
        self.lesson(method, bci).and_then(|lesson| lesson.max_hoists).unwrap_or(u8::MAX).min(self.hints.max_hoists)
    }
}
