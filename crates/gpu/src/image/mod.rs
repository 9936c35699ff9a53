//! A copy of what a kernel can reach, laid out as [`sunda_kernel::image_layout`] says. Each object is there once, so
//! aliases stay aliases. Objects that may be stored to come first, since only they come back.

mod copy;
mod walk;

pub(crate) use copy::{Outbox, PIECE_BYTES};

use sunda_device::Call;
use sunda_host::{Arg, Handle};
use sunda_ir::Access;
use sunda_reason::Reason;

/// The bytes of an array's header in an image, and the least of any object. Fields may lie in its second half.
const HEADER: usize = 16;
/// The elements of long arrays start where a GPU's memory transactions do.
const ALIGNMENT: usize = 256;
/// A reference is 32 bits, in units of 8 bytes.
const MAX_SIZE: usize = 8 << 32;

#[derive(Default)]
struct Object {
    handle: Handle,
    class_word: u64,
    /// In the image.
    start: usize,
    size: usize,
    is_stored: bool,
    elements: Option<Elements>,
    /// The fields of primitive types that are used.
    fields: Vec<Access>,
    /// Offsets in the object's image, and the objects that the references there lead to.
    references: Vec<(usize, Option<u32>)>,
    /// That of an array.
    length: u32,
}

/// Those of an array of primitive values.
#[derive(Clone, Copy)]
struct Elements {
    /// Where the first lies in the heap's object.
    offset: usize,
    /// Whether the kernel may load some.
    are_copied: bool,
}

pub(crate) struct Image {
    objects: Vec<Object>,
    /// Indexes of the objects, by their starts.
    order: Vec<u32>,
    pub args: Vec<u64>,
    pub size: usize,
    /// The kernel stores nothing from here on.
    pub writable: usize,
}

impl Image {
    /// It makes handles that live as long as the host's frame.
    ///
    /// # Safety
    /// As for [`Call::run`].
    pub unsafe fn of(call: &mut Call) -> Result<Image, Reason> {
        // SAFETY: the caller vouches for all.
        let (mut objects, roots) = unsafe { walk::walk(call) }?;
        let mut order: Vec<u32> = (0..objects.len() as u32).collect();
        order.sort_by_key(|&index| !objects[index as usize].is_stored);
        // Offset zero is null.
        let (mut size, mut writable) = (8, 0);
        for &index in &order {
            let object = &mut objects[index as usize];
            object.start =
                if object.size > 4 * ALIGNMENT { (size + HEADER).next_multiple_of(ALIGNMENT) - HEADER } else { size };
            size = object.start + object.size.next_multiple_of(8);
            writable = if object.is_stored { size } else { writable };
        }
        let start =
            |(arg, root): (&Arg, Option<u32>)| arg.word(|_| root.map_or(0, |root| objects[root as usize].start as u64));
        let args = call.args.iter().zip(roots).map(start).collect();
        if size > MAX_SIZE {
            return Err(Reason::TooMuchToCopy("more than 32 GiB".into()));
        }
        Ok(Image { objects, order, args, size, writable })
    }

    /// The [word](Handle::raw) of the handle that a reference in the image stands for.
    pub fn handle_at(&self, reference: u64) -> u64 {
        let position = self.order.binary_search_by_key(&reference, |&index| self.objects[index as usize].start as u64);
        position.map_or(0, |position| self.objects[self.order[position] as usize].handle.raw())
    }

    fn in_order(&self) -> impl Iterator<Item = &Object> {
        self.order.iter().map(|&index| &self.objects[index as usize])
    }
}
