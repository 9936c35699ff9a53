//! The workloads of `benches/workloads`, timed once they are warm.

use crate::java::{Classes, root};
use anyhow::{Result, ensure};

/// Of warming up, and again of measuring.
const SECONDS: &str = "1.5";

pub fn run(names: &[String], rounds: usize, options: &[String]) -> Result<()> {
    let table = std::fs::read_to_string(root().join("benches/workloads/floors.tsv"))?;
    let mut floors: Vec<(&str, &str)> = table.lines().filter_map(|line| line.split_once('\t')).collect();
    for name in names {
        ensure!(floors.iter().any(|(known, _)| known == name), "there is no workload {name}");
    }
    floors.retain(|(name, _)| names.is_empty() || names.iter().any(|wanted| wanted == name));
    let (classes, options) =
        (Classes::compile(&["benches/workloads"])?, Vec::from_iter(options.iter().map(String::as_str)));

    println!("{:16}{:>9}{:>10}{:>8}{:>8}", "workload", "JVM ms", "Sunda ms", "ratio", "target");
    for (name, floor) in floors {
        let (args, mut best) = (["Bench", name, SECONDS], [f64::INFINITY; 2]);
        for _ in 0..rounds {
            let [plain, ours] = [classes.plain(&args)?.timing()?, classes.with_sunda(&options, &args)?.0.timing()?];
            ensure!(plain.1 == ours.1, "the checksum of {name} differs");
            best = [best[0].min(plain.0), best[1].min(ours.0)];
        }
        println!("{name:16}{:9.2}{:10.2}{:8.2}{floor:>8}", best[0], best[1], best[0] / best[1]);
    }
    Ok(())
}
