//! Finds the objects that a kernel can reach, one level of references at a time.
//!
//! References are loaded by the host, through its collector's barriers, while the thread has not entered. Then the
//! thread enters, and tells objects apart by their addresses. Those may have changed since the last level.

use super::{Elements, HEADER, Object};
use crate::grid;
use rustc_hash::{FxHashMap, FxHashSet};
use sunda_device::Call;
use sunda_host::{Arg, Handle};
use sunda_ir::{Access, Layout, Place, Stamp};
use sunda_kernel::{Context, Use};
use sunda_reason::Reason;

/// A level holds up a collection for some tens of nanoseconds for each reference.
const MAX_REFERENCES: usize = 1 << 21;
/// Each level checks the addresses of all objects so far, and all levels together may check this many.
const MAX_CHECKS: usize = 1 << 24;

/// A reference that has been loaded.
struct Found {
    handle: Handle,
    node: usize,
    slot: Slot,
}

enum Slot {
    Argument(usize),
    /// An object, and an index into its references.
    Reference(u32, usize),
}

#[derive(Default)]
struct Walk {
    objects: Vec<Object>,
    roots: Vec<Option<u32>>,
    /// By object, as last seen, and the other way round.
    addresses: Vec<u64>,
    by_address: FxHashMap<u64, u32>,
    visited: FxHashSet<(u32, usize)>,
    /// By class word and alias number.
    has_place: FxHashMap<(u64, u32), bool>,
    /// Where the references that an object has at an offset start among its references.
    loaded: FxHashMap<(u32, u32), usize>,
    references: usize,
}

/// The objects, and which of them each argument is.
///
/// # Safety
/// As for [`Call::run`].
pub(super) unsafe fn walk(call: &mut Call) -> Result<(Vec<Object>, Vec<Option<u32>>), Reason> {
    let (reach, mut checks) = (&grid(call.kernel).reach, 0);
    let mut walk = Walk { roots: vec![None; call.args.len()], ..Walk::default() };
    let root = |&(arg, node): &(usize, usize)| match call.args[arg] {
        Arg::Object(handle) if handle != Handle::NULL => Some(Found { handle, node, slot: Slot::Argument(arg) }),
        _ => None,
    };
    let mut level: Vec<Found> = reach.roots.iter().filter_map(root).collect();
    while !level.is_empty() {
        checks += walk.objects.len();
        if checks > MAX_CHECKS {
            return Err(Reason::TooMuchToCopy("a very long chain of objects".into()));
        }
        // SAFETY: the caller vouches for the layout.
        for (object, node) in unsafe { walk.identify(call, std::mem::take(&mut level)) } {
            reach.nodes[node].iter().try_for_each(|used| walk.apply(call, object, used, &mut level))?;
        }
    }
    Ok((walk.objects, walk.roots))
}

/// # Safety
/// The thread must have entered, and the object must have such a field.
unsafe fn read(object: u64, access: Access) -> u64 {
    let at = object + u64::from(access.offset);
    // SAFETY: the caller vouches for it.
    unsafe { if access.stamp.size_in_bytes() == 4 { (*(at as *const u32)).into() } else { *(at as *const u64) } }
}

impl Walk {
    /// Gives the objects that are new to a node.
    unsafe fn identify(&mut self, Call { host, layout, .. }: &mut Call, level: Vec<Found>) -> Vec<(u32, usize)> {
        let mut fresh = Vec::new();
        host.enter(&mut Context::default());
        // SAFETY: the thread has entered, and each handle is an argument or has been loaded by the host.
        let mut address_of = |handle| unsafe { host.address(handle) };
        if self.objects.iter().zip(&self.addresses).any(|(object, &address)| address_of(object.handle) != address) {
            self.addresses = self.objects.iter().map(|object| address_of(object.handle)).collect();
            self.by_address = self.addresses.iter().copied().zip(0..).collect();
        }
        for Found { handle, node, slot } in level {
            let address = address_of(handle);
            let index = *self.by_address.entry(address).or_insert(self.objects.len() as u32);
            if index as usize == self.objects.len() {
                // SAFETY: every object has a class word.
                let class_word = unsafe { read(address, layout.class()) } >> layout.class_word.shift;
                self.objects.push(Object { handle, class_word, size: HEADER, ..Object::default() });
                self.addresses.push(address);
            }
            match slot {
                Slot::Argument(arg) => self.roots[arg] = Some(index),
                Slot::Reference(holder, nth) => self.objects[holder as usize].references[nth].1 = Some(index),
            }
            fresh.extend(self.visited.insert((index, node)).then_some((index, node)));
        }
        host.leave();
        fresh
    }

    /// Makes room in the object for a use, if it has the place, and adds the references there to the next level.
    fn apply(&mut self, call: &mut Call, index: u32, used: &Use, next: &mut Vec<Found>) -> Result<(), Reason> {
        let (object, Access { offset, stamp, alias }) = (&mut self.objects[index as usize], used.access);
        let has_place = self.has_place.entry((object.class_word, alias));
        if matches!(stamp, Stamp::ClassPointer { .. })
            || !*has_place.or_insert_with(|| (call.has_place)(object.handle, alias))
        {
            return Ok(());
        }
        let (is_field, size) = (Place::field_of(alias).is_some(), stamp.size_in_bytes() as usize);
        if !is_field {
            // SAFETY: the thread has not entered, and only an array has a place that is no field.
            object.length = unsafe { call.host.length(object.handle) };
        }
        if alias == 0 {
            return Ok(());
        }
        let count = if is_field { 1 } else { object.length as usize };
        (object.size, object.is_stored) =
            (object.size.max(offset as usize + count * size), object.is_stored || used.stores);
        let Some(node) = used.leads_to else {
            object.use_values(used, &call.layout);
            return Ok(());
        };

        self.references += count;
        if self.references > MAX_REFERENCES {
            return Err(Reason::TooMuchToCopy("more than two million references".into()));
        }
        let first = *self.loaded.entry((index, offset)).or_insert(object.references.len());
        if first == object.references.len() {
            object.references.extend((0..count).map(|nth| (offset as usize + nth * size, None)));
        }
        for nth in 0..count {
            // SAFETY: the thread has not entered, and the object has this place, which holds references.
            let handle = unsafe {
                if is_field {
                    call.host.load(object.handle, offset.into())
                } else {
                    call.host.load_element(object.handle, nth as u32)
                }
            };
            next.extend((handle != Handle::NULL).then_some(Found {
                handle,
                node,
                slot: Slot::Reference(index, first + nth),
            }));
        }
        Ok(())
    }
}

impl Object {
    fn use_values(&mut self, &Use { access, stores, .. }: &Use, heap: &Layout) {
        if Place::field_of(access.alias).is_none() {
            let offset = heap.array_bases[access.stamp.size_in_bytes().ilog2() as usize] as usize;
            self.elements.get_or_insert(Elements { offset, are_copied: false }).are_copied |= !stores;
        } else if !self.fields.contains(&access) {
            self.fields.push(access);
        }
    }
}
