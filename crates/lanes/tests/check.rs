//! Faults planted in a sound program or in its tables, each of which the checker must catch.

use sunda_deopt::Location::{self, D, S, Stack};
use sunda_deopt::ValueKind::{Int, Long, Reference};
use sunda_deopt::{DebugInfo, Deopt, OopMap, ScopeInfo, Source};
use sunda_ir::LoadCheck;
use sunda_kernel::{Dump, Tables};
use sunda_lanes::check::check;
use sunda_lanes::{Plan, text, vectorize};

/// A loop with a pause at pc 3, and two guards that share a frame.
const SOUND: &str = "
lanes 2 across_elements
frame 1 2 4
block0:
  u0: ref = arg 1
  u1: i64 = arg 2
  v2: i32 = ramp i32/0 1
  v3: bool = lt v2 i32/9
  v4: ref = read narrow_ref 16 9 [u0 v2] if v3
  v5: bool = eq v4 u0
  jump block1
block1:
  v6: i32 = read i32 12 16 [v4] if v3
  v7 u8: bool = clear
  u9: bool = any v5
  branch u9 block2 block3
block2:
  give_up 1 if v5
  v7: bool = or v7 v5
  u8: bool = copy bool/1
  jump block3
block3:
  branch u9 block4 block5
block4:
  give_up 2 if v3
  v7: bool = or v7 v3
  jump block6
block5:
  branch u8 block6 block7
block6:
  save_frame $s0=v6 $d0=v4 $d1=u1 if v7
  return
block7:
  write i32 16 5 [u0 v2] v6 if v3
  poll pause 3 $slot0=u0 $slot1=v4
  jump block1
";

struct Kernel {
    code: String,
    /// By pc offset, less one.
    rows: Vec<Vec<Location>>,
    records: Vec<Option<Vec<Source>>>,
}

fn sound() -> Kernel {
    let locals = vec![Source::Saved(Int, S(0)), Source::Saved(Reference, D(0)), Source::Saved(Long, D(1))];
    Kernel {
        code: SOUND.into(),
        rows: vec![vec![D(0)], vec![D(0)], vec![Stack(0), Stack(1), Stack(2)]],
        records: vec![Some(locals.clone()), Some(locals), None],
    }
}

impl Kernel {
    #[track_caller]
    fn code(self, right: &str, wrong: &str) -> Kernel {
        assert!(self.code.contains(right), "there is no `{right}`");
        Kernel { code: self.code.replacen(right, wrong, 1), ..self }
    }

    fn row(mut self, pc: usize, marked: &[Location]) -> Kernel {
        self.rows[pc - 1] = marked.to_vec();
        self
    }

    fn record(mut self, pc: usize, locals: Option<&[Source]>) -> Kernel {
        self.records[pc - 1] = locals.map(Vec::from);
        self
    }

    fn verdict(self) -> String {
        let record = |locals| {
            let scope = ScopeInfo { method: 0, bci: 0, locals, stack: Vec::new() };
            Deopt { scopes: vec![scope], ..Deopt::default() }
        };
        let records: Vec<_> = (1..).zip(self.records).filter_map(|(pc, locals)| Some((pc, record(locals?)))).collect();
        let shape = text::parse(SOUND).unwrap().frame;
        let tables = Tables {
            oop_map: OopMap::new(shape, (1..).zip(self.rows.iter().map(Vec::as_slice))).unwrap().words().to_vec(),
            debug_info: DebugInfo::encode(records.iter().map(|(pc, record)| (*pc, record))),
            ..plain_tables()
        };
        check(&text::parse(&self.code).unwrap(), &tables).map_or_else(|error| error.to_string(), |()| "sound".into())
    }

    #[track_caller]
    fn fails_with(self, words: &str) {
        let verdict = self.verdict();
        assert!(verdict.contains(words), "{verdict}");
    }
}

/// For the fields that are neither table.
fn plain_tables() -> Tables {
    let func = sunda_ir::text::parse(include_str!("../../../tests/lanes/saxpy.ir")).unwrap();
    let plan = Plan { lanes: 2, across_elements: true, can_replay: true, load_check: LoadCheck::None, most_copied: 0 };
    vectorize(&func, plan, Dump::default()).unwrap().1
}

#[test]
fn the_sound_kernel_passes() {
    assert_eq!(sound().verdict(), "sound");
}

#[test]
fn a_dropped_bit() {
    sound()
        .row(3, &[Stack(0), Stack(1)])
        .fails_with("at pc 3, $slot2 holds a reference that the oop map does not mark");
    sound().row(2, &[]).fails_with("at pc 2, $d0 holds a reference that the oop map does not mark");
}

