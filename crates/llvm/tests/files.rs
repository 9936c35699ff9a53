//! LLVM's IR for some functions in `tests/lanes`. It depends on the instruction set that is asked for, and not on the
//! machine that runs the test.

use expect_test::expect_file;
use sunda_ir::{ClassWord, Layout, LoadCheck, NarrowRefs};
use sunda_kernel::{Dump, Isa};
use sunda_lanes::{Plan, vectorize};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/lanes");
const COMPRESSED: Layout = Layout {
    narrow_refs: Some(NarrowRefs { base: 0, shift: 3 }),
    class_word: ClassWord { offset: 8, narrow: true, shift: 0 },
    length_offset: 12,
    array_bases: [16; 4],
    load_check: LoadCheck::None,
};
const COLORED: Layout = Layout { narrow_refs: None, load_check: LoadCheck::Colors, ..COMPRESSED };

fn module(name: &str, layout: &Layout, isa: Isa) -> String {
    let func = sunda_ir::text::parse(&std::fs::read_to_string(format!("{FOLDER}/{name}.ir")).unwrap()).unwrap();
    let plan =
        Plan { lanes: 4, across_elements: true, can_replay: true, load_check: layout.load_check, most_copied: 0 };
    let (program, _) = vectorize(&func, plan, Dump::default()).unwrap();
    sunda_llvm::module(&program, layout, isa, &[])
}

/// The same, and it must be as its file has it.
fn expected_module(name: &str, layout: &Layout, isa: Isa) -> String {
    let text = module(name, layout, isa);
    expect_file![format!("{FOLDER}/llvm/{name}.{}.ll", format!("{isa:?}").to_lowercase())].assert_eq(&text);
    text
}

#[test]
fn a_full_vector_goes_without_a_mask_where_masks_cost() {
    let unmasked = [Isa::Avx512, Isa::Avx2, Isa::Neon].map(|isa| {
        let text = expected_module("saxpy", &COMPRESSED, isa);
        [text.matches("= load <4 x float>, ptr %t").count(), text.matches("store <4 x float> %t").count()]
    });
    assert_eq!(unmasked, [[0, 0], [0, 1], [2, 1]]);
}

#[test]
fn only_avx512_loads_every_third_element_without_a_gather() {
    let gathers = |text: String| text.matches("call <4 x i32> @llvm.masked.gather").count();
    assert_eq!(gathers(expected_module("addresses", &COMPRESSED, Isa::Avx512)), 2);
    assert_eq!(gathers(module("addresses", &COMPRESSED, Isa::Avx2)), 3);
}

#[test]
fn a_row_is_one_load_for_each_lane() {
    let text = expected_module("rows", &COMPRESSED, Isa::Avx2);
    assert_eq!(text.matches("= load <4 x i32>, ptr %t").count(), 4);
}

/// The checker of oop maps takes this on trust.
#[test]
fn a_pause_loads_again_all_that_it_has_saved() {
    for text in [expected_module("pauses", &COLORED, Isa::Neon), module("pauses", &COLORED, Isa::Avx2)] {
        let lines: Vec<&str> = text.lines().map(str::trim).collect();
        let mut reloaded = Vec::new();
        for call in (0..lines.len()).filter(|&index| lines[index].contains("asm sideeffect")) {
            let reloads = lines[call + 1..].chunks(2).map_while(|pair| {
                let (value, load) = pair[0].split_once(" = load ")?;
                let slot = load.split(", ").nth(1)?;
                assert!(pair[1].starts_with("store ") && pair[1].contains(&format!("{value}, ptr %x")), "{pair:?}");
                assert!(
                    lines[..call].iter().any(|line| line.starts_with("store ") && line.contains(&format!("{slot},")))
                );
                Some(slot)
            });
            reloaded.push(reloads.count());
        }
        assert_eq!(reloaded, [2, 3, 3, 2], "as many as `pauses.lanes` has");
    }
}
