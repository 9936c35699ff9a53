//! The example, with and without Sunda.

use crate::java::Classes;
use anyhow::{Result, ensure};

pub fn run() -> Result<()> {
    let classes = Classes::compile(&["examples/Galaxy.java"])?;
    println!("$ java Galaxy");
    let plain = classes.plain(&["Galaxy"])?;
    println!("{}{:.2?}\n\n$ sunda run -- java Galaxy", plain.printed, plain.time);
    let (ours, pipelines) = classes.with_sunda(&[], &["Galaxy"])?;
    println!("{}{:.2?}\n", ours.printed, ours.time);
    ensure!(plain.printed == ours.printed, "the outputs differ");
    println!("The outputs match. With Sunda it ran {:.1} times as fast.", plain.time.div_duration_f64(ours.time));
    for reason in pipelines.iter().filter_map(|pipeline| pipeline["reason"].as_str()) {
        println!("A stream ran in Java: {reason}.");
    }
    Ok(())
}
