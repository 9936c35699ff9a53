//! Kernels as people read them: the dump, and the records that a running agent keeps for `sunda inspect`.
//!
//! A dump is sections, each under a line with its name. A kernel's first section is its heading. Users store dumps, so
//! a later Sunda must open this form.
#![forbid(unsafe_code)]

mod decoded;
mod record;

pub use decoded::tables;
pub use record::{Directory, DirectoryEntry, MethodNames, Names, Origin, Record};

use std::fmt::Display;

const MARK: &str = "; ---- ";
pub const HEADING: &str = "kernel";
/// The section of a job that gave no kernel.
pub const FAILURE: &str = "failure";

pub fn section(name: &str, text: &dyn Display) -> String {
    format!("{MARK}{name}\n{text}\n")
}

/// The name and the text of each section, unless the text is no dump.
pub fn sections(text: &str) -> Option<Vec<(&str, &str)>> {
    let parts = text.strip_prefix(MARK)?.split("\n; ---- ");
    Some(parts.map(|part| part.split_once('\n').unwrap_or((part, ""))).collect())
}

/// A name from the user's program, without what a terminal or a reader of lines would obey.
pub fn printable(name: &str) -> String {
    name.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).collect()
}

/// How the [title](Names::title) of a plain loop's kernel starts.
pub const LOOP_TITLE: &str = "the loop in ";

pub fn heading(Origin { job, names }: &Origin) -> String {
    let start = if job.resumes && !names.title.starts_with(LOOP_TITLE) { ", from a loop header" } else { "" };
    format!("{} for {}{start}", printable(&names.title), job.device)
}
