//! Functions in the IR's text form, with no JVM. The IR's interpreter is the oracle for each layout and kind of kernel.
//!
//! Kernels come from the compiler process, so these tests also run on AArch64, under an emulator. `./x test` does that.

mod launch;

use launch::{KINDS, Launch};
use std::path::Path;
use strum::IntoEnumIterator;
use sunda_ir::{BinaryOp, Condition, JavaType, Kind, UnaryOp, text, verify};

/// A line `; run COUNT ARG... [gives_up N]` is one launch.
fn check(name: &str, source: &str) {
    let func = text::parse(source).unwrap();
    verify(&func).unwrap();
    let reread = text::parse(&func.to_string()).unwrap();
    let runs: Vec<&str> = source.lines().filter_map(|line| line.strip_prefix("; run ")).collect();
    assert!(!runs.is_empty(), "{name} has no run");
    for (run, (mode, tuning)) in runs.into_iter().flat_map(|run| KINDS.map(|kind| (run, kind))) {
        let (words, gives_up) = run.split_once("gives_up ").unwrap_or((run, "0"));
        let expected = Launch::new(mode, words).interpret(&func);
        assert_eq!(expected.gave_up.len().to_string(), gives_up, "{name}: {run}");
        assert_eq!(Launch::new(mode, words).interpret(&reread), expected, "{name}, printed and read: {run}");
        assert_eq!(Launch::new(mode, words).in_lanes(&func, tuning), expected, "{name} with {tuning:?}: {run}");
    }
}

#[test]
fn lanes_do_what_the_interpreter_does() {
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/ir").read_dir().unwrap() {
        let path = entry.unwrap().path();
        check(&path.display().to_string(), &std::fs::read_to_string(&path).unwrap());
    }
}

/// A kernel that stores the result of each operation on `x` and `y` in an array of its own.
fn storing(kind: Kind, operations: &[(Kind, String)]) -> String {
    const COUNT: usize = 203;
    let (ty, mut arrays, mut args, mut body) = (JavaType::of(kind), String::new(), String::new(), String::new());
    for (n, (result, operation)) in operations.iter().enumerate() {
        arrays += &format!(" {}*{COUNT}", JavaType::of(*result));
        args += &format!("to{n}: ref! = arg {}\n", n + 3);
        let (stored, held) = (JavaType::of(*result), JavaType::of(*result).kind());
        body += &format!("r{n}: {result} = {operation}\nw{n}: {held} = convert {held} r{n}\n");
        body += &format!("s{n}: void = store element {stored} to{n} i w{n}\n");
    }
    format!(
        "; run {COUNT} {ty}!{COUNT} {ty}!{COUNT}{arrays}\nkernel\ncount: i32/1/2147483647 = arg 0\na: ref! = arg 1\n\
         b: ref! = arg 2\n{args}zero: i32 = const 0\none: i32 = const 1\nseven: {kind} = const 7\nblock entry\n\
         jump element zero\nblock element i: i32\nx: {kind} = load element {ty} a i\ny: {kind} = load element {ty} b i\n\
         {body}jump end\nblock end\nnext: i32 = add i one\nmore: bool = lt next count\nbranch more again exit\n\
         block again\njump element next\nblock exit\nreturn\n"
    )
}

#[test]
fn all_arithmetic_is_javas() {
    let kinds = [Kind::I32, Kind::I64, Kind::F32, Kind::F64];
    for kind in kinds {
        let unary = UnaryOp::iter().map(|op| format!("{op} x"));
        let binary = BinaryOp::iter().flat_map(|op| ["y", "seven"].map(|y| format!("{op} x {y}")));
        let same_kind = unary.chain(binary).chain(["fma x y x".into()]).map(|operation| (kind, operation));
        let tests = Condition::iter().map(|condition| (Kind::Bool, format!("{condition} x y")));
        let conversions = kinds.map(|to| (to, format!("convert {to} x")));
        let is_allowed =
            |one: &(Kind, String)| verify(&text::parse(&storing(kind, std::slice::from_ref(one))).unwrap()).is_ok();
        let operations: Vec<_> = same_kind.chain(tests).chain(conversions).filter(is_allowed).collect();
        assert!(operations.len() > 20);
        check(&kind.to_string(), &storing(kind, &operations));
    }
}

#[test]
fn the_verifier_names_what_is_wrong() {
    let sound = include_str!("../../../../tests/ir/sum.ir");
    let faults = [
        ("add i one", "add i a", "wrong operands"),
        ("jump element next", "jump element", "arguments do not fit"),
        (" at before", "", "lacks a frame state"),
        ("locals a i", "locals a x", "is used where it is not defined"),
    ];
    for (right, wrong, problem) in faults {
        let error = verify(&text::parse(&sound.replace(right, wrong)).unwrap()).unwrap_err();
        assert!(error.problem.contains(problem), "{error}");
    }
}
