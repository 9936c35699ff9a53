//! What it takes to go back to the time before the first launch that the heap lacks, if that launch is lost.
//!
//! All that the stepper has done since then is in its frames and in the stores that are noted here. A stream can run only once,
//! so a *checkpoint* lies before the stream of a launch is made.

use crate::regions::residence::Seen;
use sunda_hotspot::{Activation, Env, Java, Overwritten};

/// With more, the heap is brought up to date.
const MAX_STORES: usize = 1 << 16;

#[derive(Clone)]
pub struct Checkpoint {
    pub frames: Vec<Activation>,
    pub header: Activation,
    /// As the report counts them.
    pub iterations: u64,
}

#[derive(Default)]
pub struct Journal {
    /// Before the first launch that is pending.
    oldest: Option<Checkpoint>,
    /// Before the next launch, with the number of stores until then.
    latest: Option<(Checkpoint, usize)>,
    /// Since the earlier of the two.
    stores: Vec<Overwritten>,
}

impl Journal {
    /// If so, nothing will be taken back.
    pub fn is_empty(&self) -> bool {
        self.oldest.is_none() && self.latest.is_none()
    }

    pub fn is_full(&self) -> bool {
        self.stores.len() >= MAX_STORES
    }

    pub fn mark(&mut self, checkpoint: Checkpoint) {
        if self.oldest.is_none() {
            self.stores.clear();
        }
        self.latest = Some((checkpoint, self.stores.len()));
    }

    pub fn note_store(&mut self, store: Overwritten) {
        if !self.is_empty() {
            self.stores.push(store);
        }
    }

    /// For the launch that the latest checkpoint was for. The heap now lacks so many.
    pub fn note_launch(&mut self, seen: Seen, pending: u32) {
        let latest = self.latest.take();
        if pending == 0 {
            *self = Journal::default();
        } else if seen == Seen::First {
            let (checkpoint, stores) = latest.expect("a launch is awaited only after a checkpoint");
            self.stores.drain(..stores);
            self.oldest = Some(checkpoint);
        }
    }

    /// Takes the stores back, and gives the frames to go on from. It is empty afterwards.
    pub fn roll_back(&mut self, env: Env) -> Java<Checkpoint> {
        let Journal { oldest, stores, .. } = std::mem::take(self);
        stores.into_iter().rev().try_for_each(|store| store.restore(env))?;
        Ok(oldest.expect("only a launch that has stayed can be lost"))
    }
}
