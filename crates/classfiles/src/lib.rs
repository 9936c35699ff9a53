//! A [`sunda_front::Vm`] over class files, with which the front end is tested without a JVM.
//!
//! It runs no Java. A test [describes](ClassFiles::describe) the objects and the static fields that a program would
//! have made, and can [run](ClassFiles::run) a translation on them in the IR's interpreter. It checks no access rights,
//! and does not know which methods depend on their callers. Since only tests use it, a mistake in a test is a panic.
#![forbid(unsafe_code)]

mod classes;
mod describe;
mod jdk;
mod lambdas;
mod run;
mod vm;

pub use classes::Progress;
pub use jdk::Jdk;

use classes::{Class, Field, Method};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use sunda_front::{FieldValue, Profile, Sample, Seen};
use sunda_ir::{ClassId, MethodId};

/// The classes, fields, methods and objects of one translation. Each is numbered when it is first asked for.
pub struct ClassFiles {
    /// Folders of class files. The first that has a class counts.
    class_path: Vec<PathBuf>,
    classes: Vec<Class>,
    fields: Vec<Field>,
    methods: Vec<Method>,
    /// By [`Sample`].
    objects: Vec<Object>,
    /// By [`sunda_front::FieldInfo::id`].
    statics: HashMap<u32, FieldValue>,
    /// The lambdas that capture nothing.
    constant_lambdas: Vec<Sample>,
    /// By the name of a class. Any other is initialized.
    pub progress: HashMap<String, Progress>,
    /// What earlier kernels have met at each bytecode.
    pub seen: HashMap<(MethodId, u32), Seen>,
    /// What the VM has counted.
    pub profiles: HashMap<MethodId, Arc<Profile>>,
}

struct Object {
    class: ClassId,
    /// By [`sunda_front::FieldInfo::id`]. Any other field is zero.
    fields: HashMap<u32, FieldValue>,
    elements: Vec<FieldValue>,
}

impl ClassFiles {
    /// The folder holds the program's classes.
    pub fn new(jdk: &Jdk, program: PathBuf) -> ClassFiles {
        ClassFiles {
            class_path: [program].into_iter().chain(jdk.modules()).collect(),
            classes: Vec::new(),
            fields: Vec::new(),
            methods: Vec::new(),
            objects: Vec::new(),
            statics: HashMap::new(),
            constant_lambdas: Vec::new(),
            progress: HashMap::new(),
            seen: HashMap::new(),
            profiles: HashMap::new(),
        }
    }

    fn new_object(&mut self, class: ClassId) -> Sample {
        self.objects.push(Object { class, fields: HashMap::new(), elements: Vec::new() });
        Sample(self.objects.len() as u32 - 1)
    }

    fn object(&self, sample: Sample) -> &Object {
        &self.objects[sample.0 as usize]
    }
}
