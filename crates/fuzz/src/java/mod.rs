//! Random programs of parallel streams or of plain loops, run on the plain JVM and under Sunda. Their output must be the same.

mod everyday;
mod loops;
mod memory;
mod numbers;
mod objects;
mod products;
mod rows;
mod shrink;
mod steps;
mod streams;

use crate::machine::{INSTALLED, UPDATES, root, stand_in};
use anyhow::{Context, Result, bail, ensure};
use fastrand::Rng;
use serde_json::Value;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const PIPELINES: usize = 20;
const NESTS: usize = 40;
const CLASS: &str = "Generated";
/// Without the first, hot code throws a shared exception that has no message.
const JVM_FLAGS: [&str; 2] = ["-XX:-OmitStackTraceInFastThrow", "-XX:TieredStopAtLevel=1"];
/// With these, HotSpot has counted enough by the end of a pipeline's first run.
const PROFILING: [&str; 3] = ["-XX:TieredStopAtLevel=3", "-Xbatch", "-XX:Tier3InvocationThreshold=100"];
const TIME_LIMIT: [&str; 3] = ["timeout", "--signal=KILL", "240"];

/// What a program's pipelines are about.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Subject {
    Numbers,
    Objects,
    Memory,
    Streams,
    Loops,
    Steps,
}

impl Subject {
    fn of(seed: u64) -> Subject {
        match seed % 16 {
            3 | 7 | 15 => Subject::Objects,
            1 | 11..=14 => Subject::Memory,
            8 | 10 => Subject::Streams,
            _ => Subject::Numbers,
        }
    }

    fn members(self) -> &'static str {
        match self {
            Subject::Numbers => numbers::CLASSES,
            Subject::Objects => objects::CLASSES,
            Subject::Memory => memory::CLASSES,
            Subject::Streams => everyday::CLASSES,
            Subject::Loops => loops::CLASSES,
            Subject::Steps => steps::CLASSES,
        }
    }

    fn pipeline(self, random: &mut Rng, number: usize, jdk: u32) -> String {
        match self {
            Subject::Numbers => numbers::pipeline(random, number),
            Subject::Objects => objects::pipeline(random, number),
            Subject::Memory => memory::pipeline(random, number, jdk),
            Subject::Streams => streams::pipeline(random, number),
            Subject::Loops => loops::nest(random, number),
            Subject::Steps => steps::pipeline(random, number),
        }
    }
}

/// A program, and how Sunda runs it.
#[derive(Clone)]
pub struct Case {
    members: &'static str,
    /// Each has the method `pipelineN(int)`, for its number.
    pipelines: Vec<(usize, String)>,
    /// The `java` that runs it.
    java: PathBuf,
    jvm: Vec<&'static str>,
    pub sunda: Vec<String>,
}

/// How many pipelines a program had, how many ran mostly in kernels, and how many were past the compiler's limits.
#[derive(Clone, Debug, Default)]
pub struct Counts {
    pub pipelines: usize,
    pub in_kernels: usize,
    pub past_limits: usize,
    /// How many loops kept data on a GPU between their iterations.
    pub stepped: usize,
    /// The code of the reason for each loop of a nest that stayed in Java.
    pub refusals: Vec<String>,
}

impl Case {
    pub fn new(seed: u64) -> Case {
        Case::about(Subject::of(seed), seed)
    }

    /// Nests of plain loops take the place of its pipelines. Some are for a GPU, and so are all loops that step through time.
    pub fn of_loops(seed: u64) -> Case {
        match seed % 16 {
            8 | 9 => Case::about(Subject::Steps, seed).on_device("cuda"),
            10 => Case::about(Subject::Loops, seed).on_device("cuda"),
            _ => Case::about(Subject::Loops, seed),
        }
    }

    fn about(subject: Subject, seed: u64) -> Case {
        let mut random = Rng::with_seed(seed);
        let jdks = Vec::from_iter(INSTALLED.iter().chain(&*UPDATES));
        let (&jdk, java) = Rng::with_seed(!seed).choice(jdks).expect("there is a JDK");
        let count = if subject == Subject::Loops { NESTS } else { PIPELINES };
        let pipelines = (0..count).map(|number| (number, subject.pipeline(&mut random, number, jdk))).collect();

        // The first seeds have one of each device. The stand-in and HSAIL's finalizer are slow.
        let device = [(4, "cuda"), (6, "hsail"), (14, "opencl")]
            .into_iter()
            .find(|device| seed % 16 == device.0 && subject != Subject::Loops)
            .map_or("cpu", |device| device.1);
        let mut sunda = format!("--eager --any-jdk --cache off --device {device}");
        if !matches!(subject, Subject::Loops | Subject::Steps) {
            sunda += " --no-loops";
        }
        // LLVM takes five times as long over the widest vectors, so they are rare.
        let widest = if random.u8(..6) == 0 { " --lanes 64" } else { " --lanes 4" };
        let lanes = ["", "", " --lanes 4", " --lanes 8", " --lanes 16", widest];
        for choices in [&lanes[..], &["", "", " --isa avx2"], &["", " --turn"], &["", " --refill"]] {
            sunda += choices[random.usize(..choices.len())];
        }
        if seed % 3 == 1 {
            sunda += &format!(" --force-deopt {seed}");
        }
        let collectors =
            ["-XX:+UseG1GC", "-XX:+UseSerialGC", "-XX:+UseParallelGC", "-XX:+UseZGC", "-XX:+UseShenandoahGC"];
        let collector = collectors[random.usize(..if device == "hsail" { 3 } else { 5 })];
        let mut jvm = vec![collector, ["-Xmx256m", "-XX:-UseCompressedOops"][random.usize(..4) / 3]];
        if matches!(seed % 16, 2 | 7 | 9 | 12) {
            sunda += " --profile";
            jvm.extend(PROFILING);
        }
        if subject == Subject::Memory {
            jvm.extend([
                "-Xmx128m",
                "-XX:+ExitOnOutOfMemoryError",
                "-Djava.util.concurrent.ForkJoinPool.common.parallelism=2",
            ]);
        }
        let sunda = sunda.split(' ').map(String::from).collect();
        Case { members: subject.members(), pipelines, java: java.clone(), jvm, sunda }
    }

