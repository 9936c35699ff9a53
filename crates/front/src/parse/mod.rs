//! The parser's state, and its passes. A pass assumes the best of loops and calls. If it is proved wrong, it notes
//! that in the [`Hindsight`], and the next pass starts again.

mod arrays;
mod atomics;
mod buffers;
mod calls;
mod classes;
mod control;
mod copies;
mod dynamic;
mod element;
mod escape;
mod fields;
mod guards;
mod guesses;
mod halves;
mod instruction;
mod intrinsics;
mod loops;
mod merge;
mod objects;
mod random;
mod recursion;
mod sites;
mod stack;
mod unify;
mod unseen;
mod values;
mod waiting;

use crate::{Argument, Continuation, Refusal, Request, Sample, Site, Translation, Vm};
use classes::Origin;
use rustc_hash::{FxHashMap, FxHashSet};
use sunda_ir::{BinaryOp, Block, Cause, FrameState, Function, Kind, MethodId, Op, Output, Scope, Stamp, Value};
use sunda_kernel::Capabilities;
use sunda_reason::Construct;

const MAX_PASSES: usize = 40;

/// The path being parsed has ended, and its last block has a terminator or waits for one.
struct Ended;

type Parsed<T = ()> = Result<T, Ended>;

/// What earlier passes have found.
#[derive(Default)]
struct Hindsight {
    loops: FxHashMap<loops::Key, loops::Lesson>,
    /// The methods that call themselves too deeply to be inlined, and the slots of their arguments.
    recursive: Vec<(MethodId, usize)>,
    /// The user's bytecodes that synchronize in a way that lanes may not, and the cause with which they give up.
    left_to_java: FxHashMap<(MethodId, u32), Cause>,
    /// Whether the elements of a parallel stream inside the element may need threads of their own.
    inner_elements_may_wait: bool,
    /// The bytecodes whose ints are guessed, and how large each may be. They are chosen once.
    guessed: FxHashMap<(MethodId, u32), u64>,
    /// Why the latest pass must be thrown away.
    stale: Option<Site>,
    is_hopeless: bool,
}

struct Parser<'a> {
    vm: &'a mut dyn Vm,
    hindsight: &'a mut Hindsight,
    /// There is none when only an operator is looked at.
    request: Option<&'a Request>,
    func: Function,
    /// Where instructions go.
    block: Block,
    /// The inlined frames and the virtual objects, before the bytecode being parsed has taken its operands.
    state: FrameState,
    /// The element's number, and the latch of the element loop.
    index: Value,
    done: Block,
    arguments: Vec<(Argument, Value)>,
    sites: Vec<Site>,
    authors: FxHashMap<MethodId, sites::Author>,
    /// The site of the latest path that gave up.
    gave_up: Option<u32>,
    origins: FxHashMap<Value, Origin>,
    guessable: FxHashMap<Value, guesses::Guessable>,
    /// The operands of each `lcmp`, `fcmp` and `dcmp`, and whether NaN makes it negative.
    three_ways: FxHashMap<Value, (Value, Value, bool)>,
    /// How many of the user's methods with loops have been inlined. An element can go back into those.
    user_loops: usize,
    /// How often something was parsed that must not be taken back, even if no path gets through its call.
    commitments: usize,
    /// The bytecodes so far, each as often as it has been inlined.
    bytecodes: usize,
    recursion: Option<recursion::Recursion>,
    /// As it was when the pass began.
    recursive: Vec<(MethodId, usize)>,
    continuations: Vec<Continuation>,
    updates: Vec<waiting::Update>,
    /// The methods that have been entered, and the bytecodes that some path has got through.
    inlined: FxHashSet<MethodId>,
    parsed: FxHashSet<(MethodId, u32)>,
    /// On a GPU: each draw of `Math.random`, and the user's bytecode that led to it.
    shared_draws: Vec<(Value, Site)>,
    /// A place at which a parallel stream inside the element has been made sequential.
    sequential_stream: Option<Site>,
    /// The frames from which the last sink is called.
    emitters: Vec<(MethodId, u32)>,
    /// Whether an element may give up in order to wait for another.
    may_wait: bool,
}

