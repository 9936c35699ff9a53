//! `sunda compare`: one command, without Sunda and with it.

mod difference;
mod trial;

use crate::flags::Flags;
use crate::launch::{Program, Words};
use crate::{Verdict, explain};
use anyhow::{Result, anyhow};
use difference::Difference;
use std::io::{self, Write};
use sunda_dump::printable;
use sunda_report::{count, seconds};
use trial::{Input, Trial};

/// One run of each says nothing about a smaller difference.
const NOISE: f64 = 1.05;
/// Of a program that fails without Sunda.
const LAST_ERRORS: usize = 10;

const EXAMPLES: &str = "Examples:
  sunda compare -- java -jar app.jar
  sunda compare -- java -cp classes Main < input.txt

The command runs twice, and once more if the outputs differ. The status is 1 if they differ because of Sunda.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Compare {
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
        let command = program.with_sunda(options, None)?.map_err(|why| anyhow!(why))?;
        let plain = Trial::run("without Sunda", program.plain(), &input)?;
        let ours = Trial::run("with Sunda", command, &input)?;
        let mut difference = Difference::between(&plain, &ours, None);
        if difference != Difference::None {
            let again = Trial::run("without Sunda again, to see what varies by itself", program.plain(), &input)?;
            difference = Difference::between(&plain, &ours, Some(&again));
        }

        let mut reports = explain::read(&[place]).unwrap_or_default();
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
        writeln!(out, "{difference}\n{}", speed(plain.time.as_secs_f64(), ours.time.as_secs_f64()))?;
        let compiled: u64 = reports.iter().flat_map(|report| report.all()).map(|one| one.compilations).sum();
        if compiled > 0 && reports.iter().all(|report| report.cache_reason.is_none()) {
            writeln!(out, "That includes compiling {}, which the cache now has.", count(compiled, "kernel"))?;
        }
        Ok(Verdict::good_if(!difference.is_sundas()))
    }
}

fn speed(plain: f64, ours: f64) -> String {
    let verdict = match plain / ours {
        ratio if ratio >= NOISE => format!("{ratio:.2} times as fast"),
        ratio if ratio > 1.0 / NOISE => "about as fast".into(),
        ratio => format!("slower, {ratio:.2} times as fast"),
    };
    format!("With Sunda it was {verdict}: {} against {}.", seconds(ours), seconds(plain))
}
