//! Loads classes, lays out their fields, and finds their members.

use crate::ClassFiles;
use crate::jdk::read_class;
use std::sync::Arc;
use sunda_bytecode::{Code, ConstantPool, Declaration, field_type};
use sunda_front::{FieldInfo, MethodInfo, library};
use sunda_ir::{ClassId, JavaType, MethodId};
use sunda_reason::Construct;

pub(crate) mod access {
    pub const PRIVATE: u16 = 0x2;
    pub const STATIC: u16 = 0x8;
    pub const FINAL: u16 = 0x10;
    pub const SYNCHRONIZED: u16 = 0x20;
    pub const VOLATILE: u16 = 0x40;
    pub const NATIVE: u16 = 0x100;
    pub const ABSTRACT: u16 = 0x400;
}

pub(crate) const OBJECT: &str = "java/lang/Object";
/// The bytes in front of an object's first field, or an array's first element.
pub(crate) const HEADER_SIZE: u32 = 16;
/// Each field takes so many bytes, whatever its type.
pub(crate) const FIELD_SIZE: u32 = 8;

/// How far a program has got with a class that is not initialized.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    NotLoaded,
    Loaded,
}

#[derive(Default)]
pub(crate) struct Class {
    pub name: Arc<str>,
    pub flags: u16,
    pub is_lambda: bool,
    pub pool: Arc<ConstantPool>,
    pub parent: Option<ClassId>,
    pub interfaces: Vec<ClassId>,
    pub fields: Vec<Declaration>,
    pub methods: Vec<Declaration>,
    pub bootstraps: Vec<Vec<u16>>,
}

/// A member, by its position among those that its class declares.
pub(crate) struct Field {
    pub info: FieldInfo,
    pub position: usize,
}

pub(crate) struct Method {
    pub info: MethodInfo,
    pub position: usize,
}

impl Class {
    pub fn element(&self) -> Option<JavaType> {
        field_type(self.name.strip_prefix('[')?).ok()
    }

    /// The name of an array's component, unless that is a primitive.
    pub fn component(&self) -> Option<&str> {
        let descriptor = self.name.strip_prefix('[').filter(|descriptor| descriptor.len() > 1)?;
        Some(descriptor.strip_prefix('L').map_or(descriptor, |name| name.trim_end_matches(';')))
    }
}

pub(crate) fn is_static(declaration: &Declaration) -> bool {
    declaration.flags & access::STATIC != 0
}

impl ClassFiles {
    pub(crate) fn class_at(&self, class: ClassId) -> &Class {
        &self.classes[class.0 as usize]
    }

    pub(crate) fn define(&mut self, class: Class) -> ClassId {
        self.classes.push(class);
        ClassId(self.classes.len() as u32 - 1)
    }

    /// The name is in the internal form.
    pub fn load(&mut self, name: &str) -> Option<ClassId> {
        if let Some(known) = self.classes.iter().position(|class| &*class.name == name) {
            return Some(ClassId(known as u32));
        }
        if name.starts_with('[') {
            let parent = self.load(OBJECT);
            return Some(self.define(Class { name: name.into(), parent, ..Class::default() }));
        }
        let file = read_class(&self.class_path, name)?;
        let mut load = |index| self.load(file.pool.class_name(index).ok()?);
        let parent = load(file.parent);
        let interfaces = file.interfaces.iter().filter_map(|&index| load(index)).collect();
        Some(self.define(Class {
            name: name.into(),
            flags: file.flags,
            is_lambda: false,
            pool: file.pool,
            parent,
            interfaces,
            fields: file.fields,
            methods: file.methods,
            bootstraps: file.bootstraps,
        }))
    }

    /// The class and its superclasses, from the class up.
    pub(crate) fn lineage(&self, class: ClassId) -> Vec<ClassId> {
        std::iter::successors(Some(class), |&class| self.class_at(class).parent).collect()
    }

    /// The lineage, and then all interfaces, the nearest first.
    pub(crate) fn supertypes(&self, class: ClassId) -> Vec<ClassId> {
        let mut found = self.lineage(class);
        let mut next = 0;
        while let Some(&class) = found.get(next) {
            for interface in &self.class_at(class).interfaces {
                if !found.contains(interface) {
                    found.push(*interface);
                }
            }
            next += 1;
        }
        found
    }

