//! The IR's interpreter: what a kernel means, one element after another. Passes and back ends are tested against it.

mod heap;

pub use heap::{Heap, Mode};

use crate::{Access, AtomicOp, Block, Cfg, Function, Guard, JavaType, Kind, Loops, MathFn, Op, Place, Stamp};
use crate::{Terminator, Value, alias, eval};
use cranelift_entity::SecondaryMap;

/// An element whose guard failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GaveUp {
    pub element: u32,
    pub guard: Guard,
    /// The values of the guard's frame state, in the order of [`crate::FrameState::values`].
    pub values: Vec<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// The guard in front of the element loop that failed, so that no element ran.
    pub declined: Option<Guard>,
    pub emitted: Vec<u64>,
    pub gave_up: Vec<GaveUp>,
}

/// A mistake in the function, which compiled code would turn into a crash or a hang.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("{0} touches memory outside its object")]
    Access(Value),
    #[error("{0} lies outside its stamp")]
    Stamp(Value),
    #[error("the kernel ran for more than {STEP_LIMIT} blocks")]
    Endless,
}

const STEP_LIMIT: u32 = 10_000_000;

/// What a [`Tracer`] is told.
#[derive(Clone, Copy, Debug)]
pub enum Event {
    /// Control has gone from one block to another, whose parameters have their new values.
    Entered { from: Block, to: Block },
    /// A load or a store has touched so many bytes. Each arena of scratch memory has its own addresses, from 0.
    Accessed { inst: Value, address: u64, bytes: u32 },
}

/// It gets each event, and a way to read what the values are at that moment.
pub type Tracer<'a> = &'a mut dyn FnMut(Event, &dyn Fn(Value) -> u64);

/// Computes a function of `Math`. One that has one operand gets it twice.
pub type Math = fn(MathFn, f64, f64) -> f64;

/// Runs the elements `0..args[0]` of a verified function. An element that gives up is left unfinished. There is no
/// memory to allocate, and native memory must lie in the heap.
pub fn run(func: &Function, heap: &mut Heap, args: &[u64], math: Math) -> Result<Outcome, Fault> {
    trace(func, heap, args, math, &mut |_, _| {})
}

/// The same as [`run`], and tells a tracer what happens.
pub fn trace(func: &Function, heap: &mut Heap, args: &[u64], math: Math, tracer: Tracer) -> Result<Outcome, Fault> {
    let loops = Loops::new(&Cfg::new(func));
    let elements = &loops[loops.element_loop()];
    let scratch = func.scratch.0.map(|words| vec![0; words as usize]);
    let mut machine =
        Machine { func, heap, args, math, values: SecondaryMap::new(), scratch, outcome: Outcome::default() };
    let mut block = func.entry();
    let mut started = 0;
    for _ in 0..STEP_LIMIT {
        if block == elements.header {
            started += 1;
        }
        let next = match (machine.run_insts(&func[block].insts, tracer)?, &func[block].end) {
            (Some(guard), _) => {
                let Some(state) = guard.state else { return Ok(Outcome { declined: Some(guard), ..machine.outcome }) };
                let values = func.states[state].values().map(|value| machine.get(value)).collect();
                machine.outcome.gave_up.push(GaveUp { element: started - 1, guard, values });
                if u64::from(started) == args[0] {
                    return Ok(machine.outcome);
                }
                machine.values[func[elements.header].params[0]] = started.into();
                elements.header
            }
            (None, Terminator::Jump(target, args)) => {
                let passed: Vec<u64> = args.iter().map(|&arg| machine.get(arg)).collect();
                func[*target].params.iter().zip(passed).try_for_each(|(&param, bits)| machine.set(param, bits))?;
                *target
            }
            (None, Terminator::Branch(condition, targets)) => targets[usize::from(machine.get(*condition) == 0)],
            (None, Terminator::Return) => return Ok(machine.outcome),
        };
        tracer(Event::Entered { from: block, to: next }, &|value| machine.get(value));
        block = next;
    }
    Err(Fault::Endless)
}

struct Machine<'a> {
    func: &'a Function,
    heap: &'a mut Heap,
    args: &'a [u64],
    math: Math,
    values: SecondaryMap<Value, u64>,
    scratch: [Vec<u64>; 3],
    outcome: Outcome,
}

