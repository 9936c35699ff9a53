//! The options `include` and `exclude`.

use crate::agent;
use crate::why::Why;
use sunda_hotspot::Symbols;

/// Whether the user allows a kernel that has these methods in it.
pub fn check(symbols: &Symbols) -> Result<(), Why> {
    let options = &agent().options;
    let classes = || symbols.bodies.iter().map(|body| body.method.class.java_name());
    if let Some(scope) = classes().find_map(|class| options.exclude.holding(&class)) {
        Err(Why::asked(format!("it runs code of {scope}, which is excluded")))
    } else if !options.include.0.is_empty() && classes().all(|class| options.include.holding(&class).is_none()) {
        Err(Why::asked(format!("it runs no code of {}, which alone is included", options.include.0.join(" or "))))
    } else {
        Ok(())
    }
}
