//! `sunda inspect`.

mod process;

use crate::agent;
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use sunda_dump::{self as dump, HEADING, Record};
use sunda_wire::Compiler;

const EXAMPLES: &str = "Examples:
  sunda run --dump kernels.txt -- java -jar app.jar
  sunda inspect kernels.txt                              List the kernels
  sunda inspect kernels.txt --kernel 1                   Show one in every form
  sunda inspect --pid 4711 --kernel Solver.java:42 --stage assembly --stage 'debug information'";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Inspect {
    /// A file that `sunda run --dump` wrote
    #[arg(required_unless_present = "pid", conflicts_with = "pid")]
    dump: Option<PathBuf>,
    /// Read the kernels from the memory of this running JVM
    #[arg(long, value_parser = |text: &str| text.trim().parse::<u32>())]
    pid: Option<u32>,
    /// Show the kernel with this number in the list, or those with this text in their names
    #[arg(long, value_name = "NUMBER|TEXT")]
    kernel: Option<String>,
    /// Show only this form: a pass, `lane code`, `item code`, assembly, a GPU's code, `oop map` or `debug information`
    #[arg(long, value_name = "NAME")]
    stage: Vec<String>,
}

/// Names and texts.
type Stages = Vec<(String, String)>;

enum Kernel {
    Dumped(String, Stages),
    Live(Box<Record>),
}

impl Kernel {
    fn heading(&self) -> String {
        match self {
            Kernel::Dumped(heading, _) => heading.clone(),
            Kernel::Live(record) => dump::heading(&record.origin),
        }
    }

    /// A live kernel's tables come from its JVM. Its other forms come from compiling its job again.
    fn stages(self) -> Result<Stages> {
        let Record { origin, tables, digest } = match self {
            Kernel::Dumped(_, stages) => return Ok(stages),
            Kernel::Live(record) => *record,
        };
        let mut stages = Vec::new();
        let mut compiler = Compiler::start(&agent::compiler()?, Stdio::inherit())?;
        let compiled = compiler.compile(&origin.job, Some(&mut |name, text| stages.push((name, text))))?;
        if Record::digest_of(&compiled.object) != digest {
            eprintln!(
                "sunda: compiling {} again gave other code than the JVM has",
                dump::printable(&origin.names.title)
            );
        }
        stages.extend(dump::tables(&tables, &origin.names)?.map(|(name, text)| (name.into(), text)));
        Ok(stages)
    }
}

impl Inspect {
    pub fn run(self) -> Result<()> {
        let kernels = match (&self.dump, self.pid) {
            (Some(file), _) => read_dump(file).with_context(|| format!("cannot read the dump {file:?}"))?,
            (_, pid) => {
                process::records(pid.unwrap_or_default())?.into_iter().map(|one| Kernel::Live(one.into())).collect()
            }
        };
        let (mut kernels, out) = (Vec::from_iter((1u32..).zip(kernels)), &mut io::stdout().lock());
        if kernels.is_empty() {
            return Ok(writeln!(out, "There are no kernels. `sunda explain` says why.")?);
        } else if self.kernel.is_none() && self.stage.is_empty() {
            kernels.iter().try_for_each(|(number, kernel)| writeln!(out, "{number:3}  {}", kernel.heading()))?;
            return Ok(writeln!(
                out,
                "\nAdd --kernel NUMBER to see one, and --stage NAME for only some of its forms."
            )?);
        }
        if let Some(wanted) = self.kernel.as_ref().map(|text| text.trim().to_lowercase()) {
            kernels.retain(|(number, kernel)| {
                wanted
                    .parse()
                    .map_or_else(|_| kernel.heading().to_lowercase().contains(&wanted), |it: u32| it == *number)
            });
            ensure!(!kernels.is_empty(), "no kernel is {wanted:?}; without --kernel they are listed");
        }
        let wanted = Vec::from_iter(self.stage.iter().map(|name| name.trim().to_lowercase().replace('-', " ")));
        let mut known = BTreeSet::new();
        for (_, kernel) in kernels {
            let (heading, mut stages) = (kernel.heading(), kernel.stages()?);
            known.extend(stages.iter().map(|stage| stage.0.clone()));
            stages.retain(|(name, _)| wanted.is_empty() || wanted.contains(name));
            let heading = (!stages.is_empty()).then_some((HEADING.into(), heading));
            heading.iter().chain(&stages).try_for_each(|(name, text)| write!(out, "{}", dump::section(name, text)))?;
        }
        match wanted.iter().find(|name| !known.contains(*name)) {
            Some(name) => bail!("there is no stage {name:?}; the stages are {}", Vec::from_iter(known).join(", ")),
            None => Ok(()),
        }
    }
}

fn read_dump(file: &Path) -> Result<Vec<Kernel>> {
    let (text, mut kernels) = (std::fs::read_to_string(file)?, Vec::new());
    let sections = if text.is_empty() { Some(Vec::new()) } else { dump::sections(&text) };
    for (name, text) in sections.context("it is not one that `sunda run --dump` wrote")? {
        // A dump may have kernels without headings.
        let is_open =
            matches!(kernels.last(), Some(Kernel::Dumped(_, stages)) if stages.is_empty() || name != "front end");
        if name == HEADING || !is_open {
            kernels.push(Kernel::Dumped(if name == HEADING { text.trim() } else { "(no name)" }.into(), Vec::new()));
        }
        if let Some(Kernel::Dumped(_, stages)) = kernels.last_mut().filter(|_| name != HEADING) {
            stages.push((name.into(), text.trim_end().into()));
        }
    }
    Ok(kernels)
}
