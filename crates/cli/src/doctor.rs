//! `sunda doctor`. It learns about the JDK as any run does: by starting it with the agent, and reading the report.

use crate::agent;
use crate::launch::{Program, usual_java};
use crate::{Verdict, explain};
use anyhow::Result;
use std::ffi::OsString;
use std::io::{self, Write};
use std::{fmt, fs};
use sunda_devices::Target;
use sunda_dump::printable;
use sunda_kernel::Isa;
use sunda_options::{DeviceChoice, Options};
use sunda_reason::{Entry, Reason};
use sunda_report::{Pipeline, Report};

const SELF_TEST: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/SelfTest.class"));
const WRONG_RESULT: i32 = 3;

const GOOD_JDK: &str =
    "use a HotSpot JDK 17, 21, 25, 26 or 27 for glibc, such as Temurin: sunda doctor -- PATH/bin/java";
const A_BUG: &str = "report this as a bug, with this output";
const NO_CURE: &str = "none is needed";

const EXAMPLES: &str = "Examples:
  sunda doctor
  sunda doctor -- /opt/jdk-25/bin/java -XX:+UseZGC";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Doctor {
    /// A java and its flags [default: that of JAVA_HOME, or of the PATH]
    #[arg(trailing_var_arg = true, value_name = "java FLAGS")]
    java: Vec<OsString>,
}

enum Finding {
    Fine(String),
    /// With what could be done. Sunda works all the same.
    Note(String, &'static str),
    Problem(String, &'static str),
}

/// The advice for a code in a report.
fn cure(code: Option<&str>, otherwise: &'static str) -> &'static str {
    code.and_then(Entry::of).and_then(|entry| entry.advice).unwrap_or(otherwise)
}

/// Why a self-test has left no report.
enum Failure {
    CannotLoad(Reason),
    WrongResult,
    /// With what the JVM or Sunda said.
    DidNotRun(String),
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Failure::CannotLoad(reason) => reason.fmt(f),
            Failure::WrongResult => write!(f, "a kernel gave a WRONG result; {A_BUG}"),
            Failure::DidNotRun(words) => f.write_str(words),
        }
    }
}

impl Failure {
    fn cure(&self) -> &'static str {
        match self {
            Failure::CannotLoad(reason) => reason.advice().unwrap_or(GOOD_JDK),
            Failure::WrongResult => A_BUG,
            Failure::DidNotRun(_) => "correct the flags, or use another JDK",
        }
    }
}

impl Doctor {
    pub fn run(self) -> Result<Verdict> {
        let findings = self.examine()?;
        let out = &mut io::stdout();
        for (subject, finding) in &findings {
            let (mark, words, cure) = match finding {
                Finding::Fine(words) => ("ok", words, None),
                Finding::Note(words, cure) => ("note", words, Some(cure)),
                Finding::Problem(words, cure) => ("PROBLEM", words, Some(cure)),
            };
            writeln!(out, "{mark:8} {subject:10} {}", printable(words))?;
            cure.map_or(Ok(()), |cure| writeln!(out, "{:19} cure: {cure}", ""))?;
        }
        let is_well = !findings.iter().any(|(_, finding)| matches!(finding, Finding::Problem(..)));
        writeln!(out, "\n{}", if is_well { "Sunda works here." } else { "Sunda would make nothing faster here." })?;
        Ok(Verdict::good_if(is_well))
    }

    fn examine(self) -> Result<Vec<(&'static str, Finding)>> {
        let processor = match Isa::of_host() {
            Ok(isa) => Finding::Fine(format!("has {isa}")),
            Err(reason) => Finding::Problem(reason.to_string(), reason.advice().unwrap_or(A_BUG)),
        };
        let mut findings = vec![("Processor", processor)];
        let options = Options::from_environment().unwrap_or_else(|error| {
            findings.push(("Options", Finding::Problem(error.to_string(), "correct that variable, or unset it")));
            Options::default()
        });
        if let Err(error) = crate::agent::library() {
            let cure = "unpack the archive again, to a path with no '=', and keep its files together";
            findings.push(("Agent", Finding::Problem(format!("{error:#}"), cure)));
            return Ok(findings);
        }
        let java = if self.java.is_empty() { Vec::from_iter(usual_java().map(Into::into)) } else { self.java };
        let Some(name) = java.first().map(|name| name.display().to_string()) else {
            findings.push(("JDK", Finding::Problem("there is no java in JAVA_HOME or on the PATH".into(), GOOD_JDK)));
            return Ok(findings);
        };
        let on = |device| self_test(&java, Options { device, ..options.clone() });
        let is_off = options.device == DeviceChoice::Off;
        let report = match on(if is_off { DeviceChoice::Off } else { DeviceChoice::Named(Target::PROCESSOR) })? {
            Ok(report) => report,
            Err(failure) => {
                findings.push(("JDK", Finding::Problem(format!("{name}: {failure}"), failure.cure())));
                return Ok(findings);
            }
        };
        let jvm = report.jvm.as_ref();
        let version = format!("{} at {name}", jvm.and_then(|jvm| jvm.version.as_deref()).unwrap_or("an unknown one"));
        if let Some(why) = &report.stood_down {
            let cure = cure(report.stood_down_code.as_deref(), A_BUG);
            findings.push(("JDK", Finding::Problem(format!("{version}: {why}"), cure)));
            return Ok(findings);
        }
        findings.push(("JDK", Finding::Fine(version)));
        findings.extend(jvm.and_then(|jvm| jvm.collector.clone()).map(|name| ("Collector", Finding::Fine(name))));
        findings.push(("Self-test", judge(&report, Target::PROCESSOR)));
        let fault = report.faults.first().map(|fault| Finding::Problem(fault.clone(), A_BUG));
        findings.extend(fault.map(|finding| ("Agent", finding)));
        let note = |(capability, why)| Finding::Note(format!("Sunda does without {capability}: {why}"), NO_CURE);
        findings.extend(report.without.iter().map(|dropped| ("JDK", note(dropped))));
        findings.push(("Cache", cache(&options, &report)));
        options.set_up_devices(&agent::library()?.with_file_name(""));
        for target in DeviceChoice::Auto.targets().filter(|&target| target != Target::PROCESSOR) {
            let device = DeviceChoice::Named(target);
            let models = target.models();
            if models.is_empty() {
                findings.push(("GPU", gpu(target, on(device)?)));
            }
            for number in 1..=models.len() {
                let chosen = Options { device, opencl_device: Some(number.to_string()), ..options.clone() };
                let finding = gpu(target, self_test(&java, chosen)?);
                findings.push(("OpenCL", finding.after(&format!("device {number}"))));
            }
        }
        Ok(findings)
    }
}

