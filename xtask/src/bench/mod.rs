//! The figures of `docs/performance.md`. Each part gives the text between a pair of that page's markers.

mod aparapi;
mod applications;
mod chart;
mod deopt;
mod ispc;
mod programs;
mod workloads;

use crate::java::{Classes, Run, jdk_tool, root, run, with_pipelines};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::fs;
use std::process::Command;

/// Of warming up, and again of measuring.
const SECONDS: &str = "1.5";

type Part = fn(&Bench) -> Result<String>;
const PARTS: [(&str, Part); 9] = [
    ("machine", machine),
    ("workloads", workloads::table),
    ("pool", workloads::in_a_large_pool),
    ("programs", programs::table),
    ("applications", applications::table),
    ("loops", applications::loops),
    ("latency", applications::latency),
    ("deopt", deopt::table),
    ("opencl", aparapi::table),
];

#[derive(clap::Args)]
pub struct Bench {
    /// Workloads, or the parts `machine`, `workloads`, `pool`, `programs`, `applications`, `loops`, `latency`, `deopt` and `opencl`; by default all
    names: Vec<String>,
    /// Each program is run this often, in turns, and its best time counts
    #[arg(long, default_value_t = 3)]
    rounds: usize,
    /// Write the figures and the chart to docs, and not to target/bench
    #[arg(long)]
    docs: bool,
    /// Options for `sunda run`
    #[arg(last = true)]
    options: Vec<String>,
}

impl Bench {
    pub fn run(&self) -> Result<()> {
        ensure!(self.rounds > 0, "there must be at least one round");
        ensure!(!self.docs || self.workloads().next().is_none(), "--docs takes whole parts, and no single workload");
        let mut page = fs::read_to_string(root().join("docs/performance.md"))?;
        let is_wanted = |part: &str| {
            self.names.is_empty()
                || self.names.iter().any(|name| name == part)
                || (part == "workloads" && self.workloads().next().is_some())
        };
        for (name, part) in PARTS.into_iter().filter(|(name, _)| is_wanted(name)) {
            let text = part(self)?;
            println!("{text}");
            let [start, end] = [format!("<!-- {name} -->\n"), format!("<!-- /{name} -->")];
            let around = page.split_once(&start).zip(page.split_once(&end)).context("the page lacks a marker")?;
            page = format!("{}{start}{text}{end}{}", around.0.0, around.1.1);
            self.save("performance.md", &page)?;
        }
        Ok(())
    }

    fn workloads(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str).filter(|name| PARTS.iter().all(|(part, _)| part != name))
    }

    fn save(&self, name: &str, text: &str) -> Result<()> {
        let folder = root().join(if self.docs { "docs" } else { "target/bench" });
        fs::create_dir_all(&folder)?;
        Ok(fs::write(folder.join(name), text)?)
    }

    /// Also gives the report's pipelines.
    fn with_sunda(&self, classes: &Classes, options: &[&str], args: &[&str]) -> Result<(Run, Vec<Value>)> {
        self.with_report(classes, options, args).and_then(with_pipelines)
    }

    /// With an empty cache, so that each run compiles.
    fn with_report(&self, classes: &Classes, options: &[&str], args: &[&str]) -> Result<(Run, Value)> {
        let cache = tempfile::tempdir()?;
        let own = ["--cache", cache.path().to_str().context("the temporary folder's name is not text")?];
        let all: Vec<&str> =
            own.into_iter().chain(options.iter().copied()).chain(self.options.iter().map(String::as_str)).collect();
        classes.with_report(&all, args)
    }

    /// Runs the contestants in turns, and gives the result of each with the least time.
    fn best<T, const N: usize>(&self, round: impl Fn() -> Result<[(f64, T); N]>) -> Result<[(f64, T); N]> {
        let mut best = round()?;
        for _ in 1..self.rounds {
            best.iter_mut().zip(round()?).filter(|(best, new)| new.0 < best.0).for_each(|(best, new)| *best = new);
        }
        Ok(best)
    }

    /// How many times as fast a workload is with Sunda.
    fn gain(&self, classes: &Classes, flags: &[&str], name: &str) -> Result<f64> {
        let args = [flags, &["Bench", name, SECONDS]].concat();
        let [plain, ours] =
            self.best(|| Ok([classes.plain(&args)?.timing()?, self.with_sunda(classes, &[], &args)?.0.timing()?]))?;
        ensure!(plain.1 == ours.1, "the checksum of {name} differs");
        Ok(plain.0 / ours.0)
    }
}

fn median(mut numbers: Vec<f64>) -> f64 {
    numbers.sort_by(f64::total_cmp);
    numbers[numbers.len() / 2]
}

fn machine(bench: &Bench) -> Result<String> {
    let info = fs::read_to_string("/proc/cpuinfo")?;
    let model =
        info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": ")).context("no processor")?.1;
    let isa = if info.contains("avx512dq") { "AVX-512" } else { "AVX2" };
    let first_line = |command: &mut Command| {
        Ok::<_, anyhow::Error>(run(command.arg("--version"))?.printed.lines().next().unwrap_or_default().to_owned())
    };
    let (java, ispc) = (first_line(&mut Command::new(jdk_tool("java")))?, first_line(&mut Command::new("ispc")));
    let ispc = ispc.ok().and_then(|line| Some(line.split(", ").nth(1)?.split(' ').next()?.to_owned()));
    Ok(format!(
        "Measured on {} cores of an {model} with {isa}, with {java} and ISPC {}. The best of {} rounds counts.\n",
        std::thread::available_parallelism()?,
        ispc.as_deref().unwrap_or("missing"),
        bench.rounds
    ))
}
