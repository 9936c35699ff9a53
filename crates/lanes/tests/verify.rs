//! Each rule of the verifier, broken by a small change to a sound program.

use cranelift_entity::EntityRef;
use sunda_lanes::text::parse;
use sunda_lanes::verify::{Rule, verify};
use sunda_lanes::{Program, Stmt, Var};

const SOUND: &str = "
lanes 4 across_elements
frame 1 1 5
block0:
  u0: ref = arg 1
  u1: i32 = arg 0
  v2: i32 = ramp u1 1
  v3: bool = lt v2 i32/9
  u4: bool = any v3
  branch u4 block1 block2
block1:
  v5: i32 = read i32 16 5 [u0 u1 consecutive] if v3
  jump block3
block2:
  v5: i32 = read i32 16 5 [u0 v2 strided u1 2] if v3
  jump block3
block3:
  v6: ref = read narrow_ref 16 9 [u0 v5] if v3
  v7 v8: f32 = read_rows f32 12 16 [v6] piece 0 columns 0 3 if v3
  v9: f32 = add v7 v8
  write f32 16 7 [u0 v2] v9 if v3
  v10: bool = serve store u0 i64/16 v6 if v3 pause 1 $slot0=u0 $slot1=v6
  give_up 2 if v3
  save_frame $s0=v5 $d0=v6 if v3
  u11: i64 = bits v3
  report emitted u11
  branch u4 block3 block4
block4:
  return
";

fn rule_broken_by(program: &Program) -> Option<Rule> {
    verify(program).err().map(|error| error.rule)
}

#[track_caller]
fn assert_each_breaks(rule: Rule, changes: &[(&str, &str)]) {
    for (right, wrong) in changes {
        assert!(SOUND.contains(right), "there is no `{right}`");
        let program = parse(&SOUND.replacen(right, wrong, 1)).unwrap();
        assert_eq!(rule_broken_by(&program), Some(rule), "`{wrong}`");
    }
}

#[test]
fn the_sound_program_passes() {
    assert_eq!(verify(&parse(SOUND).unwrap()), Ok(()));
}

#[test]
fn an_error_names_the_block_the_statement_and_the_rule() {
    let error = verify(&parse(&SOUND.replace("add v7 v8", "add v7 v5")).unwrap()).unwrap_err();
    assert_eq!(error.to_string(), "in block3, `v9: f32 = add v7 v5` breaks the rule of kinds");
}

#[test]
fn names() {
    assert_each_breaks(
        Rule::Names,
        &[("jump block3", "jump block9"), ("lanes 4", "lanes 128"), ("lanes 4", "lanes 0")],
    );
    assert_eq!(rule_broken_by(&Program::default()), Some(Rule::Names));
    let mut program = parse(SOUND).unwrap();
    program.blocks[Program::ENTRY].stmts.push(Stmt::KeepAlive(Var::new(1000)));
    assert_eq!(rule_broken_by(&program), Some(Rule::Names));
}

#[test]
fn constants() {
    assert_each_breaks(Rule::Constants, &[("serve store u0", "serve store ref/4096")]);
    let mut assigned = parse(SOUND).unwrap();
    assigned.vars[Var::new(1)].constant = Some(0);
    assert_eq!(rule_broken_by(&assigned), Some(Rule::Constants));
    let mut varying = parse(SOUND).unwrap();
    varying.vars.values_mut().find(|data| data.constant.is_some()).unwrap().varying = true;
    assert_eq!(rule_broken_by(&varying), Some(Rule::Constants));
}

