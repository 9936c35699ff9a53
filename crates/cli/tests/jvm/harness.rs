//! Compiles the programs, and runs one with and without Sunda.

use serde_json::Value;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{LazyLock, Mutex};
use sunda_fuzz::machine::entries;
pub use sunda_fuzz::machine::{JDKS, root};
use sunda_fuzz::reports::{fault, past_limits};

pub const SUNDA: &str = env!("CARGO_BIN_EXE_sunda");
/// Without this, hot code throws a shared exception that has no message and no frames.
const JVM_FLAGS: [&str; 2] = ["-XX:-OmitStackTraceInFastThrow", "-Djava.awt.headless=true"];

/// In a setup, `--eager` alone leaves loops to Java, which halves the time of the tests of parallel streams.
pub const EAGER_WITH_LOOPS: &str = "--eager, with loops";

/// Whether this is `./x matrix`, which runs the long cases too.
pub fn is_matrix() -> bool {
    std::env::var_os("SUNDA_TEST_MATRIX").is_some()
}

pub fn newest() -> u32 {
    *JDKS.keys().last().unwrap()
}

pub fn succeed(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(status.success(), "{command:?} ended with {status}:\n{stdout}\n{stderr}");
    stdout
}

/// Gives a folder of classes.
pub fn compile(name: &str, sources: &[PathBuf]) -> PathBuf {
    let classes = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let mut javac = Command::new("javac");
    succeed(
        javac
            .args(["-g", "--release", "17", "-d"])
            .arg(&classes)
            .arg(root().join("tests/programs/Show.java"))
            .args(sources),
    );
    classes
}

static SOURCES: LazyLock<Vec<PathBuf>> =
    LazyLock::new(|| entries(root().join("tests/programs")).iter().flat_map(entries).collect());
pub static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| compile("programs", &SOURCES));

/// One way of running programs under Sunda.
#[derive(Clone, Copy, Debug)]
pub struct Setup<'a> {
    pub jdk: u32,
    pub jvm: &'a [&'a str],
    pub sunda: &'a [&'a str],
    pub env: &'a [(&'a str, &'a str)],
}

