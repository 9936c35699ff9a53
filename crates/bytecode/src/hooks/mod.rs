//! Gives the numeric loops of a class a way into the agent, by adding code to their methods and nothing else.
//!
//! Each loop gets a number, and a new local: its *fuel*, which is how many iterations Java is to run before it asks
//! again. Inside the loop stands a *gate*, and behind the method's code a *stub*:
//!
//! ```text
//! header: if (!test) goto exit;
//!         if (SundaLoops.isOn(number) && --fuel < 0) goto stub;
//!         ...
//! exit:   fuel = SundaLoops.left(fuel, number);
//!         ...
//! stub:   if ((fuel = SundaLoops.ask(fuel, number)) > 0) goto header;
//!         locals = SundaLoops.open().put(input)...put(input).run();
//!         if (locals.isExit()) { output = locals.take(); ...; goto exit; }
//!         output = locals.take(); ...; fuel = locals.fuel(); goto header;
//! ```
//!
//! HotSpot's compilers take `isOn` for a constant, so a loop whose gate is closed is compiled as if it had none.
//! That holds only if the header still ends in the loop's test: C2 rotates loops by that, before it folds anything, and
//! one that it has not rotated can be ten times slower. So the gate has one of three [places](Gate).
//!
//! - [`scan`] passes over most classes quickly, and [`choose`] says which loops of the others get hooks.
//! - [`plan`] finds a loop's inputs and exits, [`stub`] writes its code, and [`splice`] puts that into the method.
//! - [`erase`] takes the hooks out again for those who read the method, and [`excerpt`] cuts a loop out of it.

mod choose;
mod erase;
mod excerpt;
mod plan;
mod scan;
mod splice;
mod stub;

pub use scan::without_constants;

use crate::edits::Edits;
use crate::{ClassFile, Error};
use std::ops::Range;
use sunda_ir::Kind;

/// The class that hooks call.
pub const LOOPS_CLASS: &str = "java/lang/invoke/SundaLoops";

/// Which of a class's loops are wanted.
#[derive(Clone, Copy)]
pub enum Selection<'a> {
    /// Those that compute, and those that start parallel streams.
    Numeric,
    /// All in the methods of this name.
    InMethods(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Local {
    pub slot: u16,
    pub kind: Kind,
}

/// Where a loop's gate stands. From each, the stub can go on at the header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    /// The test has no effect, so it may be made again.
    BehindTest,
    /// In front of the jump back. The first iteration then always runs in Java.
    AtEnd,
    /// The loop is tested at its end.
    AtHeader,
}

/// Where a method goes on behind its loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Jump(u32),
    Return(Option<Kind>),
    /// At a handler outside the loop.
    Throw,
}

#[derive(Clone, Debug)]
pub struct Exit {
    pub way: Way,
    /// The stub takes these, and then the result or the exception. Some may be dead.
    pub outputs: Vec<Local>,
}

/// Its bytecode indexes are those of the patched method.
#[derive(Clone, Debug)]
pub struct HookedLoop {
    pub number: u16,
    /// If not, it has a hook only because it starts parallel streams, whose data might stay on a GPU.
    pub is_numeric: bool,
    pub range: Range<u32>,
    pub gate: Gate,
    pub gate_range: Range<u32>,
    /// The locals that it needs. It writes only the first so many, which the stub takes back on its way to the header.
    pub inputs: Vec<Local>,
    pub carried: usize,
    pub exits: Vec<Exit>,
}

pub struct HookedMethod {
    pub bytecode: Vec<u8>,
    /// Outer ones come first.
    pub loops: Vec<HookedLoop>,
}

pub struct HookedClass {
    pub class_file: Vec<u8>,
    pub methods: Vec<HookedMethod>,
}

/// Gives `None` if no loop gets a hook. `number` gives a new one for a loop, if any are left.
pub fn hook_loops(
    class_file: &[u8],
    selection: Selection,
    number: &mut dyn FnMut() -> Option<u16>,
) -> Result<Option<HookedClass>, Error> {
    if matches!(selection, Selection::Numeric) && !scan::may_have_numeric_loop(class_file)? {
        return Ok(None);
    }
    let class = ClassFile::parse(class_file)?;
    // Another agent may have taken a patched class, and be defining it again.
    if (0..class.pool.count()).any(|index| class.pool.class_name(index) == Ok(LOOPS_CLASS)) {
        return Ok(None);
    }
    let mut edits = Edits::new(&class);
    let mut hooked = Vec::new();
    for chosen in choose::methods(&class, selection)? {
        let Some(numbers) = chosen.loops.iter().map(|_| number()).collect::<Option<Vec<u16>>>() else { break };
        let (attribute, method) = splice::code_attribute(&class, &chosen, &numbers, &mut edits)?;
        edits.replace(chosen.body.attribute.clone(), attribute);
        hooked.push(method);
    }
    Ok(if hooked.is_empty() {
        None
    } else {
        Some(HookedClass { class_file: edits.apply(class_file)?, methods: hooked })
    })
}
