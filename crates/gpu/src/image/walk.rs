//! Finds the objects that a kernel can reach, one level of references at a time.
//!
//! References are loaded by the host, through its collector's barriers, while the thread has not entered. Then the
//! thread enters, and tells objects apart by their addresses. Those may have changed since the last level.
//!
//! The elements of arrays wait until all that the arguments lead to through fields is known, since [windows] depend on that.

use super::graph::{Content, Field, Graph, Link, Object, Values};
use super::windows::{self, Bounds};
use crate::grid;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use sunda_device::{Call, Holding};
use sunda_host::{Arg, Handle, Host};
use sunda_ir::{Access, Layout, Place, Stamp};
use sunda_kernel::{Context, Use};
use sunda_reason::Reason;

/// A level holds up a collection for some tens of nanoseconds for each reference.
const MAX_REFERENCES: usize = 1 << 21;
/// Each level checks the addresses of all objects so far, and all levels together may check this many.
const MAX_CHECKS: usize = 1 << 24;

/// Why a launch cannot have all its data on the device at once.
pub(crate) struct Shortage {
    pub reason: Reason,
    /// In any unit, to compare with that of a launch of fewer elements.
    pub need: usize,
}

/// Where a reference lies.
#[derive(Clone, Copy)]
enum Slot {
    Argument(usize),
    /// An object, and the offset of a field or the index of an element.
    Field(u32, u32),
    Element(u32, u32),
}

struct Walk<'a, 'b> {
    graph: &'a mut Graph,
    call: &'a mut Call<'b>,
    /// The next level: the references that have just been loaded, and all that lead into a node.
    loaded: Vec<(Slot, Handle)>,
    leads: Vec<(Slot, usize)>,
    /// Those of the objects at hand, as last seen, and the other way round.
    addresses: Vec<u64>,
    by_address: FxHashMap<u64, u32>,
    /// The classes whose lasting objects are at hand.
    fetched: FxHashSet<u64>,
    /// By class word and alias number.
    has_place: FxHashMap<(u64, u32), bool>,
    /// The uses of elements that wait for the bounds of the kernel's terms, until there are those.
    waiting: Vec<(u32, Use)>,
    bounds: Option<Vec<Bounds>>,
    references: usize,
    checks: usize,
}

impl Graph {
    /// Adds what the call's kernel needs. That is only windows of arrays if it is told for how many `elements`. It makes handles
    /// that live as long as the host's frame.
    ///
    /// # Safety
    /// As for [`Call::run`].
    pub unsafe fn walk(&mut self, call: &mut Call, elements: Option<u32>) -> Result<(), Shortage> {
        let reach = &grid(call.kernel).reach;
        self.roots = vec![None; call.args.len()];
        let handle_of = |&(arg, _): &(usize, usize)| match call.args[arg] {
            Arg::Object(handle) if handle != Handle::NULL => Some((Slot::Argument(arg), handle)),
            _ => None,
        };
        let mut walk = Walk {
            loaded: reach.roots.iter().filter_map(handle_of).collect(),
            leads: reach.roots.iter().map(|&(arg, node)| (Slot::Argument(arg), node)).collect(),
            graph: self,
            call,
            addresses: Vec::new(),
            by_address: FxHashMap::default(),
            fetched: FxHashSet::default(),
            has_place: FxHashMap::default(),
            waiting: Vec::new(),
            bounds: None,
            references: 0,
            checks: 0,
        };
        walk.follow_all()?;
        walk.bounds = Some(match elements {
            // SAFETY: the caller vouches for the call, and the graph has the fields that the arguments lead to.
            Some(elements) => unsafe { windows::evaluate(walk.graph, walk.call, elements) },
            None => vec![None; reach.terms.len()],
        });
        std::mem::take(&mut walk.waiting).iter().try_for_each(|(index, used)| walk.apply(*index, used))?;
        walk.follow_all()
    }

    /// See [`sunda_device::Resident::holding`]. It takes every launch to be pending.
    ///
    /// # Safety
    /// As there. No object may be at hand.
    pub unsafe fn holding(
        &mut self,
        host: &mut dyn Host,
        layout: &Layout,
        object: Handle,
        length: Option<u32>,
    ) -> Holding {
        // SAFETY: the caller vouches for the handle, and the others come from the host.
        unsafe {
            let class_word = entered(host, |host| class_word(host.address(object), layout));
            self.fetch_class(host, class_word, length);
            let found = entered(host, |host| {
                let address = host.address(object);
                let mut candidates = self.at_hand.iter().map(|&index| &self.objects[index as usize]);
                let found = candidates.clone().find(|other| host.address(other.handle) == address);
                candidates.by_ref().for_each(|other| host.release(other.handle));
                found.map(|found| found.is_stored)
            });
            self.drop_handles();
            found.map_or(Holding::Nothing, |is_stored| if is_stored { Holding::Newer } else { Holding::Copy })
        }
    }
}

