//! File tests: each function in `tests/lanes` becomes the lane code and the tables in the file beside it.
//!
//! A line `; plan: WORD...` changes the plan. Lines `; has: TEXT` and `; lacks: TEXT` say what the test is about, and
//! must still hold after `UPDATE_EXPECT=1 cargo test`.

use expect_test::expect_file;
use std::path::{Path, PathBuf};
use sunda_ir::LoadCheck;
use sunda_kernel::{Dump, Tables};
use sunda_lanes::{Plan, Program, check, text, vectorize, verify};

fn sources() -> Vec<(PathBuf, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/lanes");
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let functions = paths.filter(|path| path.extension().is_some_and(|extension| extension == "ir"));
    let sources: Vec<_> = functions.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect();
    assert!(!sources.is_empty());
    sources
}

fn directives<'a>(source: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    source.lines().filter_map(move |line| line.strip_prefix("; ")?.strip_prefix(name)?.strip_prefix(": "))
}

fn lane_code(path: &Path, source: &str, lanes: u32) -> (Program, Tables) {
    let mut plan = Plan { lanes, across_elements: true, can_replay: true, load_check: LoadCheck::None, most_copied: 0 };
    for word in directives(source, "plan").flat_map(str::split_whitespace) {
        match word {
            "inner_loops" => plan.across_elements = false,
            "whole_vectors" => plan.most_copied = usize::MAX,
            "resumes" => plan.can_replay = false,
            "load_barrier" => plan.load_check = LoadCheck::Colors,
            _ => panic!("{path:?}: no plan has `{word}`"),
        }
    }
    let func = sunda_ir::text::parse(source).unwrap_or_else(|error| panic!("{path:?}: {error}"));
    sunda_ir::verify(&func).unwrap_or_else(|error| panic!("{path:?}: {error}"));
    vectorize(&func, plan, Dump::default()).unwrap_or_else(|error| panic!("{path:?}: {error}"))
}

#[test]
fn functions_become_the_expected_lane_code() {
    for (path, source) in sources() {
        let (program, tables) = lane_code(&path, &source, 4);
        let mut actual = program.to_string();
        for (_, section) in sunda_dump::tables(&tables, &sunda_dump::Names::default()).unwrap() {
            actual.extend(section.lines().map(|line| format!("; {line}\n")));
        }
        expect_file![path.with_extension("lanes")].assert_eq(&actual);
        for wanted in directives(&source, "has") {
            assert!(actual.contains(wanted), "{path:?} gives no `{wanted}`");
        }
        for unwanted in directives(&source, "lacks") {
            assert!(!actual.contains(unwanted), "{path:?} gives `{unwanted}`");
        }
    }
}

#[test]
fn lane_code_comes_back_from_its_text() {
    for (path, source) in sources() {
        for lanes in [4, 64] {
            let (program, tables) = lane_code(&path, &source, lanes);
            let reread = text::parse(&program.to_string()).unwrap_or_else(|error| panic!("{path:?}: {error}"));
            assert_eq!(reread.to_string(), program.to_string(), "{path:?}");
            assert_eq!(verify::verify(&reread), Ok(()), "{path:?}");
            assert_eq!(check::check(&reread, &tables), Ok(()), "{path:?}");
        }
    }
}

/// No saved reference and no bit of an oop map is too many, and the checker misses none.
#[test]
fn every_dropped_reference_and_every_flipped_bit_is_caught() {
    let mut planted = 0;
    for (path, source) in sources() {
        let (mut program, tables) = lane_code(&path, &source, 4);
        let row_length = tables.oop_map[1] as usize;
        let bits = usize::from(program.frame.d) + usize::from(program.frame.slots);
        for row in (2..tables.oop_map.len()).step_by(row_length) {
            for bit in 0..bits {
                let mut wrong = tables.clone();
                wrong.oop_map[row + 1 + bit / 32] ^= 1 << (bit % 32);
                assert!(check::check(&program, &wrong).is_err(), "{path:?}: bit {bit} of the row at {row}");
                planted += 1;
            }
        }
        for label in program.blocks.keys() {
            for index in 0..program.blocks[label].stmts.len() {
                let sound = program.blocks[label].stmts[index].clone();
                for nth in 0..sound.pause().map_or(0, |pause| pause.references.len()) {
                    program.blocks[label].stmts[index].pause_mut().unwrap().references.remove(nth);
                    let error = check::check(&program, &tables).unwrap_err();
                    assert!(matches!(error, check::CheckError::Stale { .. }), "{path:?}: {error}");
                    program.blocks[label].stmts[index] = sound.clone();
                    planted += 1;
                }
            }
        }
    }
    assert!(planted > 50, "only {planted} faults");
}
