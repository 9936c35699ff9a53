//! One launch of a function, on the interpreter or in lanes.

use std::process::Stdio;
use sunda_device::{Call, Device, Kernel};
use sunda_host::Arg;
use sunda_host::still::Still;
use sunda_ir::interpret::{self, Heap, Mode};
use sunda_ir::{Function, JavaType, Kind, Output, eval};
use sunda_kernel::{Compiled, Isa, Job, MathMode, Style, Tuning};
use sunda_wire::Compiler;

/// On AArch64 too it is this machine's own.
const COMPILER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/release/sunda-compiler");

const fn tuning(isa: Isa, lanes: u32, refills: bool) -> Tuning {
    let isa = Some(if cfg!(target_arch = "aarch64") { Isa::Neon } else { isa });
    let style = Style { is_turned: false, refills, doublings: 0, splits_borders: true };
    Tuning { isa, lanes: Some(lanes), style, short_leaves: 0, force_deopt: None }
}

pub const KINDS: [(Mode, Tuning); 4] = [
    (Mode::Compressed, tuning(Isa::Avx512, 16, false)),
    (Mode::WideRefs, tuning(Isa::Avx2, 4, true)),
    (Mode::WideRefsAndClasses, tuning(Isa::Avx512, 32, true)),
    (Mode::CompactHeaders, tuning(Isa::Avx2, 8, false)),
];

fn compile(job: &Job) -> Compiled {
    Compiler::start(COMPILER.as_ref(), Stdio::inherit()).unwrap().compile(job, None).unwrap()
}

/// Mostly one of those at which arithmetic goes wrong.
fn awkward(random: &mut fastrand::Rng, kind: Kind) -> u64 {
    let floats = [0.0, 0.5, 1.5, 2.5, 1e-40, 1e-310, 2f64.powi(31), 2f64.powi(63), f64::INFINITY, f64::NAN];
    let (sign, near) = (if random.bool() { 1 } else { -1 }, random.i64(-1..=1));
    match random.u8(..4) {
        0 => kind.normalize(random.u64(..)),
        _ if kind.is_float() => {
            eval::convert(Kind::F64, kind, (sign as f64 * random.choice(floats).unwrap()).to_bits())
        }
        _ => kind.normalize(
            random.choice([0, 1 << 5, 1 << 31, i64::MIN]).unwrap().wrapping_add(near).wrapping_mul(sign) as u64,
        ),
    }
}

pub struct Launch {
    heap: Heap,
    args: Vec<u64>,
    arrays: Vec<(JavaType, u64)>,
}

#[derive(Debug, PartialEq)]
pub struct Effects {
    arrays: Vec<Vec<u64>>,
    emitted: Vec<u64>,
    pub gave_up: Vec<u32>,
}

impl Launch {
    /// `TYPE*LENGTH` is an array of small random numbers, and `TYPE!LENGTH` one of awkward numbers.
    pub fn new(mode: Mode, words: &str) -> Launch {
        let (mut heap, mut random, mut arrays) = (Heap::new(mode, 1 << 18), fastrand::Rng::with_seed(7), Vec::new());
        let arg = |word: &str| {
            let Some((ty, length)) = word.split_once(['*', '!']) else { return word.parse::<i64>().unwrap() as u64 };
            let ty: JavaType = ty.parse().unwrap();
            let number = |_| match word.contains('!') {
                true => awkward(&mut random, ty.kind()),
                false => eval::convert(Kind::I32, ty.kind(), random.u64(1..40)),
            };
            let array = heap.new_array(1, ty, &(0..length.parse().unwrap()).map(number).collect::<Vec<_>>());
            arrays.push((ty, array));
            array
        };
        Launch { args: words.split_whitespace().map(arg).collect(), heap, arrays }
    }

    /// Values that may be combined in any order are compared by their result. All NaNs count as one value.
    fn effects(&self, output: Output, emitted: Vec<u64>, gave_up: Vec<u32>) -> Effects {
        let emitted = match output {
            Output::Reduce(op, kind) => {
                emitted.into_iter().reduce(|x, y| eval::binary(op, kind, x, y)).into_iter().collect()
            }
            _ => emitted,
        };
        let elements = |&(ty, array): &(JavaType, u64)| {
            let is_nan =
                |bits| ty.kind().is_float() && f64::from_bits(eval::convert(ty.kind(), Kind::F64, bits)).is_nan();
            self.heap.elements(ty, array).into_iter().map(|bits| if is_nan(bits) { u64::MAX } else { bits }).collect()
        };
        Effects { arrays: self.arrays.iter().map(elements).collect(), emitted, gave_up }
    }

    pub fn interpret(mut self, func: &Function) -> Effects {
        let outcome = interpret::run(func, &mut self.heap, &self.args, |_, _, _| f64::NAN).unwrap();
        self.effects(func.output, outcome.emitted, outcome.gave_up.iter().map(|gave_up| gave_up.element).collect())
    }

    /// A kernel stops after a vector in which a lane gave up, so those that do must lie in the last one.
    /// It is asked to pause at every poll.
    pub fn in_lanes(self, func: &Function, tuning: Tuning) -> Effects {
        let layout = *self.heap.layout();
        let job = Job {
            func: func.clone(),
            layout,
            device: sunda_cpu::DEVICE.name().into(),
            capabilities: sunda_cpu::DEVICE.capabilities(),
            math: MathMode::Exact,
            traces: Vec::new(),
            resumes: false,
            tuning,
            failed_checks: Vec::new(),
        };
        let kernel = Kernel::load(&sunda_cpu::DEVICE, compile(&job)).unwrap();
        let args: Vec<Arg> = self.args.iter().copied().map(Arg::Bits).collect();
        let mut buffer = Vec::new();
        let call = Call {
            kernel: &kernel,
            args: &args,
            host: &mut Still::new(&self.heap, true),
            layout,
            has_place: &|_, _| true,
            forced_exits: None,
            tolerated_exits: Some(0),
            baseline: None,
            resident: None,
            buffer: &mut buffer,
            usage: &mut Default::default(),
        };
        // SAFETY: the arguments are the file's own.
        let ran = unsafe { call.run() }.unwrap();
        assert_eq!((ran.declined, u64::from(ran.started)), (None, self.args[0]));
        let emitted = match func.output {
            Output::Reduce(_, kind) => vec![kind.normalize(ran.reduced)],
            _ => buffer[..ran.emitted as usize].to_vec(),
        };
        self.effects(func.output, emitted, ran.gave_up.iter().map(|gave_up| gave_up.element).collect())
    }
}
