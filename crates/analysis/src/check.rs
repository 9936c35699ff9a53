//! What must hold at run time for two accesses to be independent.

use crate::Expr;
use std::fmt::{self, Display, Formatter};
use sunda_ir::{Pair, Value};

/// It has one way to succeed or two, and either is enough.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    /// The accesses that it keeps apart.
    pub pair: Pair,
    /// One way: these are two objects.
    pub objects: Option<[Value; 2]>,
    /// If one of those changes in the loop, the access that has it. They must then be compared in front of that, each
    /// time. All else can be computed in front of the loop.
    pub before: Option<Value>,
    /// The other way: this condition holds, under which the indexes lie apart whatever the objects.
    pub indexes: Option<Expr>,
}

impl Check {
    /// The stricter check that compares only objects, if there is one.
    pub fn only_objects(self) -> Option<Check> {
        self.objects.map(|_| Check { indexes: None, ..self })
    }

    /// The stricter check that looks only at indexes, if there is one.
    pub fn only_indexes(self) -> Option<Check> {
        self.indexes.is_some().then_some(Check { objects: None, before: None, ..self })
    }

    /// Whether the other need not be made if this one is.
    pub fn implies(&self, other: &Check) -> bool {
        let covers_indexes = match (&self.indexes, &other.indexes) {
            (Some(ours), Some(theirs)) => ours.implies(theirs),
            (ours, theirs) => ours == theirs,
        };
        self.objects == other.objects && self.before == other.before && covers_indexes
    }
}

impl Display for Check {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let position = self.before.map_or(String::new(), |access| format!(" in front of {access}"));
        let objects = self.objects.map(|[one, other]| format!("{one} != {other}{position}"));
        let ways: Vec<String> = objects.into_iter().chain(self.indexes.iter().map(Expr::to_string)).collect();
        write!(f, "{}", ways.join(" or "))
    }
}
