//! The `sunda` command.

mod compiler;
mod run;

use clap::Parser;
use clap::error::ErrorKind;
use std::process::ExitCode;

/// Runs unmodified Java parallel streams on SIMD lanes.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Runs a Java program with Sunda in it
    Run(run::Run),
    /// Compiles kernels for the agent
    #[command(name = sunda_kernel::COMPILER_COMMAND, hide = true)]
    Compiler,
}

const USAGE_ERROR: u8 = 2;

/// LLVM's constructors would delay each JVM by some milliseconds, so `run` goes before them. The standard library's own
/// constructor, which keeps the arguments, has the priority 99.
#[used]
#[unsafe(link_section = ".init_array.00100")]
static BEFORE_LLVM: extern "C" fn() = {
    extern "C" fn run_early() {
        if std::env::args_os().nth(1).is_some_and(|word| word == "run") {
            std::process::exit(obey().into());
        }
    }
    run_early
};

fn main() -> ExitCode {
    obey().into()
}

/// Gives the exit status.
fn obey() -> u8 {
    let command = match Command::try_parse() {
        Ok(command) => command,
        Err(error) if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            error.exit()
        }
        Err(error) => {
            let text = error.to_string();
            let cause: Vec<&str> = text.lines().take_while(|line| !line.is_empty()).map(str::trim).collect();
            eprintln!("sunda: {}; try --help", cause.join(" ").trim_start_matches("error: "));
            return USAGE_ERROR;
        }
    };
    let result = match command {
        Command::Run(run) => run.start().map(|never| match never {}),
        Command::Compiler => compiler::serve(),
    };
    result.map_or_else(
        |error| {
            eprintln!("sunda: {error:#}");
            USAGE_ERROR
        },
        |()| 0,
    )
}
