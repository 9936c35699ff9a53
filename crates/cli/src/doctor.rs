//! `sunda doctor`. It learns about the JDK as any run does: by starting it with the agent, and reading the report.

use crate::launch::{Program, usual_java};
use crate::{Verdict, explain};
use anyhow::Result;
use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use sunda_kernel::dump::printable;
use sunda_kernel::{Device, Isa, Options};
use sunda_report::{Pipeline, Report};

const SELF_TEST: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/SelfTest.class"));
const WRONG_RESULT: i32 = 3;

const GOOD_JDK: &str =
    "use a HotSpot JDK 17, 21, 25, 26 or 27 for glibc, such as Temurin: sunda doctor -- PATH/bin/java";
const A_BUG: &str = "report this as a bug, with this output";
/// By a phrase of the problem. The first that fits counts.
const CURES: [(&str, &str); 12] = [
    ("the loader says", "use a system with glibc 2.28 or later, and install its package libgcc or libgcc-s1"),
    ("debugger", "remove -agentlib:jdwp from the JVM's flags"),
    ("Graal", "add -XX:-UseJVMCICompiler to the JVM's flags"),
    ("device is off", "take device=off out of SUNDA_OPTIONS"),
    ("AVX2", "use a processor with AVX2; in a virtual machine, pass the host's processor through"),
    ("x86-64", "use a machine with an x86-64 processor"),
    ("JDK", GOOD_JDK),
    ("JVM", GOOD_JDK),
    ("cannot start", "unpack the archive again, where programs may run, and keep its files together"),
    ("memory limit", "raise the container's memory limit by 200 MiB"),
    ("clude", "take include and exclude out of SUNDA_OPTIONS"),
    ("another user", "run chmod go-w on that folder, or name another with --cache"),
];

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

fn cure(problem: &str, otherwise: &'static str) -> &'static str {
    CURES.iter().find(|(phrase, _)| problem.contains(phrase)).map_or(otherwise, |(_, cure)| cure)
}

fn problem(why: impl ToString, otherwise: &'static str) -> Finding {
    Finding::Problem(why.to_string(), cure(&why.to_string(), otherwise))
}

impl Doctor {
    pub fn run(self) -> Result<Verdict> {
        let (findings, out) = (self.examine()?, &mut io::stdout());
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
        let processor =
            Isa::of_host().map_or_else(|why| problem(why, A_BUG), |isa| Finding::Fine(format!("has {isa}")));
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
        let report = match on(if options.device == Device::Off { Device::Off } else { Device::Cpu })? {
            Ok(report) => report,
            Err(why) => {
                findings.push(("JDK", problem(format!("{name}: {why}"), "correct the flags, or use another JDK")));
                return Ok(findings);
            }
        };
        let jvm = report.jvm.as_ref();
        let version = format!("{} at {name}", jvm.and_then(|jvm| jvm.version.as_deref()).unwrap_or("an unknown one"));
        if let Some(why) = &report.stood_down {
            findings.push(("JDK", Finding::Problem(format!("{version}: {why}"), cure(why, A_BUG))));
            return Ok(findings);
        }
        findings.push(("JDK", Finding::Fine(version)));
        findings.extend(jvm.and_then(|jvm| jvm.collector.clone()).map(|name| ("Collector", Finding::Fine(name))));
        findings.push(("Self-test", passed(&report, "cpu").map_or_else(|why| problem(why, A_BUG), Finding::Fine)));
        let fault = report.faults.first().map(|fault| Finding::Problem(fault.clone(), A_BUG));
        findings.extend(fault.map(|finding| ("Agent", finding)));
        let note =
            |(capability, why)| Finding::Note(format!("Sunda does without {capability}: {why}"), "none is needed");
        findings.extend(report.without.iter().map(|dropped| ("JDK", note(dropped))));
        findings.push(("Cache", cache(&options, &report)));
        findings.push(("GPU", gpu(on(Device::Cuda)?)));
        Ok(findings)
    }
}

/// The inner error says why there is no report, or that the result was wrong.
fn self_test(java: &[OsString], options: Options) -> Result<Result<Report, String>> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("SelfTest.class"), SELF_TEST)?;
    let (report, words) = (folder.path().join("report.json"), ["-cp".into(), folder.path().into(), "SelfTest".into()]);
    let options = Options { eager: true, summary: false, dump: None, report: Some(report.clone()), ..options };
    let command = Program::find([java, &words].concat()).and_then(|program| program.with_sunda(options, None));
    let output = match command.unwrap_or_else(|error| Err(format!("{error:#}"))) {
        Ok(mut command) => command.output()?,
        Err(why) => return Ok(Err(why)),
    };
    let said = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
    let cause = said.lines().find(|line| !line.starts_with("Picked up") && !line.trim_matches(['#', ' ']).is_empty());
    Ok(match output.status.code() {
        Some(0) => explain::read(&[report]).map(|mut all| all.remove(0)).map_err(|error| format!("{error:#}")),
        Some(WRONG_RESULT) => Err(format!("a kernel gave a WRONG result; {A_BUG}")),
        _ => Err(cause.map_or(output.status.to_string(), |line| line.trim_start_matches("sunda: ").into())),
    })
}

fn passed(report: &Report, device: &str) -> Result<String, String> {
    match report.pipelines.first() {
        Some(one) if one.device == device => Ok(format!("a kernel gave Java's result: {}", one.counts())),
        Some(Pipeline { reason: Some(why), .. }) => Err(why.clone()),
        _ => Err("Sunda did not see the stream".into()),
    }
}

fn cache(options: &Options, report: &Report) -> Finding {
    const OTHER_FOLDER: &str = "to spare each run some compiling, name a folder that you can write with --cache";
    match (&report.cache_reason, options.cache.folder()) {
        (None, Ok(folder)) if tempfile::tempfile_in(&folder).is_ok() => Finding::Fine(folder.display().to_string()),
        (None, Ok(folder)) => Finding::Note(format!("{} is read-only", folder.display()), OTHER_FOLDER),
        (Some(why), _) => Finding::Note(why.clone(), cure(why, OTHER_FOLDER)),
        (_, Err(why)) => Finding::Note(why.into(), OTHER_FOLDER),
    }
}

fn gpu(report: Result<Report, String>) -> Finding {
    let name = report.as_ref().ok().and_then(|report| report.jvm.as_ref()?.gpu.clone()).unwrap_or("CUDA".into());
    match report.and_then(|report| passed(&report, "cuda")) {
        Ok(words) => Finding::Fine(format!("{name}; {words}")),
        Err(why) if why.contains("WRONG") => Finding::Problem(why, "use --device cpu"),
        Err(why) => Finding::Note(why, "none is needed; for an NVIDIA GPU, install a driver for CUDA 11 or later"),
    }
}
