//! The keys of a reduction, and parallel streams inside an element.
//!
//! One thread may run all of a parallel stream, so such a stream is made sequential if its result cannot depend on how
//! it is split. That would hang if its elements waited for each other. So a pass that has done it, and also has a place
//! at which an element may wait, is thrown away.

use super::{Call, Outcome};
use crate::library::{Meaning, Trait};
use crate::parse::{Parsed, Parser};
use sunda_reason::Construct;

/// `SundaKeys.areComputed`.
pub fn are_keys_computed(parser: &mut Parser, call: Call) -> Parsed<Outcome> {
    let are_computed = parser.computes_keys();
    let answer = parser.int(are_computed.into());
    call.returns(parser, answer)
}

/// `AbstractPipeline.isParallel`.
pub fn is_parallel(parser: &mut Parser, call: Call) -> Parsed<Outcome> {
    if parser.findings.inner_elements_may_wait || !is_in_split_invariant_operation(parser) {
        return Ok(Outcome::Declined);
    }
    parser.sequential_stream = Some(parser.site_here(Construct::NestedStreamWaits));
    let no = parser.int(0);
    call.returns(parser, no)
}

/// The terminal operation is the outermost of the stream's own frames.
fn is_in_split_invariant_operation(parser: &mut Parser) -> bool {
    let methods = parser.frame_methods();
    let terminal = methods.into_iter().take_while(|&method| parser.holder_has(method, Trait::Stream)).last();
    terminal.is_some_and(|method| matches!(parser.meaning(method), Some(Meaning::SplitInvariant)))
}
