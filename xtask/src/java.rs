//! Compiles Java sources, and runs them with and without Sunda. `JAVA_HOME` chooses the JDK that runs them.

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs};
use tempfile::{NamedTempFile, TempDir};

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

pub struct Classes(TempDir);

pub struct Run {
    pub printed: String,
    pub time: Duration,
}

pub fn run(command: &mut Command) -> Result<Run> {
    let start = Instant::now();
    let output = command.output().with_context(|| format!("cannot run {:?}", command.get_program()))?;
    ensure!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(Run { printed: String::from_utf8(output.stdout)?, time: start.elapsed() })
}

/// The Java files at these paths of the project, or directly in them.
pub fn sources(paths: &[&str]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths.iter().map(|path| root().join(path)) {
        if path.is_dir() {
            found.extend(fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?);
        } else {
            found.push(path);
        }
    }
    found.retain(|path| path.extension().is_some_and(|extension| extension == "java"));
    Ok(found)
}

impl Classes {
    pub fn compile(paths: &[&str]) -> Result<Classes> {
        let folder = tempfile::tempdir()?;
        run(Command::new("javac").args(["-g", "--release", "17", "-d"]).arg(folder.path()).args(sources(paths)?))?;
        Ok(Classes(folder))
    }

    fn words(&self, args: &[&str]) -> Vec<PathBuf> {
        let java = env::var_os("JAVA_HOME").map_or("java".into(), |home| Path::new(&home).join("bin/java"));
        [java, "-cp".into(), self.0.path().into()].into_iter().chain(args.iter().map(PathBuf::from)).collect()
    }

    pub fn plain(&self, args: &[&str]) -> Result<Run> {
        let words = self.words(args);
        run(Command::new(&words[0]).args(&words[1..]))
    }

    /// Also gives the report's pipelines.
    pub fn with_sunda(&self, options: &[&str], args: &[&str]) -> Result<(Run, Vec<Value>)> {
        let (mut sunda, report) = (Command::new(env::current_exe()?.with_file_name("sunda")), NamedTempFile::new()?);
        let run =
            run(sunda.args(["run", "--report"]).arg(report.path()).args(options).arg("--").args(self.words(args)))?;
        let mut report: Value = serde_json::from_slice(&fs::read(report.path())?)?;
        Ok((run, serde_json::from_value(report["pipelines"].take())?))
    }
}
