//! Runs the parser again and again, until a pass is not proved wrong. Each pass builds a whole new function, and only
//! the [`Findings`] go from one to the next.

use super::recursion::Recursive;
use super::{Parser, loops};
use crate::{Argument, Refusal, Request, Sample, Site, Translation, Vm};
use rustc_hash::FxHashMap;
use sunda_ir::{BinaryOp, Cause, Kind, MethodId, Op, Scope, Stamp};
use sunda_reason::Construct;

const MAX_PASSES: usize = 40;

/// What earlier passes have found.
#[derive(Default)]
pub(crate) struct Findings {
    pub(super) loops: FxHashMap<loops::Key, loops::Summary>,
    /// The methods that call themselves too deeply to be inlined.
    pub(super) recursive: Vec<Recursive>,
    /// The program's bytecodes that synchronize in a way that lanes may not, and the cause with which they give up.
    pub left_to_java: FxHashMap<(MethodId, u32), Cause>,
    /// Whether the elements of a parallel stream inside the element may need threads of their own.
    pub inner_elements_may_wait: bool,
    /// Whether a plain loop gives up at each read of a volatile field.
    pub(super) has_no_flags: bool,
    /// Whether the keys of a reduction are left to Java.
    pub(super) skips_keys: bool,
    /// The bytecodes whose ints are guessed, and how large each may be. They are chosen once.
    pub(super) guessed: FxHashMap<(MethodId, u32), u64>,
    /// Why the latest pass must be thrown away.
    pub(super) invalidated_by: Option<Site>,
    /// Whether no further pass could do better.
    pub(super) is_refused: bool,
    /// How many have been parsed, in all passes.
    pub(super) bytecodes: usize,
}

pub fn translate(vm: &mut dyn Vm, request: &Request) -> Result<Translation, Refusal> {
    let mut findings = Findings::default();
    let plain = parse_to_fixed_point(vm, request, &mut findings)?;
    log::debug!("{} bytecodes have given {} instructions", findings.bytecodes, plain.func.insts.len());
    if findings.guessed.is_empty() {
        return Ok(plain);
    }
    log::debug!("parsing again, with guesses at {} bytecodes", findings.guessed.len());
    // What has been found about the loops would hide the constants.
    let mut guessing = Findings { guessed: findings.guessed, skips_keys: findings.skips_keys, ..Findings::default() };
    parse_to_fixed_point(vm, request, &mut guessing).or(Ok(plain))
}

fn parse_to_fixed_point(vm: &mut dyn Vm, request: &Request, findings: &mut Findings) -> Result<Translation, Refusal> {
    let mut passes = 0;
    loop {
        let translation = Parser::new(vm, findings, Some(request)).element_loop(request);
        passes += 1;
        if findings.bytecodes > request.max_bytecodes {
            return Err(Refusal::TooMuchWork);
        }
        let Some(site) = findings.invalidated_by.take() else { return translation };
        log::debug!("pass {passes} is thrown away, for {:?} at {:?}", site.what, site.shown);
        if passes == MAX_PASSES || findings.is_refused {
            return Err(Refusal::AlwaysExits(site));
        }
    }
}

/// The operation that `method` of `receiver` applies to its two arguments, if it does nothing else and the
/// operation may be applied in any order.
pub fn operator(vm: &mut dyn Vm, receiver: Sample, method: MethodId, kind: Kind) -> Option<BinaryOp> {
    let mut findings = Findings::default();
    let mut parser = Parser::new(vm, &mut findings, None);
    let this = parser.sampled_argument(Argument::Sink, receiver);
    let operands = [0, 1].map(|index| parser.argument(Argument::Resumed(index), Stamp::any(kind)));
    // A frame to take the result.
    parser.state.scopes.push(Scope { method, bci: 0, locals: Vec::new(), stack: Vec::new() });
    parser.run_root(method, &[this, operands[0], operands[1]]).ok()?;
    let result = parser.pop_value(kind);
    let func = &parser.func;
    let Op::Binary(op) = func[result].op else { return None };
    let is_pure =
        func.insts.values().all(|inst| inst.op.is_arithmetic() || matches!(inst.op, Op::Const(_) | Op::Arg(_)));
    let takes_both = operands.iter().all(|operand| func[result].args.contains(operand));
    let is_associative = op.identity(kind).is_some();
    if is_pure && parser.program_loops == 0 && takes_both && is_associative { Some(op) } else { None }
}

impl Parser<'_> {
    /// Has the pass thrown away when it ends. If it is the last, this is the reason for the refusal.
    pub(super) fn invalidate(&mut self, what: Construct) {
        self.findings.invalidated_by = Some(self.site_here(what));
    }

    /// Refuses the whole function. Each path ends at its next bytecode.
    pub(super) fn refuse(&mut self, what: Construct) {
        self.invalidate(what);
        self.findings.is_refused = true;
    }
}
