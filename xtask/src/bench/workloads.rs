//! The workloads of `benches/workloads`, timed once they are warm, beside the versions that were written by hand.

use super::ispc::Ispc;
use super::{Bench, SECONDS, chart};
use crate::java::{Classes, Run, root};
use anyhow::{Result, ensure};
use serde_json::Value;

const VECTOR_API: &str = "--add-modules=jdk.incubator.vector";
pub const HARNESS: [&str; 3] =
    ["benches/workloads/Bench.java", "benches/workloads/Data.java", "benches/workloads/Workload.java"];
const LARGE_POOL: &str = "-Djava.util.concurrent.ForkJoinPool.common.parallelism=63";
/// The second is a program in ISPC with the arithmetic of the first, and nothing else.
const PRODUCT: &str = "MatMul";
const PEAK: &str = "Peak";
const SHORT_STREAMS: [&str; 4] = ["MatMul", "Blur", "NBody", "Fourier"];

/// Each is how many times as fast as the plain JVM.
pub struct Gains<'a> {
    pub name: &'a str,
    pub sunda: f64,
    pub ispc: Option<f64>,
    pub vector_api: Option<f64>,
    /// Sunda's and ISPC's.
    on_avx2: Option<(f64, f64)>,
}

/// What else a run has shown.
#[derive(Default)]
struct Details {
    checksum: Option<String>,
    warm_up: String,
    pipelines: Vec<Value>,
}

fn timed(run: Run, pipelines: Vec<Value>) -> Result<(f64, Details)> {
    let ((millis, checksum), warm_up) = (run.timing()?, run.printed.split_whitespace().last().unwrap_or_default());
    Ok((millis, Details { checksum: Some(checksum), warm_up: warm_up.into(), pipelines }))
}

pub fn table(bench: &Bench) -> Result<String> {
    let floors = std::fs::read_to_string(root().join("benches/workloads/floors.tsv"))?;
    let mut floors: Vec<(&str, &str)> = floors.lines().filter_map(|line| line.split_once('\t')).collect();
    for name in bench.workloads() {
        ensure!(floors.iter().any(|(known, _)| *known == name), "there is no workload {name}");
    }
    floors.retain(|(name, _)| bench.workloads().next().is_none() || bench.workloads().any(|wanted| wanted == *name));
    let [ispc, ispc_for_avx2] = [false, true].map(|is_for_avx2| {
        Ispc::build(is_for_avx2).inspect_err(|error| eprintln!("There are no figures for ISPC: {error:#}")).ok()
    });
    let in_ispc = |ispc: &Option<Ispc>, name| {
        (ispc.as_ref().and_then(|ispc| ispc.millis(name)).unwrap_or(f64::INFINITY), Details::default())
    };
    let classes = Classes::compile(&["benches/workloads"])?;
    let by_hand = Classes::compile_with(&[&HARNESS[..], &["benches/vector"]].concat(), &[VECTOR_API])?;

    let (mut all, mut text, mut of_peak) = (Vec::new(), String::new(), String::new());
    text += "| Workload | JVM ms | Sunda ms | Sunda | Target | ISPC | Vector API | Sunda on AVX2 | ISPC on AVX2 | Warm-up ms | Kernels | Compile ms |\n";
    text += "|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|\n";
    for (name, floor) in floors {
        eprintln!("timing {name}");
        let (args, missing) = (["Bench", name, SECONDS], || (f64::INFINITY, Details::default()));
        let with_sunda =
            |options| bench.with_sunda(&classes, options, &args).and_then(|(run, pipelines)| timed(run, pipelines));
        let has_vectors = root().join(format!("benches/vector/{name}.java")).exists();
        let results = bench.best(|| {
            Ok([
                timed(classes.plain(&args)?, Vec::new())?,
                with_sunda(&[])?,
                with_sunda(&["--isa", "avx2"])?,
                if has_vectors { timed(by_hand.plain(&args)?, Vec::new())? } else { missing() },
                in_ispc(&ispc, name),
                in_ispc(&ispc_for_avx2, name),
                if name == PRODUCT { in_ispc(&ispc, PEAK) } else { missing() },
                if name == PRODUCT { in_ispc(&ispc_for_avx2, PEAK) } else { missing() },
            ])
        })?;
        let [(plain, Details { checksum, .. }), (ours, details), ..] = &results;
        let agrees = |(_, other): &(f64, Details)| other.checksum.is_none() || other.checksum == *checksum;
        ensure!(results.iter().all(agrees), "the checksum of {name} differs");
        let [avx2, vector_api, ispc, ispc_on_avx2, peak, peak_on_avx2] =
            [2, 3, 4, 5, 6, 7].map(|index| Some(plain / results[index].0).filter(|&gain| gain > 0.0));
        let total =
            |field| details.pipelines.iter().filter_map(|pipeline| pipeline[field].as_f64()).fold(0.0, |x, y| x + y);
        let cells = [ispc, vector_api, avx2, ispc_on_avx2]
            .map(|gain| gain.map_or(String::new(), |gain| format!("{gain:.1}")))
            .join(" | ");
        let (sunda, kernels, compile) = (plain / ours, total("compilations"), 1000.0 * total("compile_seconds"));
        let mark = if sunda < floor.parse()? { ", missed" } else { "" };
        text += &format!(
            "| {name} | {plain:.2} | {ours:.2} | **{sunda:.2}** | {floor}{mark} | {cells} | {} | {kernels} | {compile:.0} |\n",
            details.warm_up
        );
        if let (Some(peak), Some(avx2), Some(peak_on_avx2)) = (peak, avx2, peak_on_avx2) {
            let [share, share_on_avx2] = [sunda / peak, avx2 / peak_on_avx2].map(|share| 100.0 * share);
            of_peak = format!(
                "`{PRODUCT}` reaches {share:.0}% of the processor's peak, and {share_on_avx2:.0}% of that on AVX2.\n"
            );
        }
        all.push(Gains { name, sunda, ispc, vector_api, on_avx2: avx2.zip(ispc_on_avx2) });
    }
    bench.save("performance.svg", &chart::draw(&all)?)?;
    Ok(text + &means(&all) + &of_peak)
}

