//! Which instructions are copied, and what kinds of value lie in front of each.

use crate::{Error, Extent, Linker, Request, Variable};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use sunda_bytecode::{Code, Constant, ConstantPool, Instruction, Invoke, Signature, field_type};
use sunda_ir::{BinaryOp, Kind};

/// To enter a continuation costs about as much as the interpreter takes for so many calls.
const CALLS_TO_REPAY: usize = 2;

/// One word of the operand stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Value(Kind),
    /// The second word of a long or a double.
    Padding,
    /// The object of the `new` at this bytecode. It is made only when its constructor is called.
    Unmade(u32),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct State {
    /// `None` for one that is not live.
    pub locals: Vec<Option<Kind>>,
    pub stack: Vec<Slot>,
    /// The bytecodes at which the continuation has entered the monitors that it holds.
    pub monitors: Vec<u32>,
}

impl State {
    /// Those that hold its values.
    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        let locals = self.locals.iter().enumerate().filter_map(|(index, kind)| Some(Variable::Local(index, (*kind)?)));
        locals.chain(self.operands(self.stack.len()))
    }

    /// The variables of the values in so many words at the top of the stack, deepest first.
    pub(crate) fn operands(&self, words: usize) -> impl Iterator<Item = Variable> {
        let top = self.stack.iter().enumerate().skip(self.stack.len() - words);
        top.filter_map(
            |(index, slot)| if let Slot::Value(kind) = *slot { Some(Variable::Stack(index, kind)) } else { None },
        )
    }
}

/// What an instruction does to the stack.
#[derive(Clone, Copy)]
pub(crate) struct Effect {
    pub pops: usize,
    pub pushes: Option<Kind>,
}

pub(crate) struct Step {
    pub before: State,
    pub effect: Effect,
    pub constant: Option<u16>,
    /// For the call of a constructor: the `new` whose object it makes.
    pub makes: Option<Slot>,
}

pub(crate) struct Plan {
    /// By their bytecodes.
    pub steps: BTreeMap<u32, Step>,
    /// The bytecodes that control may reach and that are not copied.
    pub exits: BTreeMap<u32, State>,
}

/// No bytecode before `least` is copied.
pub(crate) fn plan(request: &Request, least: u32, link: Linker) -> Result<Plan, Error> {
    let Request { code, pool, .. } = *request;
    let wanted = wanted(request, least);
    let mut plan = Plan { steps: BTreeMap::new(), exits: BTreeMap::new() };
    let mut work = vec![(request.bci, request.state.clone())];
    while let Some((bci, mut state)) = work.pop() {
        for (local, kind) in state.locals.iter_mut().enumerate() {
            kind.take_if(|_| !code.is_live(bci, local));
        }
        match plan.steps.get(&bci).map(|step| &step.before).or(plan.exits.get(&bci)) {
            Some(known) if *known == state => continue,
            Some(_) => return Err(Error::Unstructured),
            None => {}
        }
        let step = if wanted.contains(&bci) { step(code, pool, bci, &state, link)? } else { None };
        if let Some(step) = step {
            let after = after(code.at(bci), bci, &step);
            work.extend(code.successors(bci).into_iter().map(|next| (next, after.clone())));
            plan.steps.insert(bci, step);
        } else {
            plan.exits.insert(bci, state);
        }
    }
    let is_call = |bci: &&u32| matches!(code.at(**bci), Instruction::Invoke(..) | Instruction::InvokeDynamic(_));
    let repays = request.extent == Extent::Loops || plan.steps.keys().filter(is_call).count() > CALLS_TO_REPAY;
    if repays && !plan.steps.is_empty() { Ok(plan) } else { Err(Error::TooShort) }
}

/// The bytecodes that lead to the extent's goal. A path that can only throw is none of them, so the interpreter makes
/// the exception and gives it its whole stack trace.
fn wanted(request: &Request, least: u32) -> FxHashSet<u32> {
    let code = request.code;
    let all = || code.instructions.iter().map(|(bci, _)| *bci).filter(|&bci| bci >= least);
    let is_backward = |bci: u32| code.at(bci).targets().iter().any(|&target| target <= bci);
    let mut predecessors: FxHashMap<u32, Vec<u32>> = FxHashMap::default();
    for bci in all().filter(|&bci| request.extent == Extent::Loops || !is_backward(bci)) {
        code.successors(bci).into_iter().for_each(|next| predecessors.entry(next).or_default().push(bci));
    }
    let mut work: Vec<u32> = match request.extent {
        Extent::Loops => vec![request.bci],
        Extent::Tail => {
            all().filter(|&bci| is_backward(bci) || matches!(code.at(bci), Instruction::Return(_))).collect()
        }
    };
    let mut wanted = FxHashSet::default();
    while let Some(bci) = work.pop() {
        work.extend(predecessors.get(&bci).into_iter().flatten().filter(|&&before| wanted.insert(before)));
    }
    wanted
}

