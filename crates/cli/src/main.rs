//! The `sunda` command.

mod agent;
mod cache;
mod compare;
mod doctor;
mod explain;
mod flags;
mod inspect;
mod launch;
mod loader;
mod switch;

use anyhow::Result;
use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, Parser};
use std::io::{self, Write};
use std::process::ExitCode;

const EXAMPLES: &str = "Examples:
  sunda compare -- java -jar app.jar          Is it faster, and is its output the same?
  sunda run -- java -jar app.jar              Run it with Sunda
  sunda run --report reports/ -- mvn test     The same for each JVM that a command starts
  sunda explain reports/                      What ran where, and what to change";

const AGENT_PATH_EXAMPLES: &str = "Examples:
  java \"$(sunda agent-path)\" -jar app.jar
  sunda agent-path --report target/sunda/     For Maven's argLine, or Gradle's jvmArgs";

const COMPLETION_EXAMPLES: &str = "Examples:
  source <(sunda completions bash)
  sunda completions zsh > ~/.zfunc/_sunda
  sunda completions fish > ~/.config/fish/completions/sunda.fish";

/// Runs unmodified Java loops and streams on SIMD lanes or on a GPU.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES)]
enum Command {
    /// Runs a program without Sunda and with it, and compares outputs and times
    Compare(compare::Compare),
    /// Runs java, or any command that starts JVMs, with Sunda in them
    Run(launch::Run),
    /// Says where each pipeline of a report ran, and what to change
    Explain(explain::Explain),
    /// Stops the kernels of a running JVM
    Off(switch::Turn),
    /// Lets them run again
    On(switch::Turn),
    /// Prints the JVM flag that loads Sunda, for a build file
    #[command(after_help = AGENT_PATH_EXAMPLES)]
    AgentPath(agent::AgentPath),
    /// Checks this machine and its JDK, and says how to cure each problem
    Doctor(doctor::Doctor),
    /// Shows or clears the cache of compiled kernels
    Cache(cache::Show),
    /// Shows a kernel's IR, assembly, oop map and debug information
    Inspect(inspect::Inspect),
    /// Prints completions for a shell
    #[command(after_help = COMPLETION_EXAMPLES)]
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

/// What a command has found. An error is neither.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Good = 0,
    Bad = 1,
}

impl Verdict {
    fn good_if(is_good: bool) -> Verdict {
        if is_good { Verdict::Good } else { Verdict::Bad }
    }
}

const USAGE_ERROR: u8 = 2;

fn main() -> ExitCode {
    obey().into()
}

/// Gives the exit status.
fn obey() -> u8 {
    let outcome = match Command::try_parse() {
        Ok(command) => dispatch(command),
        Err(help) if !help.use_stderr() || help.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            _ = help.print();
            return help.exit_code() as u8;
        }
        Err(error) => Err(in_one_line(&error)),
    };
    match outcome {
        Ok(verdict) => verdict as u8,
        // A reader such as `head` has seen enough.
        Err(error)
            if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            0
        }
        Err(error) => {
            eprintln!("sunda: {error:#}");
            USAGE_ERROR
        }
    }
}

fn dispatch(command: Command) -> Result<Verdict> {
    let good = |()| Verdict::Good;
    match command {
        Command::Compare(compare) => compare.run(),
        Command::Run(run) => run.start().map(|never| match never {}),
        Command::Explain(explain) => explain.run(),
        Command::Off(turn) => turn.run(false).map(good),
        Command::On(turn) => turn.run(true).map(good),
        Command::AgentPath(path) => path.print().map(good),
        Command::Doctor(doctor) => doctor.run(),
        Command::Cache(show) => show.run().map(good),
        Command::Inspect(inspect) => inspect.run().map(good),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "sunda", &mut script);
            Ok(io::stdout().write_all(&script).map(good)?)
        }
    }
}

fn in_one_line(error: &clap::Error) -> anyhow::Error {
    let text = error.to_string();
    let cause: Vec<&str> = text.lines().take_while(|line| !line.is_empty()).map(str::trim).collect();
    let kinds = [ContextKind::SuggestedArg, ContextKind::SuggestedSubcommand, ContextKind::SuggestedValue];
    let similar = kinds.into_iter().find_map(|kind| error.get(kind));
    let hint = similar.map_or("try --help".into(), |word| format!("did you mean {word}?"));
    anyhow::anyhow!("{}; {hint}", cause.join(" ").trim_start_matches("error: "))
}