    pub(crate) fn field_named(&mut self, class: ClassId, name: &str) -> Option<FieldInfo> {
        self.supertypes(class).into_iter().find_map(|holder| {
            let position = self.class_at(holder).fields.iter().position(|field| &*field.name == name)?;
            Some(self.field_at(holder, position))
        })
    }

    pub(crate) fn field_at(&mut self, holder: ClassId, position: usize) -> FieldInfo {
        if let Some(known) = self.fields.iter().find(|field| field.info.holder == holder && field.position == position)
        {
            return known.info;
        }
        let class = self.class_at(holder);
        let declared = &class.fields[position];
        let inherited = self.lineage(holder).into_iter().skip(1).flat_map(|above| &self.class_at(above).fields);
        let earlier =
            inherited.chain(&class.fields[..position]).filter(|other| is_static(other) == is_static(declared));
        let info = FieldInfo {
            holder,
            id: self.fields.len() as u32,
            offset: HEADER_SIZE + FIELD_SIZE * earlier.count() as u32,
            ty: field_type(&declared.descriptor).expect("javac has written it"),
            is_final: declared.flags & access::FINAL != 0 && !library::is_written_natively(&class.name),
            is_volatile: declared.flags & access::VOLATILE != 0,
        };
        self.fields.push(Field { info, position });
        info
    }

    pub(crate) fn declared_field(&self, id: u32) -> &Declaration {
        let field = &self.fields[id as usize];
        &self.class_at(field.info.holder).fields[field.position]
    }

    pub(crate) fn declared_method(&self, method: MethodId) -> &Declaration {
        let method = &self.methods[method.0 as usize];
        &self.class_at(method.info.holder).methods[method.position]
    }

    /// The nearest method of the class or its supertypes that has the name and is `wanted`.
    pub fn find_method(
        &mut self,
        class: ClassId,
        name: &str,
        wanted: impl Fn(&Declaration) -> bool,
    ) -> Option<MethodId> {
        self.supertypes(class).into_iter().find_map(|holder| {
            let methods = &self.class_at(holder).methods;
            let position = methods.iter().position(|method| &*method.name == name && wanted(method))?;
            Some(self.method_at(holder, position))
        })
    }

    fn method_at(&mut self, holder: ClassId, position: usize) -> MethodId {
        let is_it = |method: &Method| method.info.holder == holder && method.position == position;
        if let Some(known) = self.methods.iter().position(is_it) {
            return MethodId(known as u32);
        }
        let class = self.class_at(holder);
        let declared = &class.methods[position];
        let info = MethodInfo {
            holder,
            name: declared.name.clone(),
            descriptor: declared.descriptor.clone(),
            is_final: declared.flags & (access::FINAL | access::PRIVATE) != 0 || class.flags & access::FINAL != 0,
            pool: class.pool.clone(),
            code: code_of(class, declared),
        };
        self.methods.push(Method { info, position });
        MethodId(self.methods.len() as u32 - 1)
    }

    /// Such as `Loops$Sum.apply`.
    pub fn method_name(&self, method: MethodId) -> String {
        full_name(self.class_at(self.methods[method.0 as usize].info.holder), self.declared_method(method))
    }

    pub fn line(&self, method: MethodId, bci: u32) -> Option<u16> {
        self.declared_method(method).body.as_ref()?.line(bci)
    }
}

fn full_name(class: &Class, method: &Declaration) -> String {
    format!("{}.{}", class.name.replace('/', "."), method.name)
}

fn code_of(class: &Class, declared: &Declaration) -> Result<Arc<Code>, Construct> {
    if let Some(why) = library::why_closed(&class.name, &declared.name) {
        return Err(why);
    }
    let method = full_name(class, declared);
    match &declared.body {
        None if declared.flags & access::NATIVE != 0 => Err(Construct::NativeMethod { method }),
        None => Err(Construct::AbstractMethod { method }),
        Some(_)
            if declared.flags & access::SYNCHRONIZED != 0 && !library::may_drop_lock(&class.name, &declared.name) =>
        {
            Err(Construct::SynchronizedMethod { method })
        }
        Some(body) => match Code::decode(&body.bytecode, body.max_locals, body.handlers.clone()) {
            Ok(code) => Ok(Arc::new(code)),
            Err(error) => Err(Construct::UnsupportedBytecode { method, error: error.to_string() }),
        },
    }
}