#[test]
fn kinds() {
    let changes = [
        ("add v7 v8", "add v7"),
        ("add v7 v8", "xor v7 v8"),
        ("add v7 v8", "select v5 v7 v8"),
        ("add v7 v8", "copy v5"),
        ("add v7 v8", "math exp v7 if v3"),
        ("lt v2 i32/9", "lt v6 v6"),
        ("bits v3", "convert i64 u0"),
        ("bits v3", "copy u0"),
        ("read narrow_ref", "read i32"),
        ("write f32", "write f64"),
        ("columns 0 3", "columns 0"),
        ("u0 i64/16 v6", "u0 i32/16 v6"),
        ("report emitted u11", "report emitted u1"),
        ("report emitted u11", "append v6 u1 if v3"),
    ];
    assert_each_breaks(Rule::Kinds, &changes);
}

#[test]
fn uniformity() {
    let changes = [
        ("v9: f32 = add v7 v8", "v9: f32 = add v7 v8\n u20: f32 = add v7 v8"),
        ("u1: i32 = arg 0", "u1: i32 = copy v2"),
        ("v5: i32 = read i32 16 5 [u0 u1 consecutive]", "u1: i32 = read i32 16 5 [u0 u1 consecutive]"),
        ("v5: i32 = read i32 16 5 [u0 v2 strided u1 2]", "u1: i32 = read i32 16 5 [u0 v2]"),
        ("ramp u1 1", "ramp v2 1"),
        ("ramp u1 1", "arg 2"),
        ("ramp u1 1", "fold add v5 v5"),
        ("12 16 [v6]", "12 16 [u0]"),
        ("report emitted u11", "append v5 v2 if v3"),
    ];
    assert_each_breaks(Rule::Uniformity, &changes);
}

#[test]
fn masks() {
    let changes = [("v9 if v3", "v9 if u4"), ("give_up 2 if v3", "give_up 2 if v2"), ("any v3", "any bool/1")];
    assert_each_breaks(Rule::Masks, &changes);
}

#[test]
fn addresses() {
    let changes = [
        ("[u0 u1 consecutive]", "[u0 v2 consecutive]"),
        ("[u0 u1 consecutive]", "[v6 u1 consecutive]"),
        ("[u0 u1 consecutive]", "[u0 consecutive]"),
        ("strided u1 2", "strided v2 2"),
        ("strided u1 2", "likely_consecutive v2 v2"),
        ("[u0 v5]", "[u11 v5]"),
        ("[u0 v5]", "[u0 v7]"),
        ("write f32 16 7", "write f32 16 10"),
        ("write f32 16 7 [u0 v2] v9", "write narrow_ref 16 9 [u0 v2] v6"),
        ("consecutive] if v3", "consecutive] if v3 pause 3"),
        ("columns 0 3", "columns 0 4"),
    ];
    assert_each_breaks(Rule::Addresses, &changes);
}

#[test]
fn frames() {
    let changes = [
        ("$s0=v5", "$s1=v5"),
        ("$s0=v5 $d0=v6", "$d0=v5"),
        ("$s0=v5 $d0=v6", "$s0=v6"),
        ("$s0=v5", "$s0=v5 $s0=v2"),
        ("$slot1=v6", "$slot2=v6"),
        ("$slot1=v6", "$slot65535=v6"),
        ("$slot0=u0", "$slot4=u0"),
    ];
    assert_each_breaks(Rule::Frames, &changes);
}

#[test]
fn ends() {
    let changes = [("branch u4", "branch v3"), ("branch u4", "branch u1"), ("block1 block2", "block1 block1")];
    assert_each_breaks(Rule::Ends, &changes);
}

#[test]
fn definitions() {
    let changes = [
        // On one of two paths, only by the back edge, by the statement itself, and for a branch.
        ("v5: i32 = read i32 16 5 [u0 v2", "v2: i32 = read i32 16 5 [u0 v2"),
        ("add v7 v8", "add v7 v9"),
        ("u1: i32 = arg 0", "u1: i32 = copy u1"),
        (
            "u4: bool = any v3\n  branch u4 block1 block2\nblock1:",
            "branch u4 block1 block2\nblock1:\n u4: bool = any v3",
        ),
    ];
    assert_each_breaks(Rule::Definitions, &changes);
}
