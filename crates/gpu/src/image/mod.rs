//! A copy of what a kernel can reach, laid out as [`sunda_kernel::image_layout`] says. Each object is there once, so
//! aliases stay aliases. Objects that may be stored to come first, since only they come back.
//!
//! [`walk`] finds the objects and makes a [`graph`] of them, an [`Image`] gives each a place, and [`copy`] fills those.

mod copy;
mod graph;
mod walk;
mod windows;

pub(crate) use copy::{Outbox, PIECE_BYTES};
pub(crate) use graph::Graph;
pub(crate) use walk::Shortage;

use graph::Object;
use rustc_hash::FxHashSet;
use std::ops::Range;
use sunda_host::{Arg, Host};
use sunda_kernel::ArrayHeader;
use sunda_reason::Reason;

/// The bytes of an array's header in an image, and the least of any object. Fields may lie in it, behind the class word.
const HEADER: usize = size_of::<ArrayHeader>();
/// The elements of long arrays start where a GPU's memory transactions do.
const ALIGNMENT: usize = 256;
/// A reference is 32 bits, in units of 8 bytes.
const MAX_SIZE: usize = 8 << 32;

/// What an image has of an object.
#[derive(Clone, Copy, Default)]
struct Place {
    /// Zero if it has nothing.
    start: usize,
    size: usize,
    fields: usize,
    /// Whether the elements of an array of numbers are sent.
    has_values: bool,
    /// See [`ArrayHeader`].
    shares_rows: bool,
    repeats_rows: bool,
}

#[derive(Default)]
pub(crate) struct Image {
    /// By the positions of the objects in their graph.
    places: Vec<Place>,
    /// Those positions, in the order of the places. The first so many are not passing.
    order: Vec<u32>,
    fixed: usize,
    /// Where those end.
    pub size: usize,
    /// No kernel may store anything from here on.
    pub writable: usize,
}

impl Image {
    /// For one launch.
    pub fn of_all(graph: &Graph) -> Result<Image, Shortage> {
        let is_read = |object: &Object| object.values.is_some_and(|values| values.are_read);
        Image::new(graph, graph.at_hand.clone(), |object| object.is_stored, is_read)
    }

    /// For many launches. Arrays often change parts from one to the next, so each is ready for all that is done to any of its class.
    pub fn of_lasting(graph: &Graph) -> Result<Image, Shortage> {
        let lasting = Vec::from_iter((0..).zip(&graph.objects).filter(|(_, object)| object.kept.is_some()));
        let classes = |is_wanted: fn(&Object) -> bool| {
            FxHashSet::from_iter(lasting.iter().filter(|(_, object)| is_wanted(object)).map(|(_, it)| it.class_word))
        };
        let stored = classes(|object| object.is_stored);
        let read = classes(|object| object.values.is_some_and(|values| values.are_read));
        let members = lasting.iter().map(|&(index, _)| index).collect();
        Image::new(graph, members, |it| stored.contains(&it.class_word), |it| read.contains(&it.class_word))
    }

    fn new(
        graph: &Graph,
        mut members: Vec<u32>,
        may_be_stored: impl Fn(&Object) -> bool,
        may_be_read: impl Fn(&Object) -> bool,
    ) -> Result<Image, Shortage> {
        members.sort_by_key(|&index| {
            let object = &graph.objects[index as usize];
            (!may_be_stored(object), !object.is_stored)
        });
        // Offset zero is null.
        let mut image = Image { fixed: members.len(), size: 8, ..Image::default() };
        for index in members {
            let object = &graph.objects[index as usize];
            image.size = image.place(graph, index, image.size);
            image.places[index as usize].has_values = object.values.is_some() && may_be_read(object);
            image.writable = if may_be_stored(object) { image.size } else { image.writable };
        }
        if image.size > MAX_SIZE {
            return Err(Shortage { reason: Reason::TooMuchToCopy("more than 32 GiB".into()), need: image.size });
        }
        image.compare_rows(graph);
        Ok(image)
    }