impl Finding {
    fn after(mut self, start: &str) -> Finding {
        let (Finding::Fine(words) | Finding::Note(words, _) | Finding::Problem(words, _)) = &mut self;
        *words = format!("{start}: {words}");
        self
    }
}

fn self_test(java: &[OsString], options: Options) -> Result<Result<Report, Failure>> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("SelfTest.class"), SELF_TEST)?;
    let report = folder.path().join("report.json");
    let words = ["-cp".into(), folder.path().into(), "SelfTest".into()];
    let options = Options { eager: true, summary: false, dump: None, report: Some(report.clone()), ..options };
    let output = match Program::find([java, &words].concat()).and_then(|program| program.with_sunda(options, None)) {
        Ok(Ok(mut command)) => command.output()?,
        Ok(Err(reason)) => return Ok(Err(Failure::CannotLoad(reason))),
        Err(error) => return Ok(Err(Failure::DidNotRun(format!("{error:#}")))),
    };
    let said = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
    let cause = said.lines().find(|line| !line.starts_with("Picked up") && !line.trim_matches(['#', ' ']).is_empty());
    Ok(match output.status.code() {
        Some(0) => match explain::read(&[report]) {
            Ok(mut all) => Ok(all.remove(0)),
            Err(error) => Err(Failure::DidNotRun(format!("{error:#}"))),
        },
        Some(WRONG_RESULT) => Err(Failure::WrongResult),
        _ => {
            let words = cause.map_or(output.status.to_string(), |line| line.trim_start_matches("sunda: ").into());
            Err(Failure::DidNotRun(words))
        }
    })
}

fn judge(report: &Report, target: Target) -> Finding {
    match report.pipelines.first() {
        Some(one) if one.device == target.name() => {
            Finding::Fine(format!("a kernel gave Java's result: {}", one.counts()))
        }
        Some(Pipeline { reason: Some(why), code, .. }) => Finding::Problem(why.clone(), cure(code.as_deref(), A_BUG)),
        _ => Finding::Problem("Sunda did not see the stream".into(), A_BUG),
    }
}

fn cache(options: &Options, report: &Report) -> Finding {
    const OTHER_FOLDER: &str = "to spare each run some compiling, name a folder that you can write with --cache";
    match (&report.cache_reason, options.cache.folder()) {
        (None, Ok(folder)) if tempfile::tempfile_in(&folder).is_ok() => Finding::Fine(folder.display().to_string()),
        (None, Ok(folder)) => Finding::Note(format!("{} is read-only", folder.display()), OTHER_FOLDER),
        (Some(why), _) => Finding::Note(why.clone(), cure(report.cache_code.as_deref(), OTHER_FOLDER)),
        (_, Err(reason)) => Finding::Note(reason.to_string(), OTHER_FOLDER),
    }
}

/// Sunda works without a GPU, so only a wrong result is a problem.
fn gpu(target: Target, tested: Result<Report, Failure>) -> Finding {
    let report = match tested {
        Ok(report) => report,
        Err(failure @ Failure::WrongResult) => return Finding::Problem(failure.to_string(), "use --device cpu"),
        Err(failure) => {
            return Finding::Note(failure.to_string(), "none is needed; to use a GPU, install its maker's driver");
        }
    };
    let model = report.jvm.as_ref().and_then(|jvm| jvm.gpu.as_deref()).unwrap_or(target.name());
    match judge(&report, target) {
        Finding::Fine(words) => Finding::Fine(format!("{model}; {words}")),
        Finding::Note(words, cure) | Finding::Problem(words, cure) => Finding::Note(words, cure),
    }
}
