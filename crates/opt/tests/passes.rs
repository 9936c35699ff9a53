//! The file tests in `tests/passes`: a folder for each pass, and one for the analysis.
//!
//! A pass must change each `NAME.ir` of its folder into `NAME.out`, and leave alone each whose name starts with
//! `keeps`. `UPDATE_EXPECT=1 cargo test` writes the outputs. A comment such as `; with failed PAIR` sets an option.

use expect_test::expect_file;
use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use strum::IntoEnumIterator;
use sunda_analysis::{Dependences, Iterations, Nest, Trips};
use sunda_ir::interpret::{Heap, Mode};
use sunda_ir::{Function, Layout, Pair, Stage, text, verify};
use sunda_opt::{Options, Pass};

const ANALYSIS: &str = "analysis";
const PLACEMENT: &str = "placement";

struct Case {
    path: PathBuf,
    func: Function,
    /// What the file calls each `v3`, `b1` and `s0`.
    names: HashMap<String, String>,
    options: Options,
    iterations: Iterations,
    /// Whether the analysis is asked about the element loop too.
    asks_elements: bool,
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/passes")
}

fn layout() -> Layout {
    *Heap::new(Mode::Compressed, 8).layout()
}

fn cases(folder: &str) -> Vec<Case> {
    let entries = std::fs::read_dir(root().join(folder)).unwrap_or_else(|_| panic!("tests/passes/{folder} is missing"));
    let paths = BTreeSet::from_iter(entries.map(|entry| entry.unwrap().path()));
    let cases: Vec<Case> =
        paths.into_iter().filter(|path| path.extension() == Some("ir".as_ref())).map(Case::read).collect();
    assert!(!cases.is_empty(), "tests/passes/{folder} is empty");
    cases
}

impl Case {
    fn read(path: PathBuf) -> Case {
        let source = std::fs::read_to_string(&path).unwrap();
        let (func, parsed) = text::parse_with_names(&source).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        verify(&func).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        let mut names = HashMap::new();
        names.extend(parsed.values.iter().map(|(name, value)| (value.to_string(), name.to_string())));
        names.extend(parsed.blocks.iter().map(|(name, block)| (block.to_string(), name.to_string())));
        names.extend(parsed.states.iter().map(|(name, state)| (state.to_string(), name.to_string())));

        let mut case = Case {
            path,
            func,
            names,
            options: Options::default(),
            iterations: Iterations::Within(64),
            asks_elements: true,
        };
        for line in source.lines().filter_map(|line| line.strip_prefix("; with ")) {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["failed", pair] => case.options.failed_checks.push(pair.parse::<Pair>().unwrap()),
                ["refills"] => case.options.style.refills = true,
                ["doubled", "lanes"] => case.options.style.doublings = 1,
                ["different", "iterations"] => case.iterations = Iterations::Different,
                ["inner", "loops", "only"] => case.asks_elements = false,
                ["any", "iterations"] => case.iterations = Iterations::Any,
                _ => panic!("{:?}: there is no option `{line}`", case.path),
            }
        }
        case
    }

    fn run(&mut self, pass: Pass) {
        pass.run_alone(&mut self.func, &layout(), &self.options);
    }

    fn expect(&self, text: &str) {
        let mut renamed = String::new();
        for piece in text.split_inclusive(|c: char| !c.is_alphanumeric()) {
            let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
            renamed += self.names.get(word).map_or(word, String::as_str);
            renamed += &piece[word.len()..];
        }
        expect_file![self.path.with_extension("out")].assert_eq(&renamed);
    }
}

/// A narrower stamp alone does not count as a change.
fn without_stamps(text: &str) -> Vec<&str> {
    text.split_whitespace().map(|word| word.split('/').next().unwrap_or(word)).collect()
}

