//! The options `include` and `exclude`.

use crate::state::agent;
use sunda_hotspot::Symbols;
use sunda_reason::Reason;

/// Whether the user allows a kernel that has these methods in it.
pub fn check(symbols: &Symbols) -> Result<(), Reason> {
    let options = &agent().options;
    let classes = || symbols.bodies.iter().map(|body| body.method.class.java_name());
    if let Some(scope) = classes().find_map(|class| options.exclude.holding(&class)) {
        Err(Reason::Excluded(scope.into()))
    } else if !options.include.0.is_empty() && classes().all(|class| options.include.holding(&class).is_none()) {
        Err(Reason::NotIncluded(options.include.0.join(" or ")))
    } else {
        Ok(())
    }
}