    /// Puts an object behind this offset, and gives its end.
    fn place(&mut self, graph: &Graph, index: u32, behind: usize) -> usize {
        let object = &graph.objects[index as usize];
        let size = object.size();
        let start = if size > 4 * ALIGNMENT { (behind + HEADER).next_multiple_of(ALIGNMENT) - HEADER } else { behind };
        self.places.resize(graph.objects.len(), Place::default());
        self.places[index as usize] = Place { start, size, fields: object.fields.len(), ..Place::default() };
        self.order.push(index);
        start + size.next_multiple_of(8)
    }

    fn compare_rows(&mut self, graph: &Graph) {
        let mut last_tables = vec![None; graph.objects.len()];
        for &table in &self.order {
            for row in graph.objects[table as usize].links.iter().filter_map(|link| link.target()) {
                match last_tables[row as usize].replace(table) {
                    Some(other) if other == table => self.places[table as usize].repeats_rows = true,
                    Some(other) => {
                        [table, other].into_iter().for_each(|it| self.places[it as usize].shares_rows = true)
                    }
                    None => {}
                }
            }
        }
    }

    /// Puts the passing objects of the last walk in the place of the earlier ones, and gives the bytes that they take.
    pub fn replace_passing(&mut self, graph: &Graph) -> Range<usize> {
        self.remove_passing();
        let passing = graph.at_hand.iter().filter(|&&index| graph.objects[index as usize].kept.is_none());
        self.size..passing.fold(self.size, |end, &index| self.place(graph, index, end))
    }

    pub fn remove_passing(&mut self) {
        self.order.drain(self.fixed..).for_each(|index| self.places[index as usize] = Place::default());
    }

    /// Whether it has all that the last walk has asked of lasting objects. It must have no passing ones.
    pub fn covers(&self, graph: &Graph) -> bool {
        graph.touched.iter().all(|&index| {
            let object = &graph.objects[index as usize];
            let place = self.places.get(index as usize).copied().unwrap_or_default();
            let is_covered = place.start != 0
                && (place.size, place.fields) == (object.size(), object.fields.len())
                && (place.start < self.writable || !object.is_stored)
                && (place.has_values || !object.values.is_some_and(|values| values.are_read));
            object.kept.is_none() || is_covered
        })
    }

    /// The bytes that hold all objects which kernels may have stored to.
    pub fn stored(&self, graph: &Graph) -> Range<usize> {
        let last = self.fixed_objects().filter(|&(index, _)| graph.objects[index as usize].is_stored).last();
        0..last.map_or(0, |(_, place)| place.start + place.size.next_multiple_of(8)).min(self.writable)
    }

    /// What a kernel takes for the arguments of the last walk.
    pub fn args(&self, graph: &Graph, args: &[Arg]) -> Vec<u64> {
        let start = |root: Option<u32>| root.map_or(0, |root| self.places[root as usize].start as u64);
        args.iter().zip(&graph.roots).map(|(arg, &root)| arg.word(|_| start(root))).collect()
    }

    /// The [word](sunda_host::Handle::raw) of the handle that a reference in the image stands for.
    ///
    /// # Safety
    /// The thread must not have entered, and the host must be of the graph's heap.
    pub unsafe fn handle_at(&self, graph: &mut Graph, host: &mut dyn Host, reference: u64) -> u64 {
        let position = self.order.binary_search_by_key(&reference, |&index| self.places[index as usize].start as u64);
        // SAFETY: the caller vouches for it.
        position.map_or(0, |position| unsafe { graph.handle(host, self.order[position]) }.raw())
    }

    fn fixed_objects(&self) -> impl Iterator<Item = (u32, Place)> {
        self.order[..self.fixed].iter().map(|&index| (index, self.places[index as usize]))
    }
}
