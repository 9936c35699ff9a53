//! What the tests and the fuzzers look for in any report.

use serde_json::Value;
use sunda_reason::Entry;

/// The code and the words of each reason that its pipelines and loops have.
fn reasons(report: &Value) -> impl Iterator<Item = (&str, &str)> {
    let pipelines = ["pipelines", "loops"].into_iter().filter_map(|list| report[list].as_array()).flatten();
    let fields = pipelines.flat_map(|one| [(&one["code"], &one["reason"]), (&one["gpu_code"], &one["gpu_reason"])]);
    let all = fields.chain([(&report["stood_down_code"], &report["stood_down"])]);
    all.filter_map(|(code, words)| code.as_str().zip(words.as_str()))
}

/// The words of a fault of Sunda's or of a driver's, if the report has one.
pub fn fault(report: &Value) -> Option<&str> {
    let is_fault = |code| {
        matches!(code, "driver-error" | "compiler-missing") || Entry::of(code).is_none_or(|entry| entry.is_fault)
    };
    report["faults"][0].as_str().or_else(|| reasons(report).find(|(code, _)| is_fault(code)).map(|(_, words)| words))
}

/// How often a kernel was past the compiler's time or memory.
pub fn past_limits(report: &Value) -> usize {
    reasons(report).filter(|(code, _)| *code == "compiler-limit").count()
}
