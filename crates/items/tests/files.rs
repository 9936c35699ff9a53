//! The item code of some functions in `tests/lanes`, and faults planted in it for the checker to catch.

use expect_test::expect_file;
use sunda_ir::{ClassWord, Function, Layout, LoadCheck, NarrowRefs, Op, Value};
use sunda_items::check::{CheckError, check};
use sunda_items::{Plan, Program, Stmt, from_lowered};
use sunda_kernel::{Dump, Memory, Tables};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/lanes");
const LAYOUT: Layout = Layout {
    narrow_refs: Some(NarrowRefs { base: 0, shift: 3 }),
    class_word: ClassWord { offset: 8, narrow: true, shift: 0 },
    length_offset: 12,
    array_bases: [16; 4],
    load_check: LoadCheck::None,
};

fn function(name: &str) -> Function {
    sunda_ir::text::parse(&std::fs::read_to_string(format!("{FOLDER}/{name}.ir")).unwrap()).unwrap()
}

fn item_code(func: &Function, memory: Memory, unproven: &[Value]) -> (Program, Tables) {
    from_lowered(func, Plan { layout: &LAYOUT, memory, unproven, least_width: None }, Dump::default()).unwrap()
}

fn assert_expected(name: &str, program: &Program) {
    expect_file![format!("{FOLDER}/items/{name}.items")].assert_eq(&program.to_string());
}

#[test]
fn guards_without_frames_share_one_exit_and_a_group_shares_another() {
    let (program, _) = item_code(&function("guards"), Memory::Heap, &[]);
    assert_expected("guards", &program);
    assert_eq!(program.to_string().matches("atomic add 4").count(), 2);
}

#[test]
fn a_loop_stays_a_loop_and_an_ordered_value_gets_a_flag() {
    assert_expected("divergent_loop", &item_code(&function("divergent_loop"), Memory::Heap, &[]).0);
}

#[test]
fn a_store_to_a_copy_marks_its_grain_and_claims_it_if_elements_may_meet() {
    let func = function("saxpy");
    let stores: Vec<Value> = func.insts.keys().filter(|&inst| matches!(func[inst].op, Op::Write(_))).collect();
    let (program, _) = item_code(&func, Memory::Own, &stores);
    assert_expected("saxpy", &program);
    assert!(program.to_string().contains("atomic swap"));
    assert!(!item_code(&func, Memory::Own, &[]).0.to_string().contains("atomic swap"));
}

/// Its frame has a reference in `$d0`, and ints in `$s0` and `$s1`.
fn with_frame() -> (Program, Tables) {
    item_code(&function("guards"), Memory::Heap, &[])
}

/// The statements that store the frame's values.
fn frame_stores(program: &mut Program) -> &mut Vec<Stmt> {
    let stores = |stmts: &[Stmt]| stmts.iter().filter(|stmt| matches!(stmt, Stmt::Store(..))).count();
    &mut program.blocks.values_mut().max_by_key(|block| stores(&block.stmts)).unwrap().stmts
}

#[test]
fn a_dropped_bit_and_an_extra_bit_are_caught() {
    let (program, tables) = with_frame();
    let verdicts = [1, 2, 3, 4].map(|pc| {
        let mut wrong = tables.clone();
        wrong.oop_map[2 * pc + 1] ^= 1;
        check(&program, &wrong).unwrap_err().to_string()
    });
    assert!(verdicts[..2].iter().all(|verdict| verdict.ends_with("marks $d0, which holds no reference")));
    assert!(verdicts[2..].iter().all(|verdict| verdict.ends_with("a reference that the oop map does not mark")));
}

#[test]
fn a_long_in_place_of_a_reference_is_caught() {
    let (mut program, tables) = with_frame();
    program.vars.values_mut().for_each(|data| data.is_reference = false);
    assert!(check(&program, &tables).unwrap_err().to_string().ends_with("marks $d0, which holds no reference"));
}

#[test]
fn each_word_of_a_frame_is_missed_if_it_is_dropped_or_moved() {
    let (mut program, tables) = with_frame();
    let sound = frame_stores(&mut program).clone();
    let in_frame = |index: &usize| matches!(sound[*index], Stmt::Store(address, _) if address.offset > 0);
    let words: Vec<usize> = (0..sound.len()).filter(in_frame).collect();
    assert_eq!(words.len(), 6, "the header, two ints and the halves of a reference");
    for index in words {
        *frame_stores(&mut program) = [&sound[..index], &sound[index + 1..]].concat();
        assert!(check(&program, &tables).is_err(), "without {:?}", sound[index]);

        *frame_stores(&mut program) = sound.clone();
        let Stmt::Store(address, _) = &mut frame_stores(&mut program)[index] else { unreachable!() };
        address.offset += 4;
        assert!(check(&program, &tables).is_err(), "with {:?} moved", sound[index]);
    }
}

#[test]
fn halves_in_the_wrong_order_are_caught() {
    let (mut program, tables) = with_frame();
    for stmt in frame_stores(&mut program) {
        if let Stmt::Store(address, _) = stmt
            && address.offset >= 20
        {
            address.offset = 20 + 24 - address.offset;
        }
    }
    assert_eq!(check(&program, &tables), Err(CheckError::Misplaced(3, 20)));
}
