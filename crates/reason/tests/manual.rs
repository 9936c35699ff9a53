//! The page that lists every reason. `UPDATE_EXPECT=1 cargo test -p sunda-reason` writes it.

use std::collections::BTreeSet;
use sunda_reason::catalog;

const INTRODUCTION: &str = "\
# Reasons

Whenever Sunda leaves something to Java, it gives a reason: a code, words and often advice. `sunda explain` shows the
code in square brackets, and [the report](reference.md#the-report) has it beside the words. A code keeps its
meaning in every later release, so scripts should test that and not the words. Later releases may add codes.

<!-- A test writes this page from crates/reason. -->
";

#[test]
fn the_manual_lists_each() {
    let mut page = String::from(INTRODUCTION);
    for area in catalog().chunk_by(|one, next| one.area == next.area) {
        page += &format!("\n## {}\n\n| Code | Meaning | What helps |\n|---|---|---|\n", area[0].area);
        for entry in area {
            let meaning = entry.meaning.trim().replace('\n', " ");
            page += &format!("| `{}` | {meaning} | {} |\n", entry.code, entry.advice.unwrap_or(""));
        }
    }
    expect_test::expect_file!["../../../docs/reasons.md"].assert_eq(&page);
}

#[test]
fn each_has_a_code_of_its_own_and_a_meaning() {
    let mut codes = BTreeSet::new();
    for entry in catalog() {
        assert!(codes.insert(entry.code) && !entry.meaning.is_empty() && !entry.area.is_empty(), "{entry:?}");
    }
}
