//! The parser: one pass of abstract interpretation over the bytecode of an element.
//!
//! Each module adds the methods of one subject to [`Parser`]. They share these rules:
//!
//! - `state` is the JVM's own state in front of the current bytecode, in terms of the function's values. A bytecode
//!   makes all its guards before it changes that state or has an effect, so the JVM can always run it again.
//! - A method that gives [`Ended`] has closed the current path. Its caller goes on with another one.
//! - A pass assumes the best of loops, calls and atomics. If it is proved wrong, it notes that in the [`Findings`], and
//!   [`passes`] starts again.

mod aliases;
mod arithmetic;
mod arrays;
mod branches;
mod calls;
mod casts;
mod classes;
mod control;
mod dynamic;
mod element;
mod escape;
mod fields;
mod flags;
mod frames;
mod guards;
mod guesses;
mod instruction;
mod keys;
mod loops;
mod merge;
mod new_arrays;
mod objects;
mod passes;
mod records;
mod recursion;
mod samples;
mod scratch;
mod sites;
mod stack;
mod uncompiled;
mod unify;
mod values;
mod waiting;

pub(crate) use arrays::Storage;
pub(crate) use branches::index_stamp;
pub(crate) use objects::reachable;
pub use passes::{operator, translate};
pub(crate) use stack::{slot_count, value_of};
pub(crate) use waiting::Update;

use crate::{Argument, Continuation, Flag, NoEffects, Request, Site, Vm};
use passes::Findings;
use rustc_hash::{FxHashMap, FxHashSet};
use sunda_ir::{Block, ClassId, FrameState, Function, Kind, MethodId, Output, State, Value};
use sunda_kernel::Capabilities;
use sunda_reason::Construct;

/// The path being parsed has ended, and its last block has a terminator or waits for one.
pub(crate) struct Ended;

pub(crate) type Parsed<T = ()> = Result<T, Ended>;

pub(crate) struct Parser<'a> {
    pub vm: &'a mut dyn Vm,
    pub findings: &'a mut Findings,
    /// There is none when only an operator is looked at.
    request: Option<&'a Request>,

    // The current path.
    /// Where instructions go.
    block: Block,
    /// The inlined frames and the virtual objects, before the bytecode being parsed has taken its operands.
    pub state: FrameState,
    recursion: Option<recursion::Recursion>,
    /// The state that all guards take, inside the methods of [`records`].
    pinned: Option<State>,

    // What goes into the translation.
    pub func: Function,
    /// The element's number.
    index: Value,
    /// The latch of the element loop.
    done: Block,
    arguments: Vec<(Argument, Value)>,
    sites: Vec<Site>,
    continuations: Vec<Continuation>,
    flags: Vec<Flag>,
    /// The frames from which the last sink is called.
    emitters: Vec<(MethodId, u32)>,
    /// Whether an element may give up in order to wait for another.
    may_wait: bool,

    // Side tables.
    authors: FxHashMap<MethodId, sites::Author>,
    provenance: FxHashMap<Value, samples::Provenance>,
    own_classes: FxHashMap<Value, Vec<ClassId>>,
    guessable: FxHashMap<Value, guesses::Guessable>,
    three_ways: FxHashMap<Value, arithmetic::ThreeWay>,

    // For decisions about calls.
    /// The site of the latest path that gave up.
    gave_up: Option<u32>,
    /// The same, in a loop that the VM has seen go round and in which no iteration gets to its end.
    stopped_in_loop: Option<u32>,
    /// How many of the program's methods with loops have been inlined. An element can go back into those.
    program_loops: usize,
    /// How often something was parsed that must not be rolled back, even if no path gets through its call.
    rollback_barriers: usize,
    /// The bytecodes so far, each as often as it has been inlined.
    bytecodes: usize,
    /// As they were known when the pass began.
    recursive: Vec<recursion::Recursive>,

    // For the checks at the end of the pass.
    pub updates: Vec<Update>,
    flag_reads: Vec<(Block, Site)>,
    /// On a GPU: each draw of `Math.random`, and the program's bytecode that led to it.
    pub shared_draws: Vec<(Value, Site)>,
    /// A place at which a parallel stream inside the element has been made sequential.
    pub sequential_stream: Option<Site>,
    /// Where the keys of a reduction start, if they are computed.
    keys: Option<keys::Keys>,
    /// The methods that have been entered.
    inlined: FxHashSet<MethodId>,
    /// The bytecodes that some path has got through.
    parsed: FxHashSet<(MethodId, u32)>,
}

impl<'a> Parser<'a> {
    fn new(vm: &'a mut dyn Vm, findings: &'a mut Findings, request: Option<&'a Request>) -> Parser<'a> {
        let mut func = Function::new(request.map_or(Output::Nothing, |request| request.output));
        Parser {
            vm,
            request,
            block: func.entry(),
            state: FrameState::default(),
            recursion: None,
            pinned: None,
            index: func.int(Kind::I32, 0),
            done: func.new_block(),
            func,
            arguments: Vec::new(),
            sites: Vec::new(),
            continuations: Vec::new(),
            emitters: Vec::new(),
            may_wait: false,
            authors: FxHashMap::default(),
            provenance: FxHashMap::default(),
            own_classes: FxHashMap::default(),
            guessable: FxHashMap::default(),
            three_ways: FxHashMap::default(),
            gave_up: None,
            stopped_in_loop: None,
            program_loops: 0,
            rollback_barriers: 0,
            bytecodes: 0,
            recursive: findings.recursive.clone(),
            updates: Vec::new(),
            flags: Vec::new(),
            flag_reads: Vec::new(),
            shared_draws: Vec::new(),
            sequential_stream: None,
            keys: None,
            inlined: FxHashSet::default(),
            parsed: FxHashSet::default(),
            findings,
        }
    }

    pub fn capabilities(&self) -> Capabilities {
        self.request.map_or(Capabilities::PROCESSOR, |request| request.capabilities)
    }

    /// Before what only the processor can do.
    pub fn require_cpu(&mut self, what: Construct) -> Parsed {
        debug_assert!(what.is_gpu_only());
        if self.capabilities().on_java_thread { Ok(()) } else { self.give_up(what) }
    }

    /// Before a visible effect.
    pub fn require_effects(&mut self) -> Parsed {
        self.require_own_frames()?;
        match self.request.and_then(|request| request.forbids_effects) {
            Some(NoEffects::Search) => self.give_up(Construct::EffectInSearch),
            Some(NoEffects::Ordered) => self.give_up(Construct::EffectBeforeOrderedStage),
            Some(NoEffects::NoInterpreter) => self.give_up(Construct::EffectWithoutInterpreter),
            None => Ok(()),
        }
    }
}
