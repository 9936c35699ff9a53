//! The objects that kernels can reach, and what they need of each.
//!
//! A graph may serve [several launches](crate::own_memory). Its *lasting* objects then stay: arrays whose elements are used,
//! objects that are stored to, and all that those lead to. The others, such as a lambda, are *passing*: each walk finds them anew.

use super::HEADER;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::Range;
use sunda_host::{Handle, Host, Kept};

/// The bytes of a reference in an image.
pub(super) const REFERENCE: usize = 4;

#[derive(Default)]
pub(crate) struct Graph {
    pub(super) objects: Vec<Object>,
    /// Which of them each argument is.
    pub(super) roots: Vec<Option<u32>>,
    /// Those of which the last walk may have asked more.
    pub(super) touched: Vec<u32>,
    /// Those that have a local handle.
    pub(super) at_hand: Vec<u32>,
    /// By class word.
    pub(super) lasting: FxHashMap<u64, Vec<u32>>,
    /// The positions that passing objects have left.
    vacant: Vec<u32>,
}

#[derive(Default)]
pub(super) struct Object {
    /// Null unless it is at hand.
    pub handle: Handle,
    /// A lasting object has one.
    pub kept: Option<Kept>,
    pub class_word: u64,
    pub is_stored: bool,
    pub fields: SmallVec<[Field; 2]>,
    /// That of an array, and the indexes of the elements that are needed.
    pub length: u32,
    pub window: Range<u32>,
    /// An array whose elements are needed has one of these two. There is a link for each index of the window.
    pub values: Option<Values>,
    pub links: Vec<Link>,
    /// The nodes that it has been found in, each with its kernel's serial number.
    pub visits: SmallVec<[(u32, u32); 2]>,
}

#[derive(Clone, Copy)]
pub(super) struct Field {
    pub offset: u32,
    pub size: u8,
    pub content: Content,
}

#[derive(Clone, Copy)]
pub(super) enum Content {
    /// A number, which is read when the image is sent.
    Live,
    /// A number that a [window](super::windows) depends on. The kernel must find it whatever other threads store.
    Pinned(u64),
    Link(Link),
}

/// A reference.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Link {
    NotLoaded,
    /// Or not identified yet.
    Null,
    To(u32),
}

/// The elements of an array of numbers.
#[derive(Clone, Copy)]
pub(super) struct Values {
    pub size: usize,
    /// Where the first lies in the heap's object.
    pub offset: usize,
    /// Whether a kernel may load some.
    pub are_read: bool,
}

impl Link {
    pub fn target(self) -> Option<u32> {
        if let Link::To(target) = self { Some(target) } else { None }
    }
}

impl Object {
    /// In an image.
    pub fn size(&self) -> usize {
        let elements = self.window.len() * self.values.map_or(REFERENCE, |values| values.size);
        self.fields
            .iter()
            .map(|field| field.offset as usize + usize::from(field.size))
            .fold(HEADER + elements, usize::max)
    }

    pub fn field_at(&mut self, offset: u32) -> Option<&mut Field> {
        self.fields.iter_mut().find(|field| field.offset == offset)
    }

    /// Makes the window hold these indexes too.
    pub fn widen(&mut self, indexes: &Range<u32>) {
        let before = if self.window.is_empty() { indexes.start..indexes.start } else { self.window.clone() };
        self.window = before.start.min(indexes.start)..before.end.max(indexes.end);
        if self.values.is_none() {
            self.links.splice(..0, (self.window.start..before.start).map(|_| Link::NotLoaded));
            self.links.resize(self.window.len(), Link::NotLoaded);
        }
    }

    fn targets(&self) -> impl Iterator<Item = u32> {
        let in_field = |field: &Field| if let Content::Link(link) = field.content { Some(link) } else { None };
        self.fields.iter().filter_map(in_field).chain(self.links.iter().copied()).filter_map(Link::target)
    }
}

impl Graph {
    pub(super) fn add(&mut self, object: Object) -> u32 {
        let index = self.vacant.pop().unwrap_or(self.objects.len() as u32);
        self.objects.resize_with(self.objects.len().max(index as usize + 1), Object::default);
        self.objects[index as usize] = object;
        self.at_hand.push(index);
        index
    }

    /// It lives as long as the host's frame.
    ///
    /// # Safety
    /// The thread must not have entered, and the host must be of the objects' heap.
    pub(super) unsafe fn handle(&mut self, host: &mut dyn Host, index: u32) -> Handle {
        let object = &mut self.objects[index as usize];
        if let Some(kept) = object.kept.as_ref().filter(|_| object.handle == Handle::NULL) {
            // SAFETY: the caller vouches for it.
            object.handle = unsafe { host.fetch(kept) };
            self.at_hand.push(index);
        }
        object.handle
    }

    /// Gives the lasting objects of a class their handles.
    ///
    /// # Safety
    /// As for [`Graph::handle`].
    pub(super) unsafe fn fetch_class(&mut self, host: &mut dyn Host, class_word: u64, length: Option<u32>) {
        for index in self.lasting.get(&class_word).cloned().unwrap_or_default() {
            let known = self.objects[index as usize].length;
            // The length is not looked up unless a kernel needs it.
            if length.is_none_or(|length| known == length || known == 0) {
                // SAFETY: the caller vouches for it.
                unsafe { self.handle(host, index) };
            }
        }
    }

    /// After a walk: keeps the objects that have turned out to be lasting.
    ///
    /// # Safety
    /// As for [`Graph::handle`].
    pub unsafe fn keep_lasting(&mut self, host: &mut dyn Host) {
        let lasts = |object: &Object| object.kept.is_some() || object.is_stored || !object.window.is_empty();
        let mut next =
            Vec::from_iter(self.touched.iter().copied().filter(|&index| lasts(&self.objects[index as usize])));
        let mut is_queued = vec![false; if next.is_empty() { 0 } else { self.objects.len() }];
        next.iter().for_each(|&index| is_queued[index as usize] = true);
        while let Some(index) = next.pop() {
            let object = &mut self.objects[index as usize];
            if object.kept.is_none() {
                // SAFETY: a new object is at hand.
                object.kept = Some(unsafe { host.keep(object.handle) });
                self.lasting.entry(object.class_word).or_default().push(index);
            }
            let is_new = |&target: &u32| self.objects[target as usize].kept.is_none();
            let new = self.objects[index as usize].targets().filter(is_new);
            next.extend(new.filter(|&target| !std::mem::replace(&mut is_queued[target as usize], true)));
        }
    }

    /// The frame of the handles has ended, or is about to. The passing objects go with it.
    pub fn drop_handles(&mut self) {
        for index in self.at_hand.drain(..) {
            let object = &mut self.objects[index as usize];
            object.handle = Handle::NULL;
            if object.kept.is_none() {
                *object = Object::default();
                self.vacant.push(index);
            }
        }
        self.touched.clear();
    }

    /// # Safety
    /// As for [`Graph::handle`].
    pub unsafe fn forget(self, host: &mut dyn Host) {
        // SAFETY: the caller vouches for it.
        self.objects.into_iter().filter_map(|object| object.kept).for_each(|kept| unsafe { host.forget(kept) });
    }
}
