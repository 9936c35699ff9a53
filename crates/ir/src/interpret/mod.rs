//! The IR's interpreter: what a kernel means, one element after another. Passes and back ends are tested against it.

mod heap;

pub use heap::{Heap, Mode};

use crate::{
    Access, Arena, AtomicOp, Cfg, Function, Guard, Kind, Loops, MathFn, Op, Place, Stamp, Terminator, Value, eval,
};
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

/// Runs the elements `0..args[0]` of a verified function. An element that gives up is left unfinished. There is no
/// memory to allocate, and none to access as bytes.
pub fn run(
    func: &Function,
    heap: &mut Heap,
    args: &[u64],
    math: fn(MathFn, f64, f64) -> f64,
) -> Result<Outcome, Fault> {
    let loops = Loops::new(&Cfg::new(func));
    let elements = &loops[loops.element_loop()];
    let scratch = func.scratch.0.map(|words| vec![0; words as usize]);
    let mut machine =
        Machine { func, heap, args, math, values: SecondaryMap::new(), scratch, outcome: Outcome::default() };
    let (mut block, mut started) = (func.entry(), 0);
    for _ in 0..STEP_LIMIT {
        if block == elements.header {
            started += 1;
        }
        if let Some(guard) = machine.run_insts(&func[block].insts)? {
            let Some(state) = guard.state else { return Ok(Outcome { declined: Some(guard), ..machine.outcome }) };
            let values = func.states[state].values().map(|value| machine.get(value)).collect();
            machine.outcome.gave_up.push(GaveUp { element: started - 1, guard, values });
            if u64::from(started) == args[0] {
                return Ok(machine.outcome);
            }
            block = elements.header;
            machine.values[func[block].params[0]] = started.into();
            continue;
        }
        block = match &func[block].end {
            Terminator::Jump(target, args) => {
                let passed: Vec<u64> = args.iter().map(|&arg| machine.get(arg)).collect();
                func[*target].params.iter().zip(passed).try_for_each(|(&param, bits)| machine.set(param, bits))?;
                *target
            }
            Terminator::Branch(condition, targets) => targets[usize::from(machine.get(*condition) == 0)],
            Terminator::Return => return Ok(machine.outcome),
        };
    }
    Err(Fault::Endless)
}

struct Machine<'a> {
    func: &'a Function,
    heap: &'a mut Heap,
    args: &'a [u64],
    math: fn(MathFn, f64, f64) -> f64,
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
    fn run_insts(&mut self, insts: &[Value]) -> Result<Option<Guard>, Fault> {
        for &value in insts {
            let args: Vec<u64> = self.func[value].args.iter().map(|&arg| self.get(arg)).collect();
            if let (Op::Guard(guard), [0]) = (self.func[value].op, args.as_slice()) {
                return Ok(Some(guard));
            }
            let bits = self.execute(value, &args).ok_or(Fault::Access(value))?;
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

    fn execute(&mut self, value: Value, args: &[u64]) -> Option<u64> {
        let inst = &self.func[value];
        let layout = *self.heap.layout();
        let index = self.func.address(value).get(1).map_or(0, |_| args[1]);
        if let Op::Load(Place::Element(_)) | Op::Store(Place::Element(_)) = inst.op {
            self.heap.read(layout.length(), args[0], 0).filter(|&length| index < length)?;
        }
        if let Some(arena) = inst.op.alias().and_then(Arena::with_alias) {
            let word = self.scratch[arena as usize].get_mut(index as usize)?;
            *word = if inst.op.has_effect() { args[2] } else { *word };
            return Some(inst.stamp.kind().normalize(*word));
        }
        match inst.op {
            Op::Anchor | Op::Guard(_) | Op::FirstAt | Op::LanesOn | Op::Lucky | Op::Undisturbed => Some(1),
            Op::Refine => Some(args[0]),
            Op::Fold(op) => Some(eval::binary(op, inst.stamp.kind(), args[0], args[1])),
            Op::Math(function) => {
                Some((self.math)(function, f64::from_bits(args[0]), f64::from_bits(args[args.len() - 1])).to_bits())
            }
            Op::Length => self.heap.read(layout.length(), args[0], 0),
            Op::ClassOf => self.heap.read(layout.class(), args[0], 0).map(|word| word >> layout.class_word.shift),
            Op::Load(place) => self.heap.load(place, args[0], index),
            Op::Allocate | Op::Random | Op::Fence | Op::KeepAlive => Some(0),
            Op::Atomic(op) => self.atomic(op, inst.stamp.kind(), args),
            Op::Store(place) | Op::Init(place) => self.heap.store(place, args[0], index, *args.last()?).map(|()| 0),
            Op::Read(access) => self.heap.read(access, args[0], index),
            Op::Write(access) => self.heap.write(access, args[0], index, *args.last()?).map(|()| 0),
            Op::Emit => {
                self.outcome.emitted.push(args[0]);
                Some(0)
            }
            op => eval::evaluate(op, self.func.kind(*inst.args.last()?), args),
        }
    }
}
