//! Commands as a user types them, in a folder of the user's own.

use crate::harness::{CLASSES, JDKS, SUNDA, newest, root};
use serde_json::Value;
use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use tempfile::TempDir;

/// A folder outside the checkout, with spaces and accents in its name. It is the user's home too.
pub struct Home(TempDir);

#[derive(Debug)]
pub struct Said {
    pub status: i32,
    pub printed: String,
    pub errors: String,
}

impl Said {
    /// Asserts the status, and that the output or the errors have these phrases.
    #[track_caller]
    pub fn has(self, status: i32, phrases: &[&str]) -> Said {
        let missing = phrases.iter().find(|phrase| !self.printed.contains(**phrase) && !self.errors.contains(**phrase));
        assert!(
            self.status == status && missing.is_none(),
            "{missing:?}, {}:\n{}\n{}",
            self.status,
            self.printed,
            self.errors
        );
        self
    }
}

impl Home {
    pub fn new() -> Home {
        Home(tempfile::Builder::new().prefix("Zoë's thé ").tempdir().unwrap())
    }

    /// The folder of the archive for that processor is its `bin`, and so first on its path.
    pub fn with_archive(processor: &str) -> Home {
        let name = format!("target/sunda-{}-linux-{processor}.tar.gz", env!("CARGO_PKG_VERSION"));
        let home = Home::new();
        home.run_with("tar xzf \"$ARCHIVE\"; mv sunda-* bin", &[("ARCHIVE", root().join(name).as_ref())]).has(0, &[]);
        home
    }

    /// It has a copy of `sunda.jar`.
    pub fn with_jar() -> Home {
        let home = Home::new();
        fs::copy(root().join("target/sunda.jar"), home.path("sunda.jar")).unwrap();
        home
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    /// The newest JDK is the user's, and has the test programs on its class path.
    pub fn command(&self, line: &str) -> Command {
        let (mut shell, java) = (Command::new("bash"), &JDKS[&newest()]);
        let usual = std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect::<Vec<_>>();
        let ours = [self.path("bin"), Path::new(SUNDA).with_file_name(""), java.with_file_name("")];
        shell.args(["-eo", "pipefail", "-c", line]).current_dir(&self.0).stdin(Stdio::null());
        shell.env("PATH", std::env::join_paths(ours.iter().chain(&usual)).unwrap());
        shell.env("JAVA_HOME", java.ancestors().nth(2).unwrap()).env("CLASSPATH", &*CLASSES).env("LC_ALL", "C.UTF-8");
        shell.env("XDG_CACHE_HOME", self.path("cache")).env("XDG_DATA_HOME", self.path("data"));
        shell
    }

    pub fn run(&self, line: &str) -> Said {
        self.run_with(line, &[])
    }

    pub fn run_with(&self, line: &str, env: &[(&str, &OsStr)]) -> Said {
        let output = self.command(line).envs(env.iter().copied()).output().unwrap();
        let [printed, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
        Said { status: output.status.code().unwrap_or(-1), printed, errors }
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::write(self.path(name), text).unwrap();
    }

    pub fn report(&self, name: impl AsRef<Path>) -> Value {
        serde_json::from_slice(&fs::read(self.path(name)).unwrap()).unwrap()
    }

    /// Starts the program `Server` with these flags of `sunda run`, and waits for its first answer.
    pub fn serve(&self, flags: &str) -> Server {
        self.start(&format!("sunda run --eager --no-loops {flags} -- java Server"))
    }

    /// Starts a program that prints a line at its start and for each byte of its input, and waits for the first.
    pub fn start(&self, line: &str) -> Server {
        let mut command = self.command(&format!("exec {line}"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut server = Server { answers: BufReader::new(child.stdout.take().unwrap()), child };
        server.wait_for_answer();
        server
    }
}

pub struct Server {
    pub child: Child,
    answers: BufReader<ChildStdout>,
}

impl Server {
    fn wait_for_answer(&mut self) -> String {
        let mut answer = String::new();
        assert!(self.answers.read_line(&mut answer).unwrap() > 0);
        answer
    }

    pub fn ask(&mut self) -> String {
        self.child.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
        self.wait_for_answer()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
