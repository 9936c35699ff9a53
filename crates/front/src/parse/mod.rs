//! The parser's state, and the element loop that it builds around the bytecode.

mod calls;
mod classes;
mod control;
mod guards;
mod instruction;
mod intrinsics;
mod memory;
mod merge;
mod stack;

use crate::{Argument, Entry, Refusal, Request, Resumed, ResumedScope, Sample, Site, Source, Translation, Vm};
use classes::Origin;
use rustc_hash::FxHashMap;
use sunda_ir::{
    BinaryOp, Block, Cause, ClassId, Condition, FrameState, Function, JavaType, Kind, MethodId, Op, Output,
};
use sunda_ir::{Place, Scope, Slot, Stamp, Terminator, Value};

/// The path being parsed has ended, and its last block has a terminator.
struct Ended;

type Parsed<T = ()> = Result<T, Ended>;

struct Parser<'a> {
    vm: &'a mut dyn Vm,
    func: Function,
    /// Where instructions go.
    block: Block,
    /// The inlined frames and the virtual objects, before the bytecode being parsed has taken its operands.
    state: FrameState,
    /// The latch of the element loop.
    done: Block,
    last_sink: Option<ClassId>,
    arguments: Vec<(Argument, Value)>,
    sites: Vec<Site>,
    /// The cause and the site of the latest path that gave up.
    gave_up: Option<(Cause, u32)>,
    origins: FxHashMap<Value, Origin>,
    /// The operands of each `lcmp`, `fcmp` and `dcmp`, and whether NaN makes it negative.
    three_ways: FxHashMap<Value, (Value, Value, bool)>,
    /// How many of the user's methods with loops have been inlined. An element can go back into those.
    user_loops: usize,
    gives_way: bool,
}

pub fn translate(vm: &mut dyn Vm, request: &Request) -> Result<Translation, Refusal> {
    let mut parser = Parser { gives_way: request.gives_way, ..Parser::new(vm, request.output, request.last_sink) };
    let count = parser.argument(Argument::Count, Stamp::ranged(Kind::I32, 1, i32::MAX.into()));
    let header = parser.func.new_block();
    let (zero, one) = (parser.int(0), parser.int(1));
    parser.jump(header, vec![zero]);
    parser.block = header;
    let index = parser.func.add_param(header, Stamp::ranged(Kind::I32, 0, i128::from(i32::MAX) - 1));

    let body = match &request.entry {
        Entry::Elements { source, sink, accept } => parser.element(index, *source, *sink, *accept),
        Entry::Resume(scopes) => parser.resume(scopes),
    };
    match (body, parser.gave_up) {
        (Ok(()), _) => parser.jump(parser.done, Vec::new()),
        (Err(Ended), Some((Cause::Unsupported | Cause::Throw, site))) if parser.user_loops == 0 => {
            return Err(Refusal(parser.sites.swap_remove(site as usize)));
        }
        (Err(Ended), _) => {}
    }

    parser.block = parser.done;
    let next = parser.binary(BinaryOp::Add, index, one);
    let more = parser.build(Op::Compare(Condition::Lt), &[next, count]);
    let targets = [(); 2].map(|()| parser.func.new_block());
    parser.func[parser.done].end = Terminator::Branch(more, targets);
    parser.func[targets[0]].end = Terminator::Jump(header, vec![next]);
    let arguments = parser.arguments.into_iter().map(|(argument, _)| argument).collect();
    Ok(Translation { func: parser.func, arguments, sites: parser.sites })
}

/// The operation that `method` of `receiver` applies to its two arguments, if it does nothing else and the
/// operation may be applied in any order.
pub fn operator(vm: &mut dyn Vm, receiver: Sample, method: MethodId, kind: Kind) -> Option<BinaryOp> {
    let mut parser = Parser::new(vm, Output::Nothing, None);
    let this = parser.sampled_argument(Argument::Sink, receiver);
    let operands = [0, 1].map(|index| parser.argument(Argument::Resumed(index), Stamp::any(kind)));
    // A frame to take the result.
    parser.state.scopes.push(Scope { method, bci: 0, locals: Vec::new(), stack: Vec::new() });
    parser.run_root(method, &[this, operands[0], operands[1]]).ok()?;
    let result = parser.pop_value(kind);
    let func = &parser.func;
    let Op::Binary(op) = func[result].op else { return None };
    let harmless =
        func.insts.values().all(|inst| inst.op.is_arithmetic() || matches!(inst.op, Op::Const(_) | Op::Arg(_)));
    let on_operands = operands.iter().all(|operand| func[result].args.contains(operand));
    (harmless && parser.user_loops == 0 && on_operands && op.identity(kind).is_some()).then_some(op)
}

