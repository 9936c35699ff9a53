//! `sunda compare`: one command, without Sunda and with it.

mod difference;
mod speed;
mod trial;

use crate::flags::Flags;
use crate::launch::{Program, Words};
use crate::{Verdict, explain};
use anyhow::{Result, anyhow, bail};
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
        if let Some(flag) = program.flag_for_sunda() {
            bail!("no run would be without Sunda, since {flag:?} loads it; leave that out");
        }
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
        let mut ours = vec![with_sunda()?];
        let mut reports = explain::read(&[place]).unwrap_or_default();
        let mut times = vec![[plain.time, ours[0].time]];
        let mut others = Vec::new();
        for run in 2..=self.runs {
            // Each goes first in every other pair, in case the machine is getting faster or slower.
            let early = (run % 2 == 0).then(with_sunda).transpose()?;
            let pair = [without("without Sunda")?, early.map_or_else(with_sunda, Ok)?];
            times.push(pair.each_ref().map(|trial| trial.time));
            for (kept, trial) in [&mut others, &mut ours].into_iter().zip(pair) {
                if !kept.iter().any(|known| (known.status, &known.streams) == (trial.status, &trial.streams)) {
                    kept.push(trial);
                }
            }
        }
        if others.is_empty() && Difference::between(&plain, &ours[0], &[]) != Difference::None {
            others.push(without("without Sunda again, to see what varies by itself")?);
        }
        let differences = ours.iter().map(|ours| Difference::between(&plain, ours, &others));
        let difference = differences.min_by_key(|it| (!it.is_sundas(), *it == Difference::None)).expect("it has run");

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