pub fn translate(vm: &mut dyn Vm, request: &Request) -> Result<Translation, Refusal> {
    let mut hindsight = Hindsight::default();
    let plain = settle(vm, request, &mut hindsight)?;
    if hindsight.guessed.is_empty() {
        return Ok(plain);
    }
    // What the loops have taught would hide the constants.
    let mut guessing = Hindsight { guessed: hindsight.guessed, ..Hindsight::default() };
    settle(vm, request, &mut guessing).or(Ok(plain))
}

/// Makes passes until one is not proved wrong.
fn settle(vm: &mut dyn Vm, request: &Request, hindsight: &mut Hindsight) -> Result<Translation, Refusal> {
    let mut passes = 0;
    loop {
        let translation = Parser::new(vm, hindsight, Some(request)).element_loop(request);
        passes += 1;
        match hindsight.stale.take() {
            None => return translation,
            Some(site) if passes == MAX_PASSES || hindsight.is_hopeless => return Err(Refusal(site)),
            Some(_) => {}
        }
    }
}

/// The operation that `method` of `receiver` applies to its two arguments, if it does nothing else and the
/// operation may be applied in any order.
pub fn operator(vm: &mut dyn Vm, receiver: Sample, method: MethodId, kind: Kind) -> Option<BinaryOp> {
    let mut hindsight = Hindsight::default();
    let mut parser = Parser::new(vm, &mut hindsight, None);
    let this = parser.sampled_argument(Argument::Sink, receiver);
    let operands = [0, 1].map(|index| parser.argument(Argument::Resumed(index), Stamp::any(kind)));
    // A frame to take the result.
    parser.state.scopes.push(Scope { method, bci: 0, locals: Vec::new(), stack: Vec::new() });
    parser.run_root(method, &[this, operands[0], operands[1]]).ok()?;
    let result = parser.pop_value(kind);
    let func = &parser.func;
    let Op::Binary(op) = func[result].op else { return None };
    let harmless =
        func.insts.values().all(|inst| inst.op.is_arithmetic() || matches!(inst.op, Op::Const(_) | Op::Arg(_)));
    let on_operands = operands.iter().all(|operand| func[result].args.contains(operand));
    (harmless && parser.user_loops == 0 && on_operands && op.identity(kind).is_some()).then_some(op)
}

impl<'a> Parser<'a> {
    fn new(vm: &'a mut dyn Vm, hindsight: &'a mut Hindsight, request: Option<&'a Request>) -> Parser<'a> {
        let mut func = Function::new(request.map_or(Output::Nothing, |request| request.output));
        Parser {
            vm,
            request,
            block: func.entry(),
            state: FrameState::default(),
            index: func.int(Kind::I32, 0),
            done: func.new_block(),
            func,
            arguments: Vec::new(),
            sites: Vec::new(),
            authors: FxHashMap::default(),
            gave_up: None,
            origins: FxHashMap::default(),
            guessable: FxHashMap::default(),
            three_ways: FxHashMap::default(),
            user_loops: 0,
            commitments: 0,
            bytecodes: 0,
            recursion: None,
            recursive: hindsight.recursive.clone(),
            continuations: Vec::new(),
            updates: Vec::new(),
            inlined: FxHashSet::default(),
            parsed: FxHashSet::default(),
            shared_draws: Vec::new(),
            sequential_stream: None,
            emitters: Vec::new(),
            may_wait: false,
            hindsight,
        }
    }

    fn capabilities(&self) -> Capabilities {
        self.request.map_or(Capabilities::PROCESSOR, |request| request.capabilities)
    }

    /// Before what only the processor can do.
    fn require_cpu(&mut self, what: Construct) -> Parsed {
        if self.capabilities().on_java_thread {
            return Ok(());
        }
        self.give_up(what)
    }

    /// Before a visible effect.
    fn require_effects(&mut self) -> Parsed {
        match self.request.and_then(|request| request.forbids_effects) {
            Some(crate::NoEffects::Search) => self.give_up(Construct::EffectInSearch),
            Some(crate::NoEffects::NoInterpreter) => self.give_up(Construct::EffectWithoutInterpreter),
            None => Ok(()),
        }
    }
}