fn means(all: &[Gains]) -> String {
    let mean = |gains: Vec<f64>| (gains.iter().map(|gain| gain.ln()).sum::<f64>() / gains.len() as f64).exp();
    let mut text = format!("\nSunda's geometric mean is {:.2}.", mean(all.iter().map(|one| one.sunda).collect()));
    let others: [(_, fn(&Gains) -> _); 3] = [
        ("in ISPC", |one| Some((one.sunda, one.ispc?))),
        ("in ISPC, with both on AVX2,", |one| one.on_avx2),
        ("in the Vector API", |one| Some((one.sunda, one.vector_api?))),
    ];
    for (name, pair) in others {
        let (ours, theirs): (Vec<f64>, Vec<f64>) = all.iter().filter_map(pair).unzip();
        if !ours.is_empty() {
            text += &format!(
                "\nOn the {} that have a version {name} it is {:.2}, against {:.2}.",
                ours.len(),
                mean(ours.clone()),
                mean(theirs)
            );
        }
    }
    text + "\n"
}

pub fn in_a_large_pool(bench: &Bench) -> Result<String> {
    let classes = Classes::compile(&["benches/workloads"])?;
    let mut text =
        String::from("| Workload | Usual pool | 63 threads | Share kept | Target |\n|---|--:|--:|--:|--:|\n");
    for name in SHORT_STREAMS {
        let (usual, large) = (bench.gain(&classes, &[], name)?, bench.gain(&classes, &[LARGE_POOL], name)?);
        text += &format!("| {name} | {usual:.1} | {large:.1} | {:.0}% | 70% |\n", 100.0 * large / usual);
    }
    Ok(text)
}

/// EJML's products, from the jars that the tests use.
pub fn ejml(bench: &Bench) -> Result<f64> {
    let jars = crate::java::jars("tests/libraries", &["-DincludeGroupIds=org.ejml"])?;
    let classes = Classes::compile_against(&[&HARNESS[..], &["benches/ejml"]].concat(), &jars)?;
    bench.gain(&classes, &[], "Products")
}
