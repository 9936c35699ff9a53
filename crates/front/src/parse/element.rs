//! The element loop, and the two ends of an element: where it starts, and what it emits.

use super::branches::index_stamp;
use super::samples::Provenance;
use super::stack::value_of;
use super::{Ended, Parsed, Parser};
use crate::library::Trait;
use crate::{Argument, Emission, Entry, Refusal, Request, Resumed, ResumedScope, Sample, Source, Translation};
use sunda_ir::{BinaryOp, Cause, ClassId, Condition, JavaType, Kind, MethodId, Op, Output, Place, Scope, Slot};
use sunda_ir::{Stamp, Terminator, Value};
use sunda_reason::Construct;

impl Parser<'_> {
    pub(super) fn element_loop(mut self, request: &Request) -> Result<Translation, Refusal> {
        let count = self.argument(Argument::Count, Stamp::ranged(Kind::I32, 1, i32::MAX.into()));
        let header = self.func.new_block();
        let zero = self.int(0);
        self.jump(header, vec![zero]);
        self.block = header;
        self.index = self.func.add_param(header, index_stamp());

        let body = match &request.entry {
            Entry::Elements { source, sink, accept } => self.element(*source, *sink, *accept),
            Entry::Resume(scopes) => self.resume(scopes),
            Entry::Loop { method, locals } => self.plain_loop(*method, locals),
        };
        self.check_inner_streams();
        self.check_keys(body.is_ok());
        let stopped_by = match self.sites.iter().any(|site| site.cause == Cause::Pause) {
            true => self.stopped_in_loop,
            false => self.exit_to_blame(0).or(self.is_plain_loop().then_some(0)).filter(|_| body.is_err()),
        };
        match (body, stopped_by.map(|site| &self.sites[site as usize])) {
            (Ok(()), _) => self.jump(self.done, Vec::new()),
            // No element gets through, and neither a later kernel nor a loop to go back into would change that.
            (Err(Ended), Some(site))
                if matches!(site.cause, Cause::Unsupported | Cause::Throw) && self.program_loops == 0 =>
            {
                return Err(Refusal::AlwaysExits(site.clone()));
            }
            (Err(Ended), _) => {}
        }

        self.block = self.done;
        let next = self.binary_with(BinaryOp::Add, self.index, 1);
        let more = self.compare(Condition::Lt, next, count);
        let again = self.func.new_block();
        let exit = self.func.new_block();
        self.func[self.done].end = Terminator::Branch(more, [again, exit]);
        self.func[again].end = Terminator::Jump(header, vec![next]);
        self.check_updates();
        self.check_draws();
        self.check_flags();
        self.check_untaken_paths();
        let wants_samples = request.may_guess && self.choose_guesses();
        let Parser { func, arguments, sites, continuations, flags, may_wait, emitters, keys, .. } = self;
        let arguments = arguments.into_iter().map(|(argument, _)| argument).collect();
        Ok(Translation {
            func,
            arguments,
            sites,
            continuations,
            flags,
            may_wait,
            computes_keys: keys.is_some(),
            stopped_by,
            emitters,
            wants_samples,
        })
    }

    fn element(&mut self, source: Source, sink: Sample, accept: MethodId) -> Parsed {
        let element = match source {
            Source::Range(kind) => {
                let first = self.argument(Argument::First, Stamp::any(kind));
                let offset = self.build(Op::Convert(kind), &[self.index]);
                self.binary(BinaryOp::Add, first, offset)
            }
            Source::Array(ty, sample) => {
                let first = self.argument(Argument::First, Stamp::any(Kind::I32));
                let array = self.argument(Argument::Array, Stamp::NON_NULL);
                self.provenance.insert(array, Provenance::Samples(vec![Some(sample)]));
                let position = self.binary(BinaryOp::Add, first, self.index);
                self.load(Place::Element(ty), &[array, position])
            }
        };
        let class = self.vm.sample_class(sink);
        if self.is_last_sink(class) {
            self.emit(element);
            return Ok(());
        }
        let sink = self.sampled_argument(Argument::Sink, sink);
        self.run_root(accept, &[sink, element])
    }

    fn resume(&mut self, scopes: &[ResumedScope]) -> Parsed {
        let mut position = 0;
        for scope in scopes {
            let [locals, stack] = [&scope.locals, &scope.stack].map(|slots| {
                let slot = |&resumed: &Resumed| {
                    position += 1;
                    self.resumed_slot(resumed, position - 1)
                };
                slots.iter().map(slot).collect()
            });
            self.state.scopes.push(Scope { method: scope.method, bci: scope.bci, locals, stack });
        }
        self.program_loops += 1;
        self.run_frame()?;
        self.return_through(0)
    }

    fn plain_loop(&mut self, method: MethodId, given: &[Resumed]) -> Parsed {
        let mut locals = Vec::from_iter((0..).zip(given).map(|(position, &local)| self.resumed_slot(local, position)));
        let begun = self.int(0);
        let most =
            self.argument(Argument::Resumed(given.len() as u32 + 1), Stamp::ranged(Kind::I32, 1, i32::MAX.into()));
        locals.extend([begun, most].map(Slot::Value));
        self.state.scopes.push(Scope { method, bci: 0, locals, stack: Vec::new() });
        // A parallel stream inside the loop keeps its threads.
        self.findings.inner_elements_may_wait = true;
        self.program_loops += 1;
        self.run_frame()
    }

    fn resumed_slot(&mut self, resumed: Resumed, position: u32) -> Slot {
        let (kind, samples) = match resumed {
            Resumed::Dead => return Slot::Dead,
            Resumed::Value(kind, sample) => (kind, vec![sample]),
            Resumed::Unseen(kind) => (kind, Vec::new()),
        };
        let value = self.argument(Argument::Resumed(position), Stamp::any(kind));
        self.provenance.insert(value, Provenance::Samples(samples));
        Slot::Value(value)
    }

    /// Parses the rest of each frame that is inside a call, until so many are left.
    pub(super) fn return_through(&mut self, left: usize) -> Parsed {
        while self.state.scopes.len() > left {
            self.step_over();
            self.run_frame()?;
        }
        Ok(())
    }

    pub(super) fn is_last_sink(&self, class: ClassId) -> bool {
        self.request.is_some_and(|request| request.last_sink == Some(class))
    }

    pub(super) fn emission(&self) -> Emission {
        self.request.map_or(Emission::Once, |request| request.emission)
    }

    /// A call of the last sink's `accept`, whose parameter takes `slots`.
    pub(super) fn accept(&mut self, slots: usize) -> Parsed {
        if self.emission() != Emission::Once {
            // A stream inside the element may have a sink of the same class.
            let last_sink = self.argument(Argument::LastSink, Stamp::NON_NULL);
            let is_last_sink = self.same(self.peek(slots), Slot::Value(last_sink));
            self.guard(is_last_sink, Construct::LongInnerStream)?;
        }
        let value = if self.emission() == Emission::Ones {
            self.func.int(Kind::I64, 1)
        } else if self.func.output == Output::Count {
            self.index
        } else {
            self.escape_top(slots)?;
            value_of(self.peek(slots - 1))
        };
        let frames = Vec::from_iter(self.frames());
        self.emitters = frames.into_iter().filter(|&(method, _)| !self.holder_has(method, Trait::Hidden)).collect();
        self.emit(value);
        self.pop_slots(slots + 1);
        Ok(())
    }

    /// An object goes into a buffer in the heap, and its index there is emitted.
    fn emit(&mut self, value: Value) {
        if self.func.kind(value) == Kind::Ref && self.func.output != Output::Count {
            let buffer = self.argument(Argument::Buffer, Stamp::NON_NULL);
            self.build(Op::Init(Place::Element(JavaType::Object)), &[buffer, self.index, value]);
        }
        self.build(Op::Emit, &[if self.func.kind(value) == Kind::Ref { self.index } else { value }]);
    }
}
