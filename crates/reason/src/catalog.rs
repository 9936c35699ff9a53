//! The list of all codes, for the docs and for whoever reads a report.

use crate::{Construct, Reason};
use strum::{EnumMessage, EnumProperty, IntoEnumIterator};

const CONSTRUCTS: &str = "What code does where elements leave a kernel";

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub code: &'static str,
    pub area: &'static str,
    pub meaning: &'static str,
    pub advice: Option<&'static str>,
    /// See [`Reason::is_fault`].
    pub is_fault: bool,
}

impl Entry {
    /// A report from a newer Sunda may have a code that this one does not know.
    pub fn of(code: &str) -> Option<Entry> {
        catalog().into_iter().find(|entry| entry.code == code)
    }
}

pub fn catalog() -> Vec<Entry> {
    let constructs = Construct::iter().map(|construct| Entry {
        code: (&construct).into(),
        area: CONSTRUCTS,
        meaning: construct.get_documentation().unwrap_or_default(),
        advice: construct.get_str("advice"),
        is_fault: false,
    });
    let mut area = "";
    let reasons = Reason::iter().map(|reason| {
        area = reason.get_str("area").unwrap_or(area);
        Entry {
            code: reason.code(),
            area,
            meaning: reason.get_documentation().unwrap_or_default(),
            advice: reason.advice(),
            is_fault: reason.is_fault(),
        }
    });
    constructs.chain(reasons).collect()
}
