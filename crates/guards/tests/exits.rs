//! Which guards get a frame, and which share one.

use sunda_deopt::DebugInfo;
use sunda_guards::{Guards, Replay};
use sunda_ir::{Cfg, Loops};

/// For each guard of an element: `again` if it has no frame, or else the bytecode at which the JVM goes on. Groups are
/// in brackets, and `!` marks a record which says that there was an effect. Step N is at bytecode N.
fn exits(replay: Replay, steps: &[&str]) -> String {
    let mut source =
        String::from("lowered\ncount: i32 = arg 0\na: ref! = arg 1\nok: bool = arg 2\nzero: i32 = const 0\n");
    source += "null: ref = const 0\nblock entry\njump element zero\nblock element i: i32\n";
    for (nth, step) in steps.iter().enumerate() {
        source += &match *step {
            "store" => format!("x{nth}: void = write i32 16 5 a i i\n"),
            "private store" => format!("x{nth}: void = write i32 0 10 null i i\n"),
            guard => {
                let (cause, flag) = guard.split_once(' ').unwrap_or((guard, ""));
                format!(
                    "x{nth}: void = guard {cause} 0 {flag} at s{nth} ok\nstate s{nth} method 0 {nth} locals a stack\n"
                )
            }
        };
    }
    source += "branch ok again exit\nblock again\njump element i\nblock exit\nreturn\n";
    let func = sunda_ir::text::parse(&source).unwrap();
    let cfg = Cfg::new(&func);
    let loops = Loops::new(&cfg);
    let homes = cfg.homes(&func);
    let mut guards = Guards::new(&func, &cfg, &loops, &homes, replay);
    let mut exits = Vec::from_iter(guards.exits_of(cfg.order[1]).unwrap().into_values());
    exits.sort_by_key(|exit| exit.pc);
    let info = DebugInfo::from_bytes(guards.into_tables().finish(1, true, &func).unwrap().debug_info).unwrap();
    let words = exits.iter().map(|exit| {
        let record = info.at(exit.pc).unwrap();
        let word = record.scopes.first().map_or("again".into(), |scope| scope.bci.to_string());
        let effect = if record.had_effect { "!" } else { "" };
        format!("{}{word}{effect}{}", if exit.is_first { "[" } else { "" }, if exit.is_last { "]" } else { "" })
    });
    words.collect::<Vec<_>>().join(" ")
}

#[test]
fn an_element_without_an_effect_runs_again_as_the_policy_says() {
    let steps = ["bounds", "guess", "class"];
    assert_eq!(exits(Replay::Never, &steps), "[0!] [1!] [2!]");
    assert_eq!(exits(Replay::ToThrow, &steps), "[again] [1] [2]");
    assert_eq!(exits(Replay::UnlessClass, &steps), "[again] [again] [2]");
}

#[test]
fn only_a_visible_effect_calls_for_a_frame() {
    let steps = ["null", "private store", "null", "store", "null"];
    assert_eq!(exits(Replay::UnlessClass, &steps), "[again] [again] [4!]");
}

#[test]
fn guards_that_throw_share_the_frame_of_the_first() {
    assert_eq!(exits(Replay::ToThrow, &["class", "null", "bounds", "class", "zero"]), "[0 0 0] [3 3]");
}

#[test]
fn any_effect_ends_a_group() {
    assert_eq!(exits(Replay::ToThrow, &["store", "null", "private store", "null", "null"]), "[1!] [3! 3!]");
}

#[test]
fn the_state_behind_a_branch_serves_no_other_guard() {
    assert_eq!(exits(Replay::ToThrow, &["store", "throw was_branch", "null"]), "[1!] [2!]");
}
