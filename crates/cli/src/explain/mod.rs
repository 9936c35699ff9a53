//! `sunda explain`.

mod page;

use crate::Verdict;
use anyhow::{Context, Result, ensure};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use sunda_dump::printable;
use sunda_report::{Pipeline, Report};

/// Ten times what the most pipelines that a JVM keeps would take.
const MAX_BYTES: u64 = 256 << 20;

const EXAMPLES: &str = "Examples:
  sunda explain report.json
  sunda explain reports/ --html sunda.html
  sunda explain reports/ --require Solver.java:42     The status is 1 unless that pipeline ran in a kernel";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Explain {
    /// Reports, or folders of them
    #[arg(required = true, value_name = "REPORT")]
    reports: Vec<PathBuf>,
    /// Write a page with charts to this file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Fail unless the pipeline or loop at FILE.java:LINE, or each pipeline in FILE.java, ran in a kernel
    #[arg(long, value_name = "SOURCE")]
    require: Vec<String>,
}

impl Explain {
    pub fn run(self) -> Result<Verdict> {
        let (reports, out) = (read(&self.reports)?, &mut io::stdout());
        if let Some(file) = &self.html {
            let is_report = read(std::slice::from_ref(file)).is_ok();
            ensure!(!is_report, "{file:?} is a report, and the page would overwrite it");
            fs::write(file, page::of(&reports).into_string()).with_context(|| format!("cannot write {file:?}"))?;
            writeln!(out, "Wrote {}", file.display())?;
        } else if self.require.is_empty() {
            write!(out, "{}", Vec::from_iter(reports.iter().map(Report::to_string)).join("\n"))?;
        }
        let checks = Vec::from_iter(self.require.iter().map(|source| require(&reports, source.trim())));
        for check in &checks {
            match check {
                Ok(words) => _ = writeln!(out, "{}", printable(words)),
                Err(words) => eprintln!("sunda: {}", printable(words)),
            }
        }
        Ok(Verdict::good_if(checks.iter().all(Result::is_ok)))
    }
}

/// The JVMs that spent most time in streams come first. A file in a folder that cannot be read is named and left out, as
/// long as another there can.
pub fn read(paths: &[PathBuf]) -> Result<Vec<Report>> {
    let mut reports = Vec::new();
    for path in paths {
        // A pipe that nobody has named might never end.
        let read_plain = |file: &PathBuf| {
            ensure!(file == path || fs::metadata(file)?.is_file(), "it is not a plain file");
            read_one(file)
        };
        let read_named = |file: PathBuf| read_plain(&file).with_context(|| format!("cannot read the report {file:?}"));
        let (readable, mut unreadable): (Vec<_>, Vec<_>) =
            files(path)?.into_iter().map(read_named).partition(Result::is_ok);
        let fatal = unreadable.pop_if(|_| readable.is_empty());
        for error in unreadable.into_iter().filter_map(Result::err) {
            eprintln!("sunda: {}", printable(&format!("{error:#}")));
        }
        for report in readable.into_iter().chain(fatal) {
            reports.push(report?);
        }
    }
    let time = |report: &Report| report.all().filter_map(|pipeline| pipeline.seconds).sum::<f64>();
    reports.sort_by(|a, b| time(b).total_cmp(&time(a)));
    Ok(reports)
}

fn files(path: &Path) -> Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let entries = fs::read_dir(path).and_then(|all| all.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>());
    let mut files = entries.with_context(|| format!("cannot read the folder {path:?}"))?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
    files.sort();
    ensure!(!files.is_empty(), "the folder {path:?} has no reports, whose names end with .json");
    Ok(files)
}

fn read_one(file: &Path) -> Result<Report> {
    let mut bytes = Vec::new();
    File::open(file)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, "it has more than {} MiB, which no report has", MAX_BYTES >> 20);
    Ok(Report::from_json(&bytes)?)
}

fn require(reports: &[Report], source: &str) -> Result<String, String> {
    let wanted = source.to_lowercase();
    let all = || reports.iter().flat_map(Report::all);
    let is_named = |one: &&Pipeline| {
        one.source.to_lowercase().strip_prefix(&wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with(':'))
    };
    // A file with pipelines is judged by those alone. Loops lie inside each other, so one of them is enough.
    let stayed = |one: &Pipeline| one.is_in_kernel() && one.deopts <= one.elements / 2;
    let (loops, pipelines): (Vec<&Pipeline>, Vec<&Pipeline>) = all().filter(is_named).partition(|one| one.is_loop);
    let left = match pipelines.is_empty() {
        true => loops.first().filter(|_| !loops.iter().any(|one| stayed(one))),
        false => pipelines.iter().find(|one| !stayed(one)),
    };
    if let Some(left) = left {
        let why = Vec::from_iter(left.remarks().into_iter().map(|(label, words)| format!("; {label}: {words}")));
        return Err(format!("{} did not stay in a kernel ({}){}", left.source, left.counts(), why.concat()));
    } else if all().any(|one| is_named(&one)) {
        return Ok(format!("{source} ran in a kernel."));
    }
    let likeness = |one: &&Pipeline| strsim::levenshtein(&one.source, source);
    Err(match (reports.iter().find_map(|report| report.stood_down.as_ref()), all().min_by_key(likeness)) {
        (Some(why), None) => format!("{source} did not run in a kernel, since Sunda stood down: {why}"),
        (_, None) => format!("no pipeline or hot loop ran, at {source} or elsewhere"),
        (_, Some(nearest)) => format!("no pipeline or hot loop ran at {source}; did you mean {}?", nearest.source),
    })
}
