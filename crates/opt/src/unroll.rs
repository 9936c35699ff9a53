//! Writes out short loops with constant bounds. What their iterations load can then move out of the loop around.
//!
//! Takes the Java stage, and only innermost loops, so a nest takes several rounds. One that seldom runs stays.

use crate::axis::rarity;
use crate::simple_loop::SimpleLoop;
use sunda_analysis::{Nest, Trips};
use sunda_ir::{Function, Loop, Terminator};

const MAX_TRIPS: i64 = 32;
/// The most instructions that one loop may become.
const MAX_SIZE: usize = 800;
/// The most that a kernel may grow by in one round.
const MAX_GROWTH: usize = 2400;

/// Says whether there were any.
pub(crate) fn short_loops(func: &mut Function) -> bool {
    let nest = Nest::new(func);
    let mut growth = 0;
    let is_usual = |&id: &Loop| rarity(func, &nest, nest[id].header) == 1.0;
    for id in Vec::from_iter(nest.innermost_loops().filter(is_usual)) {
        let Some(simple) = SimpleLoop::find(func, &nest, id) else { continue };
        let Some(trips) = few_trips(func, &simple) else { continue };
        let size = trips * simple.size(func);
        if size <= MAX_SIZE && growth + size <= MAX_GROWTH {
            log::debug!("{id} is written out {trips} times");
            growth += size;
            write_out(func, &simple, trips);
        }
    }
    growth > 0
}

fn few_trips(func: &Function, simple: &SimpleLoop) -> Option<usize> {
    let trips = Trips::of(func, &simple.counted);
    let last = trips.last.as_constant()?;
    (trips.holds.is_true() && last < MAX_TRIPS).then(|| last as usize + 1)
}

/// The loop's own blocks are the last iteration, so what follows needs no change.
fn write_out(func: &mut Function, simple: &SimpleLoop, trips: usize) {
    let mut last = simple.preheader;
    let mut args = func[simple.preheader].end.args().to_vec();
    for _ in 1..trips {
        let copy = simple.append_copy(func, last, args);
        last = copy.test;
        args = copy.values(&simple.carried(func));
    }
    func[last].end = Terminator::Jump(simple.header, args);
    func[simple.counted.test].end = Terminator::Jump(simple.exit, Vec::new());
    func[simple.header].entry_state = None;
}