pub(super) fn entered<T>(host: &mut dyn Host, work: impl FnOnce(&mut dyn Host) -> T) -> T {
    host.enter(&mut Context::default());
    let result = work(host);
    host.leave();
    result
}

/// For a field of 4 or 8 bytes.
///
/// # Safety
/// The thread must have entered, and the object must have such a field.
pub(super) unsafe fn read(object: u64, access: Access) -> u64 {
    let at = object + u64::from(access.offset);
    // SAFETY: the caller vouches for it.
    unsafe { if access.stamp.size_in_bytes() == 4 { (*(at as *const u32)).into() } else { *(at as *const u64) } }
}

unsafe fn class_word(object: u64, layout: &Layout) -> u64 {
    // SAFETY: every object has one, and the caller vouches for the address.
    unsafe { read(object, layout.class()) >> layout.class_word.shift }
}

impl Walk<'_, '_> {
    fn follow_all(&mut self) -> Result<(), Shortage> {
        let kernel = self.call.kernel;
        while !self.leads.is_empty() {
            self.checks += self.graph.at_hand.len();
            if self.checks > MAX_CHECKS {
                return Err(Shortage { reason: Reason::TooMuchToCopy("a very long chain of objects".into()), need: 0 });
            }
            self.fetch_candidates();
            self.identify();
            for (slot, node) in std::mem::take(&mut self.leads) {
                let Some(index) = self.target(slot) else { continue };
                let (visits, visit) = (&mut self.graph.objects[index as usize].visits, (kernel.serial, node as u32));
                if !visits.contains(&visit) {
                    visits.push(visit);
                    self.graph.touched.push(index);
                    grid(kernel).reach.nodes[node].iter().try_for_each(|used| self.apply(index, used))?;
                }
            }
        }
        Ok(())
    }

    /// The lasting objects that a loaded reference may lead to.
    fn fetch_candidates(&mut self) {
        let Call { host, layout, .. } = self.call;
        if self.graph.lasting.is_empty() {
            return;
        }
        // SAFETY: the thread has entered, and each handle is an argument or has been loaded by the host.
        let class_of = |host: &mut dyn Host, handle| unsafe { class_word(host.address(handle), layout) };
        let classes = entered(*host, |host| Vec::from_iter(self.loaded.iter().map(|&(_, it)| class_of(host, it))));
        for class_word in classes.into_iter().filter(|&class_word| self.fetched.insert(class_word)) {
            // SAFETY: the thread has left.
            unsafe { self.graph.fetch_class(*host, class_word, None) };
        }
    }

    /// Puts into each slot that has been loaded which object it leads to.
    fn identify(&mut self) {
        self.call.host.enter(&mut Context::default());
        self.look_at_addresses();
        for (slot, handle) in std::mem::take(&mut self.loaded) {
            // SAFETY: the thread has entered, and the handle is an argument or has been loaded by the host.
            let address = unsafe { self.call.host.address(handle) };
            let index = *self.by_address.entry(address).or_insert_with(|| {
                self.addresses.push(address);
                // SAFETY: as above.
                let class_word = unsafe { class_word(address, &self.call.layout) };
                self.graph.add(Object { handle, class_word, ..Object::default() })
            });
            self.set(slot, Link::To(index));
        }
        self.call.host.leave();
    }

    /// While entered.
    fn look_at_addresses(&mut self) {
        let Graph { objects, at_hand, .. } = &*self.graph;
        // SAFETY: the thread has entered, and these objects have handles.
        let mut address_of = |&index: &u32| unsafe { self.call.host.address(objects[index as usize].handle) };
        if at_hand.iter().zip(&self.addresses).any(|(index, &address)| address_of(index) != address) {
            self.addresses.clear();
            self.by_address.clear();
        }
        for index in &at_hand[self.addresses.len()..] {
            let address = address_of(index);
            self.addresses.push(address);
            self.by_address.insert(address, *index);
        }
    }

    fn link(&self, slot: Slot) -> Link {
        match slot {
            Slot::Argument(arg) => self.graph.roots[arg].map_or(Link::Null, Link::To),
            Slot::Field(holder, offset) => {
                match self.graph.objects[holder as usize].fields.iter().find(|field| field.offset == offset) {
                    Some(&Field { content: Content::Link(link), .. }) => link,
                    _ => Link::NotLoaded,
                }
            }
            Slot::Element(array, index) => {
                let array = &self.graph.objects[array as usize];
                array.links[(index - array.window.start) as usize]
            }
        }
    }

    fn target(&self, slot: Slot) -> Option<u32> {
        self.link(slot).target()
    }

