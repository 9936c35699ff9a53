//! Finds out that two arrays share no object, as two matrices share no row, or that one has none twice.
//!
//! A loop asks before each launch, mostly about the same ones. So a thread keeps copies of the last few that it has found
//! disjoint, and compares with those first.

use rustc_hash::FxHashSet;
use std::cell::RefCell;
use std::collections::VecDeque;
use sunda_ir::{JavaType, Layout, Place};

/// The heap cannot move meanwhile, so longer arrays are not looked at.
const MAX_LENGTH: usize = 1 << 17;
const MAX_KNOWN: usize = 6;

/// The references in one array or two, as they lie in the heap.
type Contents = Vec<Vec<u8>>;

thread_local! {
    static KNOWN: RefCell<VecDeque<Contents>> = const { RefCell::new(VecDeque::new()) };
}

/// See [`sunda_ir::Op::Disjoint`].
///
/// # Safety
/// They must be the addresses of arrays of references, in a heap of this layout that stands still.
pub unsafe fn are_disjoint(layout: &Layout, arrays: &[u64]) -> bool {
    let elements = layout.access(Place::Element(JavaType::Object));
    let size = elements.stamp.size_in_bytes() as usize;
    let copy = |array: u64| {
        // SAFETY: an array has a length, and so many elements.
        unsafe {
            let length = *((array + u64::from(layout.length_offset)) as *const u32) as usize;
            let first = (array + u64::from(elements.offset)) as *const u8;
            (length <= MAX_LENGTH).then(|| std::slice::from_raw_parts(first, length * size).to_vec())
        }
    };
    let Some(contents) = arrays.iter().copied().map(copy).collect::<Option<Contents>>() else { return false };
    KNOWN.with_borrow_mut(|known| {
        if known.contains(&contents) {
            return true;
        }
        let are_disjoint = share_nothing(&contents, size);
        if are_disjoint {
            known.truncate(MAX_KNOWN - 1);
            known.push_front(contents);
        }
        are_disjoint
    })
}

fn share_nothing(contents: &Contents, size: usize) -> bool {
    let mut objects = contents[0].chunks(size).filter(|word| word.iter().any(|&byte| byte != 0));
    let mut seen = FxHashSet::default();
    match contents.get(1) {
        None => objects.all(|object| seen.insert(object)),
        Some(other) => {
            seen.extend(objects);
            !other.chunks(size).any(|word| seen.contains(word))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use sunda_ir::interpret::{Heap, Mode};

    #[test]
    fn only_an_object_in_both_counts_and_an_earlier_answer_does_not_outlive_a_store() {
        for mode in [Mode::Compressed, Mode::WideRefs, Mode::WideRefsAndClasses, Mode::CompactHeaders] {
            let mut heap = Heap::new(mode, 4096);
            let [a, b, c] = [0; 3].map(|_| heap.new_object(1, 16));
            let arrays = [[a, 0, a], [0, b, c]].map(|objects| heap.new_array(2, JavaType::Object, &objects));
            // SAFETY: they are arrays of that heap.
            let ask = |heap: &Heap, arrays: &[u64]| unsafe { are_disjoint(heap.layout(), arrays) };
            assert!(ask(&heap, &arrays) && ask(&heap, &arrays));
            assert!(!ask(&heap, &arrays[..1]) && ask(&heap, &arrays[1..]) && !ask(&heap, &[arrays[1]; 2]));
            heap.store(Place::Element(JavaType::Object), arrays[1], 2, a);
            assert!(!ask(&heap, &arrays));
        }
    }
}
