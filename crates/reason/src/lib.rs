//! Why something runs in Java, and what would help.
//!
//! A [`Reason`] goes from wherever it is found to the report, `sunda explain` and `sunda doctor`. Each variant has all
//! that is said about it in one place:
//!
//! - Its **name**, in kebab case, is its *code*. Users' scripts test codes, so a code never changes its meaning.
//! - Its **doc comment** is its entry in `docs/reasons.md`, which a test keeps up to date.
//! - Its **words** are for people, and may change. Nothing may decide by them: match the variant instead.
//! - Its **advice** says what a user could do.
#![forbid(unsafe_code)]

mod capability;
mod catalog;
mod construct;
mod forecast;
mod reason;

pub use capability::Capability;
pub use catalog::{Entry, catalog};
pub use construct::Construct;
pub use forecast::{Forecast, Hindrance, Obstacle, PROMISING};
pub use reason::{Exit, Reason};