#[test]
fn an_extra_bit() {
    let all = [Stack(0), Stack(1), Stack(2), Stack(3)];
    sound().row(3, &all).fails_with("at pc 3, the oop map marks $slot3, which holds no reference");
    sound().row(3, &all).code("$slot1=v4", "$slot1=v4 $slot3=u1").fails_with("marks $slot3, which holds no reference");
    sound().row(1, &[D(0), D(1)]).fails_with("at pc 1, the oop map marks $d1, which holds no reference");
}

/// The tables agree with the pause, as they would if liveness were wrong. The use is behind the back edge.
#[test]
fn a_missing_reload() {
    sound().code(" $slot1=v4", "").row(3, &[Stack(0)]).fails_with("`v6: i32 = read i32 12 16 [v4] if v3` uses v4");
}

#[test]
fn a_stale_reference_that_is_saved_later() {
    let kernel = sound().code("  poll pause 3", "  poll pause 4 $slot1=v4\n  poll pause 3");
    kernel.code("write i32 16 5 [u0 v2] v6 if v3", "").fails_with("`poll pause 3 $slot0=u0 $slot1=v4` uses u0");
}

#[test]
fn two_references_in_one_slot() {
    sound().code("$slot0=u0", "$slot2=u0").fails_with("at pc 3, $slot2 is stored twice");
}

#[test]
fn a_derived_value_across_a_pause() {
    let derive = "u20: i64 = copy u0\n u21: i64 = add u20 i64/16\n u22: i32 = convert i32 u21\n";
    let store = "  write i32";
    let loop_entry = "  jump block1\nblock1:";
    let index = "write i32 16 5 [u0 u22] v6 if v3\n write i32";
    assert_eq!(sound().code(store, &format!("{derive} {index}")).verdict(), "sound");
    sound().code(loop_entry, &format!("{derive} {loop_entry}")).code(store, index).fails_with("uses u22");
    // Which of two objects lies lower can change, and whether they are the same cannot.
    sound().code("eq v4 u0", "lt v4 u0").fails_with("uses v5");
}

#[test]
fn a_reference_into_the_middle_of_an_object() {
    sound().code("eq v4 u0", "eq v4 v4").code("  poll", "u0: ref = add u0 i64/16\n poll").fails_with("uses u0");
}

#[test]
fn an_address_that_leaves_the_variables() {
    let store = "write i32 16 5 [u0 v2] v6";
    let in_scratch = |what: &str| sound().code(store, &format!("u20: pointer = scratch\n write {what}"));
    assert_eq!(in_scratch("ref 0 12 [u20 v2] v4").verdict(), "sound");
    in_scratch("ref 0 11 [u20 v2] v4").fails_with("where the collector does not update it");
    in_scratch("i64 0 12 [u20 v2] u1").fails_with("or something else where it does");
    sound().code(store, "append v4 i32/0").fails_with("where the collector does not update it");
}

#[test]
fn an_argument_that_is_read_after_a_pause() {
    sound().code("  write", "u0: ref = arg 1\n write").fails_with("`u0: ref = arg 1` reads a reference");
    assert_eq!(sound().code("  write", "u1: i64 = arg 2\n write").verdict(), "sound");
}

#[test]
fn debug_information_that_disagrees() {
    sound()
        .record(1, Some(&[Source::Saved(Long, D(0))]))
        .fails_with("at pc 1, the debug information reads $d0 as Long");
    sound().record(2, Some(&[Source::Saved(Reference, D(1))])).fails_with("reads $d1 as Reference");
    sound().record(2, Some(&[])).fails_with("marks $d0, and the debug information has no reference there");
    sound().code("$s0=v6 ", "").fails_with("reads $s0 as Int, which the code does not store there");
    sound().record(2, None).fails_with("nothing is recorded for pc offset 2");
    sound().record(3, Some(&[])).fails_with("pc 3 is a pause, and has the record of a guard");
}

#[test]
fn lanes_that_give_up_and_are_not_saved() {
    sound().code("u8: bool = copy bool/1", "").fails_with("lanes that give up at pc 1 may save no frame");
    sound().code("v7: bool = or v7 v3", "").fails_with("lanes that give up at pc 2 may save no frame");
    sound().code("block5:", "block5:\n v7: bool = clear").fails_with("lanes that give up at pc 1 may save no frame");
    sound().code("  write", "save_frame if v3\n write").fails_with("saves frames for lanes that have not given up");
}

#[test]
fn tables_of_another_kernel() {
    sound().code("frame 1 2 4", "frame 2 2 4").fails_with("frames of different shapes");
    sound().code("pause 3", "pause 7").fails_with("nothing is recorded for pc offset 7");
    sound().code("give_up 2 if v3", "").fails_with("the tables have pc 2, and the code does not");
    sound().code("$s0=v6", "$slot0=v6").fails_with("the runtime does not read it");
}
