//! Copies memory on several threads. One alone is far slower than the way to a GPU.

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::LazyLock;

/// No thread is woken for less.
const SHARE_BYTES: usize = 256 << 10;
/// So many use all the bandwidth that there is.
const MAX_THREADS: usize = 8;

/// Of addresses.
#[derive(Clone, Copy)]
pub(crate) struct Move {
    pub from: usize,
    pub to: usize,
    pub bytes: usize,
}

impl Move {
    fn pieces(&self) -> impl Iterator<Item = Move> {
        let piece = |at| Move { from: self.from + at, to: self.to + at, bytes: SHARE_BYTES.min(self.bytes - at) };
        (0..self.bytes).step_by(SHARE_BYTES).map(piece)
    }
}

/// # Safety
/// All ranges must be valid until it returns, and none that is written may overlap another.
pub(crate) unsafe fn make_all(moves: &[Move]) {
    static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
        let threads = std::thread::available_parallelism().ok()?.get().min(MAX_THREADS);
        ThreadPoolBuilder::new().num_threads(threads).thread_name(|_| "sunda".into()).build().ok()
    });
    // SAFETY: the caller vouches for the ranges.
    let make = |it: &Move| unsafe { (it.to as *mut u8).copy_from_nonoverlapping(it.from as *const u8, it.bytes) };
    let is_much = moves.iter().map(|it| it.bytes).sum::<usize>() >= 4 * SHARE_BYTES;
    match is_much.then(|| POOL.as_ref()).flatten() {
        Some(pool) => pool.install(|| Vec::from_iter(moves.iter().flat_map(Move::pieces)).par_iter().for_each(make)),
        None => moves.iter().for_each(make),
    }
}