/// `None` if the instruction is left to the interpreter.
fn step(code: &Code, pool: &ConstantPool, bci: u32, before: &State, link: Linker) -> Result<Option<Step>, Error> {
    use Instruction::*;
    let instruction = code.at(bci);
    let effect = effect(instruction, pool)?;
    let operands = &before.stack[before.stack.len() - effect.pops..];
    let mut unmade = operands.iter().copied().filter(|slot| matches!(slot, Slot::Unmade(_)));
    let makes = match *instruction {
        Shuffle { .. } => None,
        Invoke(_, index) if pool.member(index)?.name == "<init>" => match unmade.next() {
            Some(object) => Some(object),
            // The object is there already, and no method handle can run its constructor.
            None => return Ok(None),
        },
        _ if unmade.next().is_some() => return Ok(None),
        _ => None,
    };
    let needs_constant = match *instruction {
        Return(_) | Throw => return Ok(None),
        // The interpreter has entered it.
        MonitorExit if before.monitors.is_empty() => return Ok(None),
        Ldc(index) => !matches!(pool.get(index), Constant::Number(..)),
        GetField { .. } | PutField { .. } | Invoke(..) | InvokeDynamic(_) => true,
        New(_) | NewObjectArray(_) | MultiNewArray(..) | CheckCast(_) | InstanceOf(_) => true,
        _ => false,
    };
    let constant = if needs_constant { link(bci) } else { None };
    if needs_constant && constant.is_none() {
        return Ok(None);
    }
    Ok(Some(Step { before: before.clone(), effect, constant, makes }))
}

fn after(instruction: &Instruction, bci: u32, step: &Step) -> State {
    let mut state = step.before.clone();
    let popped = state.stack.split_off(state.stack.len() - step.effect.pops);
    match *instruction {
        Instruction::Shuffle { push, .. } => state.stack.extend(push.iter().map(|&index| popped[index])),
        Instruction::Store(kind, local) => state.locals[usize::from(local)] = Some(kind),
        Instruction::New(_) => state.stack.push(Slot::Unmade(bci)),
        Instruction::MonitorEnter => state.monitors.push(bci),
        Instruction::MonitorExit => _ = state.monitors.pop(),
        _ => {}
    }
    for copy in state.stack.iter_mut().filter(|slot| Some(**slot) == step.makes) {
        *copy = Slot::Value(Kind::Ref);
    }
    if let Some(kind) = step.effect.pushes {
        state.stack.extend([Slot::Value(kind), Slot::Padding].into_iter().take(words(kind)));
    }
    state
}

pub(crate) fn words(kind: Kind) -> usize {
    if matches!(kind, Kind::I64 | Kind::F64) { 2 } else { 1 }
}

fn effect(instruction: &Instruction, pool: &ConstantPool) -> Result<Effect, Error> {
    use Instruction as I;
    let field = |index| Ok::<_, Error>(field_type(pool.member(index)?.descriptor)?.kind());
    let call = |descriptor, has_receiver: bool| {
        let signature = Signature::parse(descriptor)?;
        Ok::<_, Error>((signature.slots() + usize::from(has_receiver), signature.result.map(|ty| ty.kind())))
    };
    let (pops, pushes) = match *instruction {
        I::Push(kind, _) | I::Load(kind, _) => (0, Some(kind)),
        I::Ldc(index) => (0, Some(if let Constant::Number(kind, _) = *pool.get(index) { kind } else { Kind::Ref })),
        I::Store(kind, _) => (words(kind), None),
        I::Increment(..) | I::Goto(_) | I::New(_) | I::Return(_) | I::Throw => (0, None),
        I::ArrayLoad(ty) => (2, Some(ty.kind())),
        I::ArrayStore(ty) => (2 + words(ty.kind()), None),
        I::ArrayLength | I::InstanceOf(_) | I::Narrow(_) => (1, Some(Kind::I32)),
        I::Shuffle { pop, .. } => (pop, None),
        I::Binary(BinaryOp::Shl | BinaryOp::Shr | BinaryOp::Ushr, kind) => (words(kind) + 1, Some(kind)),
        I::Binary(_, kind) => (2 * words(kind), Some(kind)),
        I::Negate(kind) => (words(kind), Some(kind)),
        I::Convert(from, to) => (words(from), Some(to)),
        I::ThreeWay { kind, .. } => (2 * words(kind), Some(Kind::I32)),
        I::If(test, _) => (if test.with_zero { 1 } else { 2 }, None),
        I::Switch { .. } | I::MonitorEnter | I::MonitorExit => (1, None),
        I::GetField { index, is_static } => (usize::from(!is_static), Some(field(index)?)),
        I::PutField { index, is_static } => (usize::from(!is_static) + words(field(index)?), None),
        I::Invoke(invoke, index) => call(pool.member(index)?.descriptor, invoke != Invoke::Static)?,
        I::InvokeDynamic(index) => match *pool.get(index) {
            Constant::InvokeDynamic { name_and_type, .. } => call(pool.name_and_type(name_and_type)?.1, false)?,
            _ => return Err(sunda_bytecode::Error::Constant(index).into()),
        },
        I::NewArray(_) | I::NewObjectArray(_) | I::CheckCast(_) => (1, Some(Kind::Ref)),
        I::MultiNewArray(_, dimensions) => (dimensions.into(), Some(Kind::Ref)),
    };
    Ok(Effect { pops, pushes })
}
