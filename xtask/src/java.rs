//! Compiles Java sources, and runs them with and without Sunda. `JAVA_HOME` chooses the JDK that runs them.

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs};
use tempfile::{NamedTempFile, TempDir};

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// A file in this program's folder.
pub fn beside(name: &str) -> Result<PathBuf> {
    Ok(env::current_exe()?.with_file_name(name))
}

pub fn jdk_tool(name: &str) -> PathBuf {
    env::var_os("JAVA_HOME").map_or(name.into(), |home| Path::new(&home).join("bin").join(name))
}

pub struct Classes {
    java: PathBuf,
    /// The class path, and any further flags.
    flags: Vec<OsString>,
    _temporary: Option<TempDir>,
}

pub struct Run {
    pub printed: String,
    pub time: Duration,
}

impl Run {
    /// What a workload printed: its milliseconds, and its checksum.
    pub fn timing(&self) -> Result<(f64, String)> {
        let mut words = self.printed.split_whitespace().skip(1);
        let (millis, checksum) = words.next().zip(words.next()).context("a workload printed no result")?;
        Ok((millis.parse()?, checksum.into()))
    }
}

pub fn run(command: &mut Command) -> Result<Run> {
    let start = Instant::now();
    let output = command.output().with_context(|| format!("cannot run {:?}", command.get_program()))?;
    ensure!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    Ok(Run { printed: String::from_utf8(output.stdout)?, time: start.elapsed() })
}

/// The Java files at these paths of the project, or directly in them.
pub fn sources(paths: &[impl AsRef<Path>]) -> Result<Vec<PathBuf>> {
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

pub fn compile_into(folder: &Path, sources: &[PathBuf]) -> Result<()> {
    run(Command::new("javac").args(["-g", "--release", "17", "-d"]).arg(folder).args(sources)).map(drop)
}

impl Classes {
    pub fn compile(paths: &[&str]) -> Result<Classes> {
        Classes::build(paths, &[], "")
    }

    /// The flags are for both `javac` and `java`.
    pub fn compile_with(paths: &[&str], flags: &[&str]) -> Result<Classes> {
        Classes::build(paths, flags, "")
    }

    pub fn compile_against(paths: &[&str], jars: &str) -> Result<Classes> {
        Classes::build(paths, &[], &format!(":{jars}"))
    }

    fn build(paths: &[&str], flags: &[&str], more_classes: &str) -> Result<Classes> {
        let folder = tempfile::tempdir()?;
        let class_path = OsString::from_iter([folder.path().as_os_str(), more_classes.as_ref()]);
        let flags: Vec<OsString> = flags.iter().map(OsString::from).chain(["-cp".into(), class_path]).collect();
        run(Command::new(jdk_tool("javac")).args(&flags).args(["-g", "-d"]).arg(folder.path()).args(sources(paths)?))?;
        Ok(Classes { java: jdk_tool("java"), flags, _temporary: Some(folder) })
    }

    /// A folder of the GPU bundle, with its own Java.
    pub fn bundled(folder: &str) -> Result<Classes> {
        Ok(Classes {
            java: beside("jdk/bin/java")?,
            flags: vec!["-cp".into(), beside(folder)?.into()],
            _temporary: None,
        })
    }

    fn words(&self, args: &[&str]) -> Vec<OsString> {
        [self.java.clone().into()]
            .into_iter()
            .chain(self.flags.clone())
            .chain(args.iter().map(OsString::from))
            .collect()
    }

    /// With Sunda, and no report.
    pub fn with_options(&self, options: &[&str], args: &[&str]) -> Result<Run> {
        run(Command::new(beside("sunda")?).arg("run").args(options).arg("--").args(self.words(args)))
    }

    pub fn plain(&self, args: &[&str]) -> Result<Run> {
        let words = self.words(args);
        run(Command::new(&words[0]).args(&words[1..]))
    }

    /// Also gives the report's pipelines.
    pub fn with_sunda(&self, options: &[&str], args: &[&str]) -> Result<(Run, Vec<Value>)> {
        self.with_report(options, args).and_then(with_pipelines)
    }

    pub fn with_report(&self, options: &[&str], args: &[&str]) -> Result<(Run, Value)> {
        let (mut sunda, report) = (Command::new(beside("sunda")?), NamedTempFile::new()?);
        let run =
            run(sunda.args(["run", "--report"]).arg(report.path()).args(options).arg("--").args(self.words(args)))?;
        Ok((run, serde_json::from_slice(&fs::read(report.path())?)?))
    }
}

/// In place of the whole report.
pub fn with_pipelines((run, mut report): (Run, Value)) -> Result<(Run, Vec<Value>)> {
    Ok((run, serde_json::from_value(report["pipelines"].take())?))
}

/// The class path of what a folder's `pom.xml` depends on. The flags are for Maven.
pub fn jars(folder: &str, flags: &[&str]) -> Result<String> {
    let list = NamedTempFile::new()?;
    let mut maven = Command::new("mvn");
    maven.args(["--quiet", "--batch-mode", "dependency:build-classpath"]).args(flags);
    run(maven.arg(format!("-Dmdep.outputFile={}", list.path().display())).current_dir(root().join(folder)))?;
    Ok(fs::read_to_string(list)?)
}
