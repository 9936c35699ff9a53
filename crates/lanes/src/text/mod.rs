//! Lane code as text, for dumps and for tests. `docs/lanes.md` gives the syntax.

mod parse;
mod print;

pub use parse::parse;
pub(crate) use print::InText;
