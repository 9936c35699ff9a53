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

fn main() -> ExitCode {
    let command = match Command::try_parse() {
        Ok(command) => command,
        Err(error) if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            error.exit()
        }
        Err(error) => {
            let text = error.to_string();
            let cause: Vec<&str> = text.lines().take_while(|line| !line.is_empty()).map(str::trim).collect();
            eprintln!("sunda: {}; try --help", cause.join(" ").trim_start_matches("error: "));
            return ExitCode::from(USAGE_ERROR);
        }
    };
    let result = match command {
        Command::Run(run) => run.start().map(|never| match never {}),
        Command::Compiler => compiler::serve(),
    };
    result.map_or_else(
        |error| {
            eprintln!("sunda: {error:#}");
            ExitCode::from(USAGE_ERROR)
        },
        |()| ExitCode::SUCCESS,
    )
}