/// As in the pipeline, a pass gets a simplified function of its stage, and is followed by simplification, unless it is
/// a part of that. Says whether it changed anything.
fn check(pass: Pass, mut case: Case) -> bool {
    use Pass::{Blocks, Conflicts, DeadCode, GiveUp, Math, Numbering, Params, Refill, Select, Simplify, Steps};
    let simplifies = matches!(pass, Simplify | GiveUp | Params | Blocks | Numbering | DeadCode | Select);
    if matches!(pass, Select | Conflicts | Steps | Math | Refill) && case.func.stage == Stage::Java {
        case.run(Pass::Lower);
    }
    if !simplifies {
        case.run(Simplify);
    }
    let before = case.func.to_string();
    case.run(pass);
    if !simplifies {
        case.run(Simplify);
    }
    verify(&case.func).unwrap_or_else(|error| panic!("{:?}: {error}", case.path));
    let after = case.func.to_string();
    let must_keep = case.path.file_name().unwrap().to_string_lossy().starts_with("keeps");
    assert_eq!(without_stamps(&before) == without_stamps(&after), must_keep, "{:?} became:\n{after}", case.path);
    if !must_keep {
        case.expect(&after);
    }
    !must_keep
}

#[test]
fn each_pass_changes_some_functions_and_keeps_others() {
    for pass in Pass::iter() {
        let outcomes: BTreeSet<bool> = cases(pass.name()).into_iter().map(|case| check(pass, case)).collect();
        assert!(outcomes.contains(&true), "no file shows what {} does", pass.name());
        // It changes the stage of any function.
        assert!(outcomes.contains(&false) || pass == Pass::Lower, "no file shows what {} leaves alone", pass.name());
    }
}

#[test]
fn each_folder_is_run() {
    for entry in std::fs::read_dir(root()).unwrap() {
        let name = entry.unwrap().file_name();
        let mut known = Pass::iter().map(Pass::name).chain([ANALYSIS, PLACEMENT]);
        assert!(known.any(|known| name == known), "{name:?} is the name of no pass");
    }
}

#[test]
fn the_analysis_answers() {
    for mut case in cases(ANALYSIS) {
        case.run(Pass::Numbering);
        let func = &case.func;
        let nest = Nest::new(func);
        let mut text = String::new();
        for id in nest.loops.iter().filter(|&id| case.asks_elements || id != nest.elements) {
            let dependences = Dependences::new(func, &nest, id, case.iterations, &case.options.failed_checks);
            write!(text, "along {}", nest[id].header).unwrap();
            if let Some(Trips { last, holds }) = nest.counted(func, id).map(|counted| Trips::of(func, &counted)) {
                write!(text, ", up to iteration {last}").unwrap();
                if !holds.is_true() {
                    write!(text, " if {holds}").unwrap();
                }
            }
            writeln!(text).unwrap();
            for access in dependences.accesses() {
                let range = dependences.range(access).map_or("anywhere".into(), ToString::to_string);
                writeln!(text, "  {} goes {range}", access.inst).unwrap();
            }
            for (one, other) in dependences.pairs() {
                writeln!(text, "  {} and {} are {}", one.inst, other.inst, dependences.ask(one, other)).unwrap();
            }
        }
        case.expect(&text);
    }
}

/// All passes together: the axis, the accesses that a refusal names, the pairs of each check, and the likely races.
#[test]
fn the_pipeline_places_lanes() {
    for mut case in cases(PLACEMENT) {
        let placement = sunda_opt::optimize(&mut case.func, &layout(), case.options.clone(), &mut |_, _| {}).unwrap();
        let mut text = format!("axis {:?}\n", placement.axis);
        for (header, _) in case.func.blocks.iter().filter(|(_, block)| block.in_lanes) {
            writeln!(text, "lanes along {header}").unwrap();
        }
        text.extend(placement.conflict.map(|pair| format!("conflict {pair}\n")));
        text.extend(placement.races.iter().map(|place| format!("race on {place}\n")));
        text.extend(case.func.to_string().split_inclusive('\n').filter(|line| line.starts_with("check ")));
        case.expect(&text);
    }
}
