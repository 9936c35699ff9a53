//! Puts Sunda into the JVMs of a command. For `sunda run` the process becomes that command, so that its streams,
//! signals and exit status are the program's own.

use crate::agent;
use crate::flags::Flags;
use crate::loader::Loader;
use anyhow::{Context, Result, anyhow};
use std::convert::Infallible;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use sunda_options::{Options, Owner};
use sunda_reason::Reason;
use sunda_report::Report;

/// Every JVM reads it, and says so on standard error.
pub const TOOL_OPTIONS: &str = "JAVA_TOOL_OPTIONS";

const EXAMPLES: &str = "Examples:
  sunda run -- java -jar app.jar
  sunda run --summary -- java -jar app.jar
  sunda run --report reports/ -- mvn test
  sunda run --exclude com.acme.Solver -- bin/start.sh

SUNDA_OPTIONS may hold options too, as in SUNDA_OPTIONS=device=cpu,summary.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Run {
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    words: Words,
}

#[derive(clap::Args)]
pub struct Words {
    /// java and its arguments, or any command that starts JVMs
    #[arg(required = true, trailing_var_arg = true, value_name = "java ARGS", value_hint = clap::ValueHint::CommandWithArguments)]
    pub command: Vec<OsString>,
}

impl Run {
    pub fn start(self) -> Result<Infallible> {
        let (options, program) = (self.flags.options()?, Program::find(self.words.command)?);
        let mut command = match program.with_sunda(options.clone(), Some(std::process::id()))? {
            Ok(command) => command,
            Err(why) => {
                eprintln!("sunda: {why}; running without Sunda");
                if let Some(file) = options.report.as_ref().filter(|path| path.is_file()) {
                    fs::write(file, Report::stood_down(&why).to_json())?;
                }
                program.plain()
            }
        };
        Err(command.exec()).with_context(|| format!("cannot run {:?}", program.name))
    }
}

pub struct Program {
    pub path: PathBuf,
    name: OsString,
    args: Vec<OsString>,
}

/// The one that scripts and build tools start.
pub fn usual_java() -> Option<PathBuf> {
    let named = env::var_os("JAVA_HOME").map(|home| Path::new(&home).join("bin/java"));
    named.filter(|java| java.is_file()).or_else(|| which::which("java").ok())
}

impl Program {
    pub fn find(words: Vec<OsString>) -> Result<Program> {
        let (name, args) = words.split_first().context("no command follows --")?;
        let path = which::which(name).map_err(|_| anyhow!("cannot find the program {name:?}"))?;
        Ok(Program { path, name: name.clone(), args: args.into() })
    }

    fn command(&self, first: Vec<OsString>) -> Command {
        let mut command = Command::new(&self.path);
        command.arg0(&self.name).args(first).args(&self.args);
        command
    }

    pub fn plain(&self) -> Command {
        self.command(Vec::new())
    }

    /// Or why the agent cannot load. `process` is the number that the command will have, if that is known.
    pub fn with_sunda(&self, mut options: Options, process: Option<u32>) -> Result<Result<Command, Reason>> {
        options.check()?;
        let is_java = self.path.ends_with("java") || self.path.canonicalize()?.ends_with("java");
        let (library, java) = (agent::library()?, if is_java { Some(self.path.clone()) } else { usual_java() });
        let loader = java.as_deref().map_or(Loader::Unknown, Loader::of);
        if let Some(why) = loader.obstacle(&library) {
            return Ok(Err(why));
        } else if is_java {
            // A JVM may hand its flags on to others, as JMH does.
            options.owner = process
                .filter(|_| options.report.is_some() && matches!(loader, Loader::Dynamic(_)))
                .map(Owner::Process);
            return Ok(Ok(self.command(flags(&library, &options, self.may_write_archive(), java.as_deref()))));
        }
        options.owner = options.is_reported().then_some(Owner::First);
        if let Some(file) = options.report.as_ref().filter(|path| path.is_file() && !path.is_symlink()) {
            fs::write(file, "")?;
        }
        let ours = flags(&library, &options, true, java.as_deref()).into_iter().map(|flag| quoted(&flag));
        let mut command = self.plain();
        command.env(TOOL_OPTIONS, Vec::from_iter(ours.chain(env::var_os(TOOL_OPTIONS))).join(" ".as_ref()));
        Ok(Ok(command))
    }

    /// Of a `java`: whether a flag names an archive, or a file that might.
    fn may_write_archive(&self) -> bool {
        const SIGNS: [&str; 8] = ["@", "Archive", "+Dump", "DumpInfo", "AOT", "Xshare", "VMOptionsFile", "-XX:Flags"];
        self.words().any(|word| SIGNS.iter().any(|sign| word.contains(sign)))
    }

    /// One with which the command loads Sunda by itself.
    pub fn flag_for_sunda(&self) -> Option<String> {
        let loads_sunda = |word: &String| {
            let flag = word.split('=').next().unwrap_or_default();
            let file = flag.rsplit(['/', ':']).next().unwrap_or_default();
            (flag.starts_with("-javaagent:") && file.starts_with("sunda"))
                || (flag.starts_with("-agentpath:") && file == agent::LIBRARY)
        };
        self.words().find(loads_sunda)
    }

    /// Its arguments, and what each JVM reads from the environment.
    fn words(&self) -> impl Iterator<Item = String> {
        let variables = [TOOL_OPTIONS, "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"].into_iter().filter_map(env::var_os);
        let split = |text: OsString| Vec::from_iter(text.to_string_lossy().split_whitespace().map(String::from));
        self.args.iter().map(|word| word.to_string_lossy().into()).chain(variables.flat_map(split))
    }
}

/// Those that load the agent into that `java`.
fn flags(library: &Path, options: &Options, may_write_archive: bool, java: Option<&Path>) -> Vec<OsString> {
    let wary = agent::wary_flags(library, options).filter(|_| may_write_archive && !java.is_some_and(is_open_j9));
    wary.unwrap_or_else(|| vec![agent::flag(library, options)])
}

/// It looks elsewhere for a library that `-Xrun` names, and writes no such archives.
fn is_open_j9(java: &Path) -> bool {
    let release =
        java.canonicalize().ok().and_then(|java| fs::read_to_string(java.ancestors().nth(2)?.join("release")).ok());
    release.is_some_and(|release| release.to_lowercase().contains("openj9"))
}

/// HotSpot takes either quote as a shell does, and has no backslash.
fn quoted(flag: &OsStr) -> OsString {
    let parts: Vec<&[u8]> = flag.as_bytes().split(|&byte| byte == b'"').collect();
    OsString::from_vec([b"\"", &parts.join(&br#""'"'""#[..])[..], b"\""].concat())
}
