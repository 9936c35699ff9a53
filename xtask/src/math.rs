//! Whether the margins of exact `Math` hold on this JVM and this processor.

use crate::java::Classes;
use anyhow::{Result, ensure};

pub fn run(millions: u32) -> Result<()> {
    let classes = Classes::compile(&["tests/programs/special/MathSweep.java"])?;
    let (run, pipelines) =
        classes.with_sunda(&["--eager", "--no-loops", "--device", "cpu"], &["MathSweep", &millions.to_string()])?;
    print!("{}", run.printed);
    ensure!(
        !pipelines.is_empty() && pipelines.iter().all(|pipeline| pipeline["device"] == "cpu"),
        "no kernel ran: {pipelines:?}"
    );
    ensure!(!run.printed.contains("differs at"), "a margin is too small");
    Ok(())
}
