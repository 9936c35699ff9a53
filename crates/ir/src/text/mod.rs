//! The IR as text, for tests and for reading. `docs/ir.md` gives the syntax.

mod parse;
mod print;

pub use parse::{Names, ParseError, parse, parse_with_names};