    /// In place of the one that its seed has chosen.
    pub fn on_device(mut self, name: &str) -> Case {
        let option = self.sunda.iter().position(|word| word == "--device").expect("each case names one");
        self.sunda[option + 1] = name.into();
        self
    }

    /// Its first line says how to run it.
    pub fn source(&self) -> String {
        // With a profile the first run is Java's, and the next takes paths that the first has not.
        let arguments: &[u32] = if self.jvm.contains(&PROFILING[0]) { &[5, 19, 5] } else { &[5, 19] };
        let calls_of =
            |&(number, _): &(usize, String)| arguments.iter().map(move |n| format!("pipeline{number}({n});\n"));
        let calls: String = self.pipelines.iter().flat_map(calls_of).collect();
        let methods: String = self.pipelines.iter().map(|(_, text)| text.as_str()).collect();
        format!(
            "// With tests/programs/Show.java: sunda run {} -- {} {} {} {CLASS}\n\
             import java.util.stream.*;\nclass {CLASS} {{\n{}{methods}public static void main(String[] args) {{\n{calls}}}}}\n",
            self.sunda.join(" "),
            self.java.display(),
            JVM_FLAGS.join(" "),
            self.jvm.join(" "),
            self.members
        )
    }

    /// The outer error says that the program is not fit to judge Sunda by, and the inner one what Sunda did wrong.
    pub fn run(&self, sunda: &Path) -> Result<Result<Counts>> {
        let folder = tempfile::tempdir()?;
        let (source, report) = (folder.path().join(CLASS).with_extension("java"), folder.path().join("report.json"));
        fs::write(&source, self.source())?;
        let mut javac = Command::new(self.java.with_file_name("javac"));
        javac.args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-g", "-d"]).arg(folder.path());
        output(javac.arg(root().join("tests/programs/Show.java")).arg(source))?;
        let plain = output(&mut self.java(folder.path(), &[]))?;

        let sunda = sunda.display().to_string();
        let words = [&sunda, "run", "--report", "report.json"].into_iter().chain(self.sunda.iter().map(String::as_str));
        let judge = || {
            let ours = output(&mut self.java(folder.path(), &Vec::from_iter(words.chain(["--"]))))?;
            ensure!(plain == ours, "the output differs: {:?}", plain.lines().zip(ours.lines()).find(|(x, y)| x != y));
            let report: Value = serde_json::from_slice(&fs::read(report)?)?;
            if let Some(fault) = crate::reports::fault(&report) {
                bail!("the report has a fault: {fault}");
            }
            let past_limits = crate::reports::past_limits(&report);
            let is_mostly =
                |one: &&Value| one["kernel_elements"].as_u64().map(|count| 2 * count) > one["elements"].as_u64();
            let in_kernels = report["pipelines"].as_array().context("no pipelines")?.iter().filter(is_mostly).count();
            let (nests, refusals) = nests(&report);
            let in_kernels = in_kernels + nests;
            let stepped =
                report["loops"].as_array().context("no loops")?.iter().filter(|one| one["code"] == "steps").count();
            Ok(Counts { pipelines: self.pipelines.len(), in_kernels, past_limits, stepped, refusals })
        };
        Ok(judge())
    }

    fn java(&self, folder: &Path, prefix: &[&str]) -> Command {
        let mut command = Command::new(TIME_LIMIT[0]);
        command.args(&TIME_LIMIT[1..]).args(prefix).arg(&self.java).args(JVM_FLAGS).args(&self.jvm);
        command.args(["-cp", ".", CLASS]).current_dir(folder).env("LD_LIBRARY_PATH", stand_in());
        command
    }
}

/// How many have run iterations in a kernel, and the reasons that the loops of the others give.
fn nests(report: &Value) -> (usize, Vec<String>) {
    let number_of = |one: &Value| Some(one["method"].as_str()?.split("nest").nth(1)?.split('$').next()?.to_owned());
    let loops =
        Vec::from_iter(report["loops"].as_array().into_iter().flatten().filter_map(|it| Some((number_of(it)?, it))));
    let in_kernels = loops.iter().filter(|(_, one)| one["kernel_elements"].as_u64() > Some(0));
    let in_kernels = BTreeSet::from_iter(in_kernels.map(|(number, _)| number));
    let others = loops.iter().filter(|(number, _)| !in_kernels.contains(number));
    (in_kernels.len(), others.filter_map(|(_, one)| one["code"].as_str().map(String::from)).collect())
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    let [printed, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let crash: Vec<&str> = printed.lines().filter(|line| line.starts_with('#')).take(12).collect();
    ensure!(output.status.success(), "it ended with {}:\n{}\n{errors}", output.status, crash.join("\n"));
    Ok(printed)
}
