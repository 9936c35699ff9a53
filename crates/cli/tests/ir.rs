//! The functions of `tests/ir`, with no JVM. The IR's interpreter is the oracle for each layout and each lane width.
//!
//! A line `; run COUNT ARG... [gives_up N]` is one launch. `TYPE*LENGTH` is an array of small random numbers.

use std::path::Path;
use sunda_host::{Arg, Handle, Host, Routine};
use sunda_ir::interpret::{self, Heap, Mode};
use sunda_ir::{Function, JavaType, Kind, MathFn, Output, eval, text, verify};
use sunda_kernel::{Context, Dump, Job, MAX_LANES, MathMode, Target, Tuning};

const MODES: [(Mode, u32); 4] =
    [(Mode::Compressed, 16), (Mode::WideRefs, 4), (Mode::WideRefsAndClasses, 32), (Mode::CompactHeaders, 8)];

/// A heap that never moves, so a handle is an address.
struct Still(u64);

// SAFETY: handles are the addresses of objects, and kernels without load checks ask for nothing else.
unsafe impl Host for Still {
    fn enter(&mut self, context: &mut Context) {
        context.poll_word = &raw const self.0 as u64;
    }

    fn leave(&mut self) {}

    fn address(&mut self, handle: Handle) -> u64 {
        handle
    }

    fn hold(&mut self, _: usize, address: u64) -> Handle {
        address
    }

    fn load(&mut self, _: Handle, _: u64) -> Handle {
        unreachable!()
    }

    fn load_element(&mut self, _: Handle, _: u32) -> Handle {
        unreachable!()
    }

    fn try_store(&mut self, _: u64, _: u64, _: u64) -> bool {
        unreachable!()
    }

    fn store(&mut self, _: Handle, _: u64, _: Handle) {
        unreachable!()
    }

    fn try_allocate(&mut self, _: u64, _: i32) -> Option<u64> {
        unreachable!()
    }

    fn allocate(&mut self, _: Handle, _: i32) -> Handle {
        unreachable!()
    }

    fn length(&mut self, _: Handle) -> u32 {
        unreachable!()
    }

    fn release(&mut self, _: Handle) {}

    fn routine(&self, _: MathFn) -> Option<Routine> {
        None
    }
}

struct Launch {
    heap: Heap,
    args: Vec<u64>,
    arrays: Vec<(JavaType, u64)>,
}

#[derive(Debug, PartialEq)]
struct Effects {
    arrays: Vec<Vec<u64>>,
    emitted: Vec<u64>,
    gave_up: Vec<u32>,
}

impl Launch {
    fn new(mode: Mode, words: &str) -> Launch {
        let (mut heap, mut random, mut arrays) = (Heap::new(mode, 1 << 16), fastrand::Rng::with_seed(7), Vec::new());
        let arg = |word: &str| {
            let Some((ty, length)) = word.split_once('*') else { return word.parse::<i64>().unwrap() as u64 };
            let ty: JavaType = ty.parse().unwrap();
            let number = |_| eval::convert(Kind::I32, ty.kind(), random.u64(1..40));
            let array = heap.new_array(1, ty, &(0..length.parse().unwrap()).map(number).collect::<Vec<_>>());
            arrays.push((ty, array));
            array
        };
        Launch { args: words.split_whitespace().map(arg).collect(), heap, arrays }
    }

    /// Values that may be combined in any order are compared by their result.
    fn effects(&self, output: Output, emitted: Vec<u64>, gave_up: Vec<u32>) -> Effects {
        let emitted = match output {
            Output::Reduce(op, kind) => {
                emitted.into_iter().reduce(|x, y| eval::binary(op, kind, x, y)).into_iter().collect()
            }
            _ => emitted,
        };
        Effects {
            arrays: self.arrays.iter().map(|&(ty, array)| self.heap.elements(ty, array)).collect(),
            emitted,
            gave_up,
        }
    }

    fn interpret(mut self, func: &Function) -> Effects {
        let outcome = interpret::run(func, &mut self.heap, &self.args, |_, _, _| f64::NAN).unwrap();
        self.effects(func.output, outcome.emitted, outcome.gave_up.iter().map(|gave_up| gave_up.element).collect())
    }

    /// A kernel stops after a vector in which a lane gave up, so those that do must lie in the last one.
    fn in_lanes(self, func: &Function, lanes: u32) -> Effects {
        let (layout, tuning) = (*self.heap.layout(), Tuning { lanes: Some(lanes), ..Tuning::default() });
        let job =
            Job { func: func.clone(), layout, target: Target::Cpu, math: MathMode::Exact, resumes: false, tuning };
        let kernel = sunda_cpu::load(sunda_llvm::compile_for_cpu(job, Dump(None)).unwrap()).unwrap();
        let args: Vec<Arg> = self.args.iter().copied().map(Arg::Bits).collect();
        let mut buffer = vec![0u64; self.args[0] as usize + MAX_LANES];
        // SAFETY: the arguments are the file's own, and the buffer has room.
        let ran = unsafe { sunda_cpu::Launcher::new(&kernel, &mut Still(0)).run(&args, buffer.as_mut_ptr().cast()) };
        assert_eq!((ran.declined, u64::from(ran.started)), (None, self.args[0]));
        let emitted = match func.output {
            Output::Reduce(_, kind) => vec![kind.normalize(ran.reduced)],
            _ => buffer[..ran.emitted as usize].to_vec(),
        };
        self.effects(func.output, emitted, ran.gave_up.iter().map(|gave_up| gave_up.element).collect())
    }
}

#[test]
fn lanes_do_what_the_interpreter_does() {
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/ir").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let source = std::fs::read_to_string(&path).unwrap();
        let func = text::parse(&source).unwrap();
        verify(&func).unwrap();
        let reread = text::parse(&func.to_string()).unwrap();
        let runs: Vec<&str> = source.lines().filter_map(|line| line.strip_prefix("; run ")).collect();
        assert!(!runs.is_empty(), "{path:?} has no run");
        for (run, (mode, lanes)) in runs.into_iter().flat_map(|run| MODES.map(|mode| (run, mode))) {
            let (words, gives_up) = run.split_once("gives_up ").unwrap_or((run, "0"));
            let expected = Launch::new(mode, words).interpret(&func);
            assert_eq!(expected.gave_up.len().to_string(), gives_up, "{path:?}: {run}");
            assert_eq!(Launch::new(mode, words).interpret(&reread), expected, "{path:?}, printed and read: {run}");
            assert_eq!(Launch::new(mode, words).in_lanes(&func, lanes), expected, "{path:?} in {lanes} lanes: {run}");
        }
    }
}

#[test]
fn the_verifier_names_what_is_wrong() {
    let sound = include_str!("../../../tests/ir/sum.ir");
    let faults = [
        ("add i one", "add i a", "wrong operands"),
        ("jump element next", "jump element", "arguments do not fit"),
        (" at before", "", "lacks a frame state"),
        ("locals a i", "locals a x", "is used where it is not defined"),
    ];
    for (right, wrong, problem) in faults {
        let error = verify(&text::parse(&sound.replace(right, wrong)).unwrap()).unwrap_err();
        assert!(error.problem.contains(problem), "{error}");
    }
}
