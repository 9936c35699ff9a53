//! Allocation in a thread's own buffer, as on the JIT's fast path.

use super::objects::{ObjectLayout, write};
use super::structs::{Checked, Structs, peek};
use super::{Thread, probe};
use crate::jni::{Java, Object};
use crate::known::new_array_of;
use sunda_ir::JavaType;

/// The header of an object that is unlocked and has no hash.
const UNLOCKED: u64 = 1;
/// Zeroing more would hold up a safepoint.
const MAX_BYTES: u64 = 64 << 10;
/// To zero so few, a call of `memset` would take longer than the stores.
const SMALL_BYTES: u64 = 64;
/// No object of the probe has more.
const SAMPLE_WORDS: usize = 8;

/// Where a thread's buffer is, and how a class gives its instances' size.
#[derive(Clone, Copy)]
pub(crate) struct Buffers {
    top: u64,
    end: u64,
    layout_helper: u64,
    alignment: u64,
}

impl Buffers {
    pub(super) fn find(thread: Thread, structs: &Structs, objects: &ObjectLayout) -> Checked<Buffers> {
        let buffer = structs.field("Thread", "_tlab")?;
        let buffers = Buffers {
            top: buffer + structs.field("ThreadLocalAllocBuffer", "_top")?,
            end: buffer + structs.field("ThreadLocalAllocBuffer", "_end")?,
            layout_helper: structs.field("Klass", "_layout_helper")?,
            alignment: structs.number("ObjectAlignmentInBytes").ok_or("the JVM hides its alignment")?.into(),
        };
        let env = thread.env;
        probe(env, "new objects", || {
            let class = env.find_class("java/util/ArrayList")?;
            let agrees = buffers.foresees(thread, objects, -1, || env.allocate(class))?
                && buffers.foresees(thread, objects, 9, || env.new_array(JavaType::Byte, 9))?
                && buffers.foresees(thread, objects, 3, || env.new_array(JavaType::Long, 3))?
                && buffers.foresees(thread, objects, 1, || new_array_of(env, class, 1))?;
            Ok(agrees.then_some(buffers))
        })
    }

    /// Whether the JVM makes an object in the place, of the size and with the bytes that Sunda would.
    fn foresees(
        &self,
        thread: Thread,
        objects: &ObjectLayout,
        length: i32,
        make: impl FnOnce() -> Java<Object>,
    ) -> Java<bool> {
        // SAFETY: the VM's tables give this field.
        let top = || unsafe { peek::<u64>(thread.address + self.top) };
        let before = thread.entered(top);
        let made = make()?;
        // SAFETY: the handle is a local one, the class is initialized, and no more is read than the object has.
        Ok(thread.entered(|| unsafe {
            let object = peek::<u64>(made.word());
            let class_word = objects.class_word_in(object);
            let Some(bytes) = self.size(objects, class_word, length) else { return false };
            if object != before || top() != object + bytes {
                return false;
            }
            let mut ours = [0u64; SAMPLE_WORDS];
            write_header(objects, ours.as_mut_ptr() as u64, class_word, length);
            (0..bytes / 8).zip(ours).all(|(word, ours)| peek::<u64>(object + 8 * word) == ours)
        }))
    }

    /// The bytes of an instance, unless only the VM may make one. The length is -1 unless it is an array.
    ///
    /// # Safety
    /// The class must be alive.
    pub unsafe fn size(&self, objects: &ObjectLayout, class_word: u64, length: i32) -> Option<u64> {
        // SAFETY: the VM's tables give this field.
        let helper = unsafe { peek::<i32>(objects.klass(class_word) + self.layout_helper) };
        // For an array it has the bytes of the header and the logarithm of an element's. Otherwise it has the bytes,
        // and a bit that asks for the slow path.
        let bytes = match helper {
            ..0 => u64::from((helper >> 16) as u8) + ((length as u64) << (helper as u8)),
            _ if helper & 1 == 0 => helper as u64,
            _ => return None,
        };
        Some(bytes.next_multiple_of(self.alignment))
    }

    /// # Safety
    /// The thread must have entered, and the class must be initialized.
    #[inline]
    pub unsafe fn allocate(&self, thread: Thread, objects: &ObjectLayout, class_word: u64, length: i32) -> Option<u64> {
        // SAFETY: the VM's tables give these fields, and what lies between the top and the end is the thread's own.
        unsafe {
            let bytes = self.size(objects, class_word, length)?;
            let object = peek::<u64>(thread.address + self.top);
            if bytes > MAX_BYTES || object + bytes > peek(thread.address + self.end) {
                return None;
            }
            *((thread.address + self.top) as *mut u64) = object + bytes;
            if bytes <= SMALL_BYTES {
                (0..bytes / 8).for_each(|word| (object as *mut u64).add(word as usize).write_volatile(0));
            } else {
                (object as *mut u64).write_bytes(0, bytes as usize / 8);
            }
            write_header(objects, object, class_word, length);
            Some(object)
        }
    }
}

/// # Safety
/// There must be room for a header at the address.
unsafe fn write_header(objects: &ObjectLayout, object: u64, class_word: u64, length: i32) {
    let word = objects.layout.class_word;
    // SAFETY: the caller vouches for the address.
    unsafe {
        write(object, false, UNLOCKED);
        write(object + u64::from(word.offset), word.narrow, class_word << word.shift);
        if length >= 0 {
            write(object + u64::from(objects.layout.length_offset), true, length as u64);
        }
    }
}
