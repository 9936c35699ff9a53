//! An image that stays on the device for many launches, of one kernel or of several.
//!
//! Each launch walks from its arguments as far as the [lasting objects](crate::image) that its kernel has met before, and sends
//! only what has changed in the passing ones. If it needs more of the heap, all is committed and copied anew.

use super::Queue;
use super::launcher::{self, Launcher};
use super::workspace::{Area, Lease, Workspaces};
use crate::grid;
use crate::image::{Graph, Image};
use std::any::Any;
use std::time::{Duration, Instant};
use sunda_device::{Call, Discarded, Holding, Resident, Usage};
use sunda_host::{Handle, Host, Ran};
use sunda_ir::Layout;
use sunda_reason::Reason;

/// The room for passing objects.
const PASSING_BYTES: usize = 64 << 10;
/// A program that keeps coming up with other objects would fill the device with those that it has done with.
const MAX_IMAGES: u32 = 8;

pub(super) struct Staying<Q: Queue> {
    workspace: Lease<Q>,
    graph: Graph,
    /// `None` while the device has none.
    image: Option<Image>,
    images: u32,
    pending: u32,
    /// Why the image no longer holds just what the pending launches have stored.
    spoilt: Option<Reason>,
    copy_time: Duration,
}

/// What is in the place, or has just been put there. There is none while other threads have all the workspaces.
pub(super) fn find<'a, Q: Queue>(
    place: &'a mut Option<Box<dyn Resident>>,
    workspaces: &'static Workspaces<Q>,
) -> Result<Option<&'a mut Staying<Q>>, Reason> {
    if place.is_none() {
        let Some(workspace) = workspaces.take_to_stay()? else { return Ok(None) };
        let (graph, image, images, pending, spoilt, copy_time) = Default::default();
        *place = Some(Box::new(Staying { workspace, graph, image, images, pending, spoilt, copy_time }));
    }
    Ok(place
        .as_deref_mut()
        .map(|resident| (resident as &mut dyn Any).downcast_mut().expect("no other device has used it")))
}

impl<Q: Queue> Staying<Q> {
    /// After an error, it can only be [finished](Resident::finish).
    ///
    /// # Safety
    /// As for [`Call::run`].
    pub unsafe fn run(&mut self, code: &Q::Code, call: &mut Call) -> Result<Ran, Discarded> {
        // SAFETY: the caller vouches for the call.
        let outcome = unsafe { self.prepare(call).map_err(Discarded::from).and_then(|()| self.launch(code, call)) };
        self.workspace.count_copies(call.usage);
        self.image.iter_mut().for_each(Image::remove_passing);
        self.graph.drop_handles();
        outcome
    }

    /// Gives the device all that the kernel can reach.
    unsafe fn prepare(&mut self, call: &mut Call) -> Result<(), Reason> {
        launcher::admit(call, call.elements(), self.workspace.queue.threads())?;
        let began = Instant::now();
        // SAFETY: the caller vouches for the call, and the thread has not entered.
        unsafe {
            self.graph.walk(call, None).map_err(|shortage| shortage.reason)?;
            self.graph.keep_lasting(call.host);
            if !self.image.as_ref().is_some_and(|image| image.covers(&self.graph)) {
                self.copy_anew(call.host)?;
                self.copy_time += began.elapsed();
            }
            let image = self.image.as_mut().expect("it has been copied");
            let passing = image.replace_passing(&self.graph);
            if passing.len() > PASSING_BYTES {
                return Err(Reason::TooMuchToCopy("many objects for each launch".into()));
            }
            let words = image.copy_passing(&mut self.graph, call.host, passing.clone())?;
            self.workspace.update(Area::Image, passing.start, &words)?;
            self.workspace.add_marks(image, grid(call.kernel).grain_shift)
        }
    }

    unsafe fn copy_anew(&mut self, host: &mut dyn Host) -> Result<(), Reason> {
        // SAFETY: the caller vouches for the host.
        unsafe { self.commit(host) }?;
        self.images += 1;
        if self.images > MAX_IMAGES {
            return Err(Reason::TooMuchToCopy("other objects for each launch".into()));
        }
        let image = Image::of_lasting(&self.graph).map_err(|shortage| shortage.reason)?;
        // SAFETY: as above.
        unsafe { self.workspace.copy_in(&image, &mut self.graph, host, PASSING_BYTES) }?;
        self.image = Some(image);
        Ok(())
    }

    unsafe fn launch(&mut self, code: &Q::Code, call: &mut Call) -> Result<Ran, Discarded> {
        let (image, elements) = (self.image.as_ref().expect("it has been prepared"), call.elements());
        // SAFETY: as above.
        let mut launcher = unsafe { Launcher::new(code, call, &mut self.workspace, &mut self.graph, image) };
        let outcome = launcher.run(elements);
        match &outcome {
            Ok(_) => self.pending += 1,
            Err(discarded) if launcher.has_started => self.spoilt = Some(discarded.clone().into()),
            Err(_) => {}
        }
        outcome
    }

    /// The device has no image afterwards, unless this fails.
    unsafe fn commit(&mut self, host: &mut dyn Host) -> Result<(), Reason> {
        if let Some(image) = self.image.as_ref().filter(|_| self.pending > 0) {
            self.spoilt.clone().map_or(Ok(()), Err)?;
            // SAFETY: the caller vouches for the host, and kernels store and mark only places that the objects have.
            unsafe { self.workspace.commit(image, &mut self.graph, host) }?;
        }
        self.pending = 0;
        self.image = None;
        Ok(())
    }
}

impl<Q: Queue> Resident for Staying<Q> {
    fn pending(&self) -> u32 {
        self.pending
    }

    fn copy_time(&self) -> Duration {
        self.copy_time
    }

    unsafe fn holding(&mut self, host: &mut dyn Host, layout: &Layout, object: Handle, length: Option<u32>) -> Holding {
        // SAFETY: the caller vouches for all, and no object is at hand between two launches.
        unsafe { self.graph.holding(host, layout, object, length) }
    }

    unsafe fn finish(mut self: Box<Self>, host: &mut dyn Host, usage: &mut Usage) -> Result<(), Reason> {
        let finish = || {
            // SAFETY: the caller vouches for the host.
            let outcome = unsafe { self.commit(host) };
            if outcome.is_err() || self.workspace.queue.wait().is_err() {
                self.workspace.reset();
            }
            outcome
        };
        let outcome = Q::attached(finish).flatten();
        self.workspace.count_copies(usage);
        // SAFETY: as above.
        unsafe { self.graph.forget(host) };
        // Nothing is lost if nothing was pending.
        outcome.or_else(|reason| if self.pending == 0 { Ok(()) } else { Err(reason) })
    }
}