impl Machine<'_> {
    fn get(&self, value: Value) -> u64 {
        match self.func[value].op {
            Op::Const(bits) => bits,
            Op::Arg(index) => self.func.kind(value).normalize(self.args[index as usize]),
            _ => self.values[value],
        }
    }

    fn set(&mut self, value: Value, bits: u64) -> Result<(), Fault> {
        let stamp = self.func[value].stamp;
        let out_of_range = stamp.range().is_some_and(|(lo, hi)| !(lo..=hi).contains(&(bits as i64).into()));
        if out_of_range || (stamp.is_non_null() && bits == 0) {
            return Err(Fault::Stamp(value));
        }
        self.values[value] = bits;
        Ok(())
    }

    /// Gives the guard that failed, if one did.
    fn run_insts(&mut self, insts: &[Value], tracer: Tracer) -> Result<Option<Guard>, Fault> {
        for &value in insts {
            let args: Vec<u64> = self.func[value].args.iter().map(|&arg| self.get(arg)).collect();
            if let (Op::Guard(guard), [0]) = (self.func[value].op, args.as_slice()) {
                return Ok(Some(guard));
            }
            let bits = match self.access_of(value) {
                Some(access) => {
                    let address = self.address(value, access, &args).ok_or(Fault::Access(value))?;
                    let bytes = access.arena().map_or(access.stamp.size_in_bytes(), |arena| arena.word_size() as u32);
                    tracer(Event::Accessed { inst: value, address, bytes }, &|value| self.get(value));
                    self.load_or_store(value, access, address, &args)
                }
                None => self.execute(value, &args),
            };
            let bits = bits.ok_or(Fault::Access(value))?;
            self.set(value, bits)?;
        }
        Ok(None)
    }

    fn atomic(&mut self, op: AtomicOp, kind: Kind, args: &[u64]) -> Option<u64> {
        let access = Access { offset: args[1].try_into().ok()?, stamp: Stamp::any(kind), alias: 0 };
        let old = self.heap.read(access, args[0], 0)?;
        let new = match op {
            AtomicOp::Add => old.wrapping_add(args[2]),
            AtomicOp::SwapIf if old == args[3] => args[2],
            _ => old,
        };
        self.heap.write(access, args[0], 0, new).map(|()| old)
    }

    fn access_of(&self, inst: Value) -> Option<Access> {
        match self.func[inst].op {
            Op::Load(place) | Op::Store(place) | Op::Init(place) => Some(self.heap.layout().access(place)),
            Op::Read(access) | Op::Write(access) => Some(access),
            _ => None,
        }
    }

    fn address(&self, inst: Value, access: Access, args: &[u64]) -> Option<u64> {
        let Some(&index) = self.func.address(inst).get(1) else { return heap::element_address(access, args[0], 0) };
        if let Op::Load(Place::Element(_)) | Op::Store(Place::Element(_)) = self.func[inst].op {
            self.heap.read(self.heap.layout().length(), args[0], 0).filter(|&length| args[1] < length)?;
        }
        match access.arena() {
            Some(arena) => args[1].checked_mul(arena.word_size() as u64),
            None if access.alias == alias::NATIVE => Some(args[1]),
            None if self.func.kind(index) == Kind::I64 => args[0].checked_add(args[1]),
            None => heap::element_address(access, args[0], args[1]),
        }
    }

    fn load_or_store(&mut self, inst: Value, access: Access, address: u64, args: &[u64]) -> Option<u64> {
        let stored = args.last().filter(|_| self.func[inst].op.has_effect());
        if let Some(arena) = access.arena() {
            let word = self.scratch[arena as usize].get_mut(address as usize / arena.word_size())?;
            *word = stored.copied().unwrap_or(*word);
            return Some(self.func.kind(inst).normalize(*word));
        }
        match stored {
            Some(&bits) => self.heap.write_at(access.stamp, address, bits).map(|()| 0),
            None => self.heap.read_at(access.stamp, address),
        }
    }

    /// Any instruction but a load or a store.
    fn execute(&mut self, value: Value, args: &[u64]) -> Option<u64> {
        let inst = &self.func[value];
        let layout = *self.heap.layout();
        match inst.op {
            Op::Anchor | Op::Guard(_) | Op::FirstAt | Op::LanesOn | Op::Lucky | Op::Undisturbed => Some(1),
            Op::Refine => Some(args[0]),
            Op::Fold(op) => Some(eval::binary(op, inst.stamp.kind(), args[0], args[1])),
            Op::Math(function) => {
                Some((self.math)(function, f64::from_bits(args[0]), f64::from_bits(args[args.len() - 1])).to_bits())
            }
            Op::Length => self.heap.read(layout.length(), args[0], 0),
            Op::ClassOf => self.heap.read(layout.class(), args[0], 0).map(|word| word >> layout.class_word.shift),
            Op::Allocate | Op::Random | Op::Fence | Op::KeepAlive | Op::LaneScratch => Some(0),
            Op::Disjoint => {
                let [one, other] = [0, args.len() - 1].map(|nth| self.heap.elements(JavaType::Object, args[nth]));
                let times = |object: &u64| other.iter().filter(|&it| it == object).count();
                Some(one.iter().all(|object| *object == 0 || times(object) == usize::from(args.len() == 1)).into())
            }
            Op::Atomic(op) => self.atomic(op, inst.stamp.kind(), args),
            Op::Emit => {
                self.outcome.emitted.push(args[0]);
                Some(0)
            }
            op => eval::evaluate(op, self.func.kind(*inst.args.last()?), args),
        }
    }
}
