//! Exits that come after an element's loops, as in `results.add(solve(i))` on a synchronized list.
//!
//! Such an element is *split*: its loops run in lanes, and the JVM finishes the rest from its frame. Every element may
//! leave there without making the kernel unfit, as long as the loops take some time. The race decides whether that
//! pays.

use crate::state::agent;
use rustc_hash::FxHashMap;
use std::time::Duration;
use sunda_hotspot::Symbols;
use sunda_ir::{Block, Cause, Cfg, Function, Loops, Scope};

/// An exit is late after so many instructions of the front end's. Java takes about a microsecond for them.
const LEAST_WORK: f64 = 4000.0;
/// A profile counts no more rounds than the first. Such a loop, or one without a profile, is taken to have the second.
const MOST_COUNTED_TRIPS: u32 = 1024;
const MANY_TRIPS: f64 = 65536.0;
/// Finishing takes some microseconds, which a shorter element could not win back.
const LEAST_ELEMENT: Duration = Duration::from_micros(6);
/// Java takes less for any instruction. So if an element takes longer, most of its work lies behind the exit.
const MOST_PER_INSTRUCTION: Duration = Duration::from_nanos(2);

/// Lanes that take less for each element cannot have saved Java the time that finishing takes.
const LEAST_IN_LANES: Duration = Duration::from_nanos(200);

/// Whether a launch of so many elements has done enough for their late exits to be borne. Loops that were long when
/// Java was last timed may be short by now, and the race would not see that for a while.
pub fn are_borne(launch: Duration, elements: u32) -> bool {
    agent().options.eager || launch >= LEAST_IN_LANES * elements
}

/// By the site of each late exit, about how many instructions run before it.
#[derive(Default)]
pub struct LateExits(FxHashMap<u32, f64>);

impl LateExits {
    pub fn of(func: &Function, symbols: &Symbols) -> LateExits {
        let cfg = Cfg::new(func);
        let loops = Loops::new(&cfg);
        let trips = |header: Block| {
            func[header].trips.filter(|&trips| trips < MOST_COUNTED_TRIPS).map_or(MANY_TRIPS, f64::from)
        };
        let inner_loops = |block: Block| loops.around(block).filter(|&id| loops[id].parent.is_some());
        let rounds = |block: Block| inner_loops(block).map(|id| trips(loops[id].header)).product::<f64>();
        // A path that gives up never goes round again, so only the bytecode shows that it lies in a loop.
        let is_in_loop = |scope: &Scope| {
            let code = symbols.bodies.get(scope.method.0 as usize).and_then(|body| body.code.as_ref().ok());
            code.is_none_or(|code| code.is_in_loop(scope.bci))
        };

        // Each block has the work of the longest path to its end.
        let mut work: FxHashMap<Block, f64> = FxHashMap::default();
        let mut exits = FxHashMap::default();
        for &block in &cfg.order {
            let before = cfg.forward_preds(block).map(|pred| work[&pred]).fold(0.0, f64::max);
            work.insert(block, before + rounds(block) * func[block].insts.len() as f64);
            let guards = func[block].insts.iter().filter_map(|&inst| func[inst].op.guard());
            for guard in guards.filter(|guard| guard.cause == Cause::Unsupported) {
                let is_midway = guard.state.is_none_or(|state| func.states[state].scopes.iter().any(is_in_loop));
                let least = exits.entry(guard.site).or_insert(f64::INFINITY);
                *least = least.min(if is_midway { 0.0 } else { before });
            }
        }
        exits.retain(|_, work| *work >= LEAST_WORK);
        LateExits(exits)
    }

    pub fn contains(&self, site: u32) -> bool {
        self.0.contains_key(&site)
    }

    /// Whether a kernel that all elements leave at this site could well win, if Java takes so long for each.
    pub fn could_pay(&self, site: u32, element: Duration) -> bool {
        let is_most_of_it = |&work: &f64| work >= element.div_duration_f64(MOST_PER_INSTRUCTION);
        element >= LEAST_ELEMENT && self.0.get(&site).is_some_and(is_most_of_it)
    }
}