impl<'a> Parser<'a> {
    fn new(vm: &'a mut dyn Vm, output: Output, last_sink: Option<ClassId>) -> Parser<'a> {
        let mut func = Function::new(output);
        let (block, done) = (func.entry(), func.new_block());
        let (state, arguments, sites, origins, three_ways) = Default::default();
        Parser {
            vm,
            func,
            block,
            state,
            done,
            last_sink,
            arguments,
            sites,
            gave_up: None,
            origins,
            three_ways,
            user_loops: 0,
            gives_way: false,
        }
    }

    fn element(&mut self, index: Value, source: Source, sink: Sample, accept: MethodId) -> Parsed {
        let element = match source {
            Source::Range(kind) => {
                let first = self.argument(Argument::First, Stamp::any(kind));
                let offset = self.build(Op::Convert(kind), &[index]);
                self.binary(BinaryOp::Add, first, offset)
            }
            Source::Array(ty, sample) => {
                let first = self.argument(Argument::First, Stamp::any(Kind::I32));
                let array = self.argument(Argument::Array, Stamp::NON_NULL);
                self.origins.insert(array, Origin::Samples(vec![Some(sample)]));
                let position = self.binary(BinaryOp::Add, first, index);
                self.load(Place::Element(if ty == JavaType::Boolean { JavaType::Byte } else { ty }), &[array, position])
            }
        };
        if Some(self.vm.sample_class(sink)) == self.last_sink {
            self.build(Op::Emit, &[element]);
            return Ok(());
        }
        let sink = self.sampled_argument(Argument::Sink, sink);
        self.run_root(accept, &[sink, element])
    }

    fn resume(&mut self, scopes: &[ResumedScope]) -> Parsed {
        let mut position = 0;
        for scope in scopes {
            let [locals, stack] = [&scope.locals, &scope.stack].map(|slots| {
                let slot = |resumed: &Resumed| {
                    position += 1;
                    let Resumed::Value(kind, sample) = *resumed else { return Slot::Dead };
                    let value = self.argument(Argument::Resumed(position - 1), Stamp::any(kind));
                    self.origins.insert(value, Origin::Samples(vec![sample]));
                    Slot::Value(value)
                };
                slots.iter().map(slot).collect()
            });
            self.state.scopes.push(Scope { method: scope.method, bci: scope.bci, locals, stack });
        }
        self.user_loops += 1;
        self.run_frame()?;
        while !self.state.scopes.is_empty() {
            self.scope_mut().bci = self.code().after(self.scope().bci);
            self.run_frame()?;
        }
        Ok(())
    }

    fn argument(&mut self, argument: Argument, stamp: Stamp) -> Value {
        if let Some(&(_, value)) = self.arguments.iter().find(|(known, _)| *known == argument) {
            return value;
        }
        let value = self.func.new_inst(Op::Arg(self.arguments.len() as u32), &[], stamp);
        self.arguments.push((argument, value));
        value
    }

    /// An argument that always has its sample's class.
    fn sampled_argument(&mut self, argument: Argument, sample: Sample) -> Value {
        let stamp = Stamp::exactly(self.vm.sample_class(sample));
        let value = self.argument(argument, stamp);
        self.origins.insert(value, Origin::Samples(vec![Some(sample)]));
        value
    }

    fn build(&mut self, op: Op, args: &[Value]) -> Value {
        self.func.build(self.block, op, args)
    }

    fn binary(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        self.build(Op::Binary(op), &[x, y])
    }

    fn not(&mut self, condition: Value) -> Value {
        self.build(Op::Unary(sunda_ir::UnaryOp::Not), &[condition])
    }

    fn int(&mut self, value: i32) -> Value {
        self.func.int(Kind::I32, value.into())
    }

    fn jump(&mut self, target: Block, args: Vec<Value>) {
        self.func[self.block].end = Terminator::Jump(target, args);
    }
}
