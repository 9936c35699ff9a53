//! `sunda compare`: one command, without Sunda and with it.

mod difference;
mod speed;
mod trial;

use crate::flags::Flags;
use crate::launch::{Program, Words};
use crate::{Verdict, explain};
use anyhow::{Result, anyhow};
use difference::Difference;
use std::io::{self, Write};
use sunda_dump::printable;
use sunda_report::count;
use trial::{Input, Trial};

const MAX_RUNS: u32 = 1000;
/// Of a program that fails without Sunda.
const LAST_ERRORS: usize = 10;

const EXAMPLES: &str = "Examples:
  sunda compare -- java -jar app.jar
  sunda compare --runs 5 -- java -jar app.jar
  sunda compare -- java -cp classes Main < input.txt

The command runs twice for each of the runs, and once more if the outputs differ. The status is 1 if they differ because of Sunda.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Compare {
    /// Run it so often each way, in turns, and give the spread of the times
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = parse_runs)]
    runs: u32,
    #[command(flatten)]
    flags: Flags,
    #[command(flatten)]
    words: Words,
}

impl Compare {
    pub fn run(self) -> Result<Verdict> {
        let (mut options, program) = (self.flags.options()?, Program::find(self.words.command)?);
        let (scratch, input, out) = (tempfile::tempdir()?, Input::new(), &mut io::stdout());
        let place = options.report.get_or_insert(scratch.path().into()).clone();
        options.summary = false;
        let with_sunda = || {
            Trial::run("with Sunda", program.with_sunda(options.clone(), None)?.map_err(|why| anyhow!(why))?, &input)
        };
        let without = |what| Trial::run(what, program.plain(), &input);
        // Nothing runs if Sunda cannot.
        program.with_sunda(options.clone(), None)?.map_err(|why| anyhow!(why))?;
        let plain = without("without Sunda")?;
        let mut ours = with_sunda()?;
        let mut reports = explain::read(&[place]).unwrap_or_default();
        let mut times = vec![[plain.time, ours.time]];
        let mut again = None;
        let mut difference = Difference::None;
        for run in 1..=self.runs {
            if run > 1 {
                // Each goes first in every other pair, in case the machine is getting faster or slower.
                let early = (run % 2 == 0).then(with_sunda).transpose()?;
                let next = without("without Sunda")?;
                ours = early.map_or_else(with_sunda, Ok)?;
                times.push([next.time, ours.time]);
                again = Some(next);
            }
            if Difference::between(&plain, &ours, None) != Difference::None && !difference.is_sundas() {
                if again.is_none() {
                    again = Some(without("without Sunda again, to see what varies by itself")?);
                }
                difference = Difference::between(&plain, &ours, again.as_ref());
            }
        }

        if reports.iter().any(|report| !report.is_empty()) {
            reports.retain(|report| !report.is_empty());
        }
        reports.iter().try_for_each(|report| writeln!(out, "\n{report}"))?;
        if reports.is_empty() {
            writeln!(out, "\nNo JVM wrote a report.\n")?;
        }
        if !plain.status.success() {
            writeln!(out, "The program fails without Sunda, with {}.", plain.status)?;
            let last = &plain.streams[1][plain.streams[1].len().saturating_sub(LAST_ERRORS)..];
            last.iter()
                .try_for_each(|line| writeln!(out, "    {}", printable(String::from_utf8_lossy(line).trim())))?;
        }
        writeln!(out, "{difference}\n{}", speed::verdict(&times))?;
        let compiled: u64 = reports.iter().flat_map(|report| report.all()).map(|one| one.compilations).sum();
        if compiled > 0 && reports.iter().all(|report| report.cache_reason.is_none()) {
            let run = if self.runs > 1 { "The first run" } else { "That" };
            writeln!(out, "{run} includes compiling {}, which the cache now has.", count(compiled, "kernel"))?;
        }
        Ok(Verdict::good_if(!difference.is_sundas()))
    }
}

fn parse_runs(text: &str) -> Result<u32, String> {
    text.trim()
        .parse()
        .ok()
        .filter(|runs| (1..=MAX_RUNS).contains(runs))
        .ok_or(format!("it takes a number from 1 to {MAX_RUNS}"))
}
