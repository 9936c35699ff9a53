//! Runs a differential fuzzer on all cores, for as long as asked.

use crate::java::{beside, root};
use anyhow::{Result, ensure};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};
use sunda_devices::Target;
use sunda_fuzz::{ir, java, machine};
use sunda_reason::Reason;
use sunda_wire::Compiler;

/// After so many, no further case starts.
const MAX_FAILURES: u64 = 3;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Subject {
    /// Programs of parallel streams, against the plain JVM
    Java,
    /// Programs of plain loops and sequential streams, against the plain JVM
    Loops,
    /// Functions of the IR, through the passes and now and then a back end
    Ir,
    /// Functions of the IR, each through a back end too
    BackEnds,
}

impl Subject {
    fn is_java(self) -> bool {
        matches!(self, Subject::Java | Subject::Loops)
    }
}

#[derive(clap::Args)]
pub struct Fuzz {
    subject: Subject,
    #[arg(default_value_t = 10.0)]
    minutes: f64,
    /// The first seed; by default a random one
    #[arg(long)]
    seed: Option<u64>,
    /// Stop after this many seeds
    #[arg(long, default_value_t = u64::MAX)]
    seeds: u64,
    /// The device for all seeds; by default each chooses its own
    #[arg(long)]
    device: Option<String>,
    /// Leave a failing program as large as it is
    #[arg(long)]
    no_shrink: bool,
}

/// What has run, by name.
type Tally = Mutex<std::collections::BTreeMap<String, usize>>;

fn count(tally: &Tally, what: impl ToString, more: usize) {
    tally.lock().into_iter().for_each(|mut tally| *tally.entry(what.to_string()).or_default() += more);
}

impl Fuzz {
    pub fn run(&self) -> Result<()> {
        ensure!(self.device.iter().all(|name| Target::named(name).is_some()), "there is no such device");
        let (first, end) = (
            self.seed.unwrap_or(fastrand::u32(..).into()),
            Instant::now() + Duration::try_from_secs_f64(60.0 * self.minutes)?,
        );
        let (taken, failures, tally) = (AtomicU64::new(0), AtomicU64::new(0), Tally::default());
        println!("Seeds start at {first}.");
        let work = || -> Result<()> {
            let mut compiler = machine::compiler()?;
            while Instant::now() < end && failures.load(Relaxed) < MAX_FAILURES {
                let Ok(nth) = taken.fetch_update(Relaxed, Relaxed, |nth| (nth < self.seeds).then_some(nth + 1)) else {
                    break;
                };
                let seed = first + nth;
                let failure = if self.subject.is_java() {
                    self.java(seed, &tally)?
                } else {
                    self.ir(seed, &tally, &mut compiler)
                };
                if let Some((error, extension, text)) = failure {
                    compiler = machine::compiler()?;
                    if !self.subject.is_java() && matches!(error.downcast_ref(), Some(Reason::CompilerLimit(_))) {
                        count(&tally, "functions past the compiler's limits", 1);
                        continue;
                    }
                    let path = format!("target/fuzz/{seed}.{extension}");
                    std::fs::create_dir_all(root().join("target/fuzz"))?;
                    std::fs::write(root().join(&path), text)?;
                    println!("Seed {seed} fails, and is in {path}: {error:#}");
                    failures.fetch_add(1, Relaxed);
                }
            }
            Ok(())
        };
        let threads = std::thread::available_parallelism()?.get();
        std::thread::scope(|scope| {
            let all: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
            all.into_iter()
                .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })?;
        println!("{} seeds ran.", taken.into_inner());
        tally.into_inner()?.into_iter().for_each(|(what, count)| println!("{count:9} {what}"));
        ensure!(failures.load(Relaxed) == 0, "{failures:?} failed");
        Ok(())
    }

    fn java(&self, seed: u64, tally: &Tally) -> Result<Option<Failure>> {
        let sunda = beside("sunda")?;
        let (case, [all, in_kernels]) = match self.subject {
            Subject::Loops => (java::Case::of_loops(seed), ["nests", "nests that ran in kernels"]),
            _ => (java::Case::new(seed), ["pipelines", "pipelines mostly in kernels"]),
        };
        let case = self.device.iter().fold(case, |case, name| case.on_device(name));
        Ok(match case.run(&sunda).map_err(|error| error.context(format!("the program of seed {seed} is wrong")))? {
            Ok(counts) => {
                count(tally, all, counts.pipelines);
                counts.refusals.iter().for_each(|code| count(tally, format!("loops left to Java for {code}"), 1));
                count(tally, in_kernels, counts.in_kernels);
                count(tally, "loops that kept their data on a GPU", counts.stepped);
                count(tally, "kernels past the compiler's limits", counts.past_limits);
                None
            }
            Err(error) if self.no_shrink => Some((error, "java", case.source())),
            Err(error) => {
                println!("Shrinking seed {seed}: {error:#}");
                Some((error, "java", case.shrink(|smaller| matches!(smaller.run(&sunda), Ok(Err(_)))).source()))
            }
        })
    }

    /// The passes take a few milliseconds, LLVM ten times as long, and HSAIL's finalizer a hundred times.
    fn ir(&self, seed: u64, tally: &Tally, compiler: &mut Compiler) -> Option<Failure> {
        let device = match fastrand::Rng::with_seed(seed).u8(..40) {
            0 => "hsail",
            1..8 => "cuda",
            8 => "opencl",
            _ => "cpu",
        };
        let device = self.device.as_deref().unwrap_or(device);
        let target = Target::named(device).expect("it is in the list");
        let (case, is_compiled) = (ir::Case::new(seed), self.subject == Subject::BackEnds || seed.is_multiple_of(32));
        let mut check = || {
            case.check_passes(target)?;
            count(tally, "functions through the passes", 1);
            if is_compiled {
                case.check_back_end(target, compiler)?;
                count(tally, format!("functions on {target}"), 1);
            }
            Ok(())
        };
        let checked = std::panic::catch_unwind(std::panic::AssertUnwindSafe(&mut check));
        checked.unwrap_or(Err(anyhow::anyhow!("it panicked"))).err().map(|error| (error, "ir", case.text()))
    }
}

/// What went wrong, and the extension and the text of a file that shows it.
type Failure = (anyhow::Error, &'static str, String);