    fn set(&mut self, slot: Slot, link: Link) {
        match slot {
            Slot::Argument(arg) => self.graph.roots[arg] = link.target(),
            Slot::Field(holder, offset) => {
                let field = self.graph.objects[holder as usize].field_at(offset).expect("it has been added");
                field.content = Content::Link(link);
            }
            Slot::Element(array, index) => {
                let array = &mut self.graph.objects[array as usize];
                array.links[(index - array.window.start) as usize] = link;
            }
        }
    }

    fn handle(&mut self, index: u32) -> Handle {
        // SAFETY: the thread enters only within a level's identification.
        unsafe { self.graph.handle(self.call.host, index) }
    }

    fn has_place(&mut self, index: u32, alias: u32) -> bool {
        let key = (self.graph.objects[index as usize].class_word, alias);
        if !self.has_place.contains_key(&key) {
            let handle = self.handle(index);
            self.has_place.insert(key, (self.call.has_place)(handle, alias));
        }
        self.has_place[&key]
    }

    /// Makes room in the object for a use, if it has the place, and adds the references there to the next level.
    fn apply(&mut self, index: u32, used: &Use) -> Result<(), Shortage> {
        let Access { stamp, alias, .. } = used.access;
        if matches!(stamp, Stamp::ClassPointer { .. }) || !self.has_place(index, alias) {
            return Ok(());
        }
        if Place::field_of(alias).is_some() {
            return self.use_field(index, used);
        }
        if self.graph.objects[index as usize].length == 0 {
            let handle = self.handle(index);
            // SAFETY: the thread has not entered, and only an array has a place that is no field.
            self.graph.objects[index as usize].length = unsafe { self.call.host.length(handle) };
        }
        match &self.bounds {
            _ if alias == 0 => {}
            None => self.waiting.push((index, *used)),
            Some(bounds) => {
                let length = self.graph.objects[index as usize].length;
                let indexes = windows::within(used.index.and_then(|term| bounds[term]), length);
                return self.use_elements(index, used, indexes);
            }
        }
        Ok(())
    }

    fn use_field(&mut self, index: u32, used: &Use) -> Result<(), Shortage> {
        let (object, Access { offset, stamp, .. }) = (&mut self.graph.objects[index as usize], used.access);
        object.is_stored |= used.stores;
        if object.field_at(offset).is_none() {
            object.fields.push(Field { offset, size: stamp.size_in_bytes() as u8, content: Content::Live });
        }
        let Some(node) = used.leads_to else { return Ok(()) };
        self.count_references(1)?;
        // SAFETY: the thread has not entered, and the object has this field, which holds a reference.
        self.follow(index, Slot::Field(index, offset), node, |host, holder| unsafe {
            host.load(holder, offset.into())
        });
        Ok(())
    }

    fn use_elements(&mut self, index: u32, used: &Use, indexes: Range<u32>) -> Result<(), Shortage> {
        if indexes.is_empty() {
            return Ok(());
        }
        let Some(node) = used.leads_to else {
            let (array, size) = (&mut self.graph.objects[index as usize], used.access.stamp.size_in_bytes() as usize);
            let offset = self.call.layout.array_bases[size.ilog2() as usize] as usize;
            array.values.get_or_insert(Values { size, offset, are_read: false }).are_read |= !used.stores;
            array.is_stored |= used.stores;
            array.widen(&indexes);
            return Ok(());
        };
        let window = &self.graph.objects[index as usize].window;
        let known = (window.start.max(indexes.start)..window.end.min(indexes.end)).len();
        self.count_references(indexes.len() - known)?;
        self.graph.objects[index as usize].widen(&indexes);
        for nth in indexes {
            // SAFETY: the thread has not entered, and the array has this element, which holds a reference.
            self.follow(index, Slot::Element(index, nth), node, |host, array| unsafe { host.load_element(array, nth) });
        }
        Ok(())
    }

    fn count_references(&mut self, more: usize) -> Result<(), Shortage> {
        self.references += more;
        if self.references <= MAX_REFERENCES {
            return Ok(());
        }
        // The objects of a window that fits may have more references than there is room for.
        let need = if more > MAX_REFERENCES { more } else { self.graph.objects.len() };
        Err(Shortage { reason: Reason::TooMuchToCopy("more than two million references".into()), need })
    }

    /// Each reference is loaded once, so the kernel finds one object there whatever other threads store.
    fn follow(&mut self, holder: u32, slot: Slot, node: usize, load: impl FnOnce(&mut dyn Host, Handle) -> Handle) {
        if self.link(slot) == Link::NotLoaded {
            let holder = self.handle(holder);
            let handle = load(self.call.host, holder);
            self.set(slot, Link::Null);
            self.loaded.extend((handle != Handle::NULL).then_some((slot, handle)));
        }
        self.leads.push((slot, node));
    }
}