impl Setup<'_> {
    /// Its words, after a time limit.
    fn java(&self, prefix: &[&str], classes: &Path, class: &str) -> Command {
        let mut command = Command::new("timeout");
        command.args(["--signal=KILL", "240"]).args(prefix).arg(&JDKS[&self.jdk]).args(JVM_FLAGS).args(self.jvm);
        let jars = self.env.iter().find(|(name, _)| *name == "CLASSPATH").map_or("", |(_, jars)| jars);
        command
            .arg("-cp")
            .arg(format!("{}:{jars}", classes.display()))
            .arg(class)
            .current_dir(classes)
            .env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"))
            .envs(self.env.iter().copied());
        command
    }

    fn device(&self) -> &str {
        self.sunda.iter().skip_while(|word| **word != "--device").nth(1).unwrap_or(&"cpu")
    }

    /// What the class prints under Sunda, and the report.
    pub fn run(&self, classes: &Path, class: &str) -> (String, Value) {
        let report = tempfile::NamedTempFile::new().unwrap();
        let options = Vec::from_iter(self.sunda.iter().flat_map(|&word| match word {
            "--eager" => vec!["--eager", "--no-loops"],
            EAGER_WITH_LOOPS => vec!["--eager"],
            _ => vec![word],
        }));
        let prefix = [&[SUNDA, "run", "--report", report.path().to_str().unwrap()], &options[..], &["--"]].concat();
        let printed = succeed(&mut self.java(&prefix, classes, class));
        (printed, serde_json::from_slice(&fs::read(report.path()).unwrap()).unwrap())
    }

    /// Asserts that the class prints what it does without Sunda, and gives the report.
    pub fn compare(&self, classes: &Path, class: &str) -> Value {
        static PLAIN: LazyLock<Mutex<HashMap<(u32, String), String>>> = LazyLock::new(Mutex::default);
        let key = (self.jdk, class.to_owned());
        let known = PLAIN.lock().unwrap().get(&key).cloned();
        let plain = known.unwrap_or_else(|| succeed(&mut self.java(&[], classes, class)));
        PLAIN.lock().unwrap().insert(key, plain.clone());
        let (ours, report) = self.run(classes, class);
        let difference = plain.lines().zip(ours.lines()).find(|(plain, ours)| plain != ours);
        assert!(plain == ours, "{class} differs with {self:?}: {difference:?}");
        let is_expected = |(name, value): &(&str, &str)| {
            matches!(*name, "FAKE_CUDA_FAIL" | "FAKE_CUDA_COMPILER" | "FAKE_CUDA_WATCHDOG_MS")
                || (*name, *value) == ("FAKE_CUDA_DEVICES", "taken")
        };
        let is_sound = self.env.iter().any(is_expected) || (fault(&report).is_none() && past_limits(&report) == 0);
        assert!(is_sound, "{class} met a fault with {self:?}: {report:#}");
        report
    }

    /// Runs the programs and the folders of these names, and asserts what each one's first line expects: that
    /// `kernels=N` pipelines ran mostly in a kernel on the device, and with `deopts` that some element gave up. A GPU
    /// need only give the same output if the line says `cpu-only`, and so for `not-` and a device's name. With
    /// `unforced`, the program is left out where guards fail at random, and with `jdk=N` on any other JDK. `jvm=FLAG`
    /// and `option=OPTION` add to the setup.
    pub fn check(&self, names: &[&str]) {
        let is_forced = self.sunda.contains(&"--force-deopt");
        for name in names {
            let is_named =
                |source: &&PathBuf| source.file_stem().unwrap() == *name || source.parent().unwrap().ends_with(name);
            assert!(SOURCES.iter().any(|source| is_named(&source)), "there is no {name}");
            for source in SOURCES.iter().filter(is_named) {
                let (text, class) =
                    (fs::read_to_string(source).unwrap(), source.file_stem().unwrap().to_str().unwrap());
                let expected = text.lines().next().unwrap();
                let values = |key| expected.split(' ').filter_map(move |word| word.strip_prefix(key));
                if (is_forced && expected.contains("unforced")) || values("jdk=").any(|jdk| jdk != self.jdk.to_string())
                {
                    continue;
                }
                let options = Vec::from_iter(values("option=").map(|option| format!("--{option}")));
                let sunda = Vec::from_iter(self.sunda.iter().copied().chain(options.iter().map(String::as_str)));
                let jvm = Vec::from_iter(self.jvm.iter().copied().chain(values("jvm=")));
                let (report, device) =
                    (Setup { jvm: &jvm, sunda: &sunda, ..*self }.compare(&CLASSES, class), self.device());
                // The two take the same kernels.
                let left_out = format!("not-{}", if device == "opencl" { "cuda" } else { device });
                if (expected.contains("cpu-only") && device != "cpu") || expected.contains(&left_out) {
                    continue;
                }
                let kernels = values("kernels=").find_map(|count| count.parse().ok()).unwrap_or(0);
                let has_kernels = if is_forced {
                    kernels == 0 || total(&report, "kernel_elements") > 0
                } else {
                    offloaded(&report, device) >= kernels
                };
                assert!(has_kernels, "{class} has too few kernels with {self:?}: {report:#}");
                let must_give_up =
                    expected.contains("deopts") || (is_forced && text.contains("forEach") && kernels > 0);
                assert!(!must_give_up || total(&report, "deopts") > 0, "nothing gave up in {class} with {self:?}");
            }
        }
    }
}

pub fn pipelines(report: &Value) -> &[Value] {
    report["pipelines"].as_array().unwrap()
}

pub fn loops(report: &Value) -> &[Value] {
    report["loops"].as_array().unwrap()
}

pub fn total(report: &Value, field: &str) -> u64 {
    pipelines(report).iter().map(|pipeline| pipeline[field].as_u64().unwrap()).sum()
}

pub fn offloaded(report: &Value, device: &str) -> usize {
    let mostly =
        |pipeline: &&Value| pipeline["kernel_elements"].as_u64().map(|count| 2 * count) > pipeline["elements"].as_u64();
    pipelines(report).iter().filter(mostly).filter(|pipeline| pipeline["device"] == device).count()
}
