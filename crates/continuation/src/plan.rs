//! Which instructions are copied, and what kinds of value lie in front of each.

use crate::{Error, Extent, Linker, Request, Variable};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use sunda_bytecode::{Code, Constant, ConstantPool, Effect, Instruction, words};
use sunda_ir::Kind;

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
        Extent::Tail => all().filter(|&bci| is_backward(bci) || code.at(bci).is_end()).collect(),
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
    let effect = instruction.effect(pool)?;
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
        Return(_) | Throw | Leave { .. } => return Ok(None),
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
