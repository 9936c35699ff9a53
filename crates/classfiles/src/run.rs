//! Runs a translation in the IR's interpreter, on a heap that holds the described objects.

use crate::ClassFiles;
use crate::classes::{FIELD_SIZE, HEADER_SIZE};
use sunda_front::{Argument, Entry, FieldValue, Source, Translation};
use sunda_ir::interpret::{self, Heap, Mode, Outcome};
use sunda_ir::{ClassId, MathFn};

const HEAP_SIZE: usize = 1 << 20;

/// What a header holds. No class has 0.
fn class_word(class: ClassId) -> u64 {
    u64::from(class.0) + 1
}

fn math(function: MathFn, x: f64, y: f64) -> f64 {
    match function {
        MathFn::Remainder => x % y,
        _ => panic!("only a JVM knows the bits of {function}"),
    }
}

/// A heap with the objects, and their addresses.
struct Image {
    heap: Heap,
    /// By sample.
    objects: Vec<u64>,
    /// By class.
    mirrors: Vec<u64>,
}

impl Image {
    fn bits(&self, value: FieldValue) -> u64 {
        match value {
            FieldValue::Bits(bits) => bits,
            FieldValue::Object(sample) => self.objects[sample.0 as usize],
        }
    }
}

impl ClassFiles {
    /// Runs the first `count` elements. `resumed` has a value for each slot of an element that is resumed.
    pub fn run(&self, entry: &Entry, translation: &Translation, count: usize, resumed: &[FieldValue]) -> Outcome {
        let mut image = self.image();
        let bits = |&argument: &Argument| match (argument, entry) {
            (Argument::Count, _) => count as u64,
            (Argument::First, _) => 0,
            (Argument::Sink, Entry::Elements { sink, .. }) => image.objects[sink.0 as usize],
            (Argument::Array, Entry::Elements { source: Source::Array(_, array), .. }) => {
                image.objects[array.0 as usize]
            }
            (Argument::Lambda(index), _) => image.objects[self.constant_lambdas[index as usize].0 as usize],
            (Argument::Mirror(class), _) => image.mirrors[class.0 as usize],
            (Argument::ClassWord(class), _) => class_word(class),
            (Argument::Resumed(index), _) => image.bits(resumed[index as usize]),
            _ => panic!("only a JVM has {argument:?}"),
        };
        let args: Vec<u64> = translation.arguments.iter().map(bits).collect();
        interpret::run(&translation.func, &mut image.heap, &args, math).unwrap_or_else(|fault| panic!("{fault}"))
    }

    /// It has room for the static fields and the instance fields alike.
    fn size_of(&self, class: ClassId) -> u32 {
        let fields: usize = self.lineage(class).into_iter().map(|class| self.class_at(class).fields.len()).sum();
        HEADER_SIZE + FIELD_SIZE * fields as u32
    }

    fn image(&self) -> Image {
        let mut heap = Heap::new(Mode::Compressed, HEAP_SIZE);
        let mut objects = Vec::new();
        for object in &self.objects {
            let word = class_word(object.class);
            objects.push(match self.class_at(object.class).element() {
                Some(ty) => heap.new_array(word, ty.in_array(), &vec![0; object.elements.len()]),
                None => heap.new_object(word, self.size_of(object.class)),
            });
        }
        let mirrors = (0..self.classes.len() as u32).map(|class| heap.new_object(0, self.size_of(ClassId(class))));
        let mirrors = mirrors.collect();
        let mut image = Image { heap, objects, mirrors };

        let mut stores = Vec::new();
        for (object, &address) in self.objects.iter().zip(&image.objects) {
            for (&id, &value) in &object.fields {
                stores.push((self.fields[id as usize].info.place(), address, 0, value));
            }
            let Some(ty) = self.class_at(object.class).element() else { continue };
            for (index, &value) in (0..).zip(&object.elements) {
                stores.push((sunda_ir::Place::Element(ty.in_array()), address, index, value));
            }
        }
        for (&id, &value) in &self.statics {
            let field = self.fields[id as usize].info;
            stores.push((field.place(), image.mirrors[field.holder.0 as usize], 0, value));
        }
        for (place, address, index, value) in stores {
            let bits = image.bits(value);
            image.heap.store(place, address, index, bits).expect("the object has that place");
        }
        image
    }
}
