//! The verifier. Its rules:
//!
//! 1. A value is defined once, and its definition dominates its uses, those in frame states too.
//! 2. A jump passes one argument of the right kind for each parameter. A branch's targets have no other predecessor.
//! 3. The graph is reducible, a loop header has one preheader and one latch, and one loop holds all others.
//! 4. Operands have the number and the kinds that their operation takes.
//! 5. Guards inside the element loop have a frame state. Guards in front of it have none, and nothing there has an
//!    effect.
//! 6. A frame state names only virtual objects that it has.
//! 7. Each operation belongs to the function's stage.
//! 8. The site of a guard against aliasing names a list of pairs in [`Function::checks`], which is not empty.

use crate::{BinaryOp, Block, Cause, Cfg, Condition, Function, Kind, Loops, Op, Output, Place, Slot, Stage, Stamp};
use crate::{State, Terminator, UnaryOp, Value};
use cranelift_entity::SecondaryMap;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{block}: {problem}")]
pub struct VerifyError {
    pub block: Block,
    pub problem: String,
}

macro_rules! require {
    ($holds:expr, $($problem:tt)*) => {
        if !$holds {
            return Err(format!($($problem)*));
        }
    };
}

pub fn verify(func: &Function) -> Result<(), VerifyError> {
    let cfg = Cfg::new(func);
    for &block in &cfg.order {
        check_edges(func, &cfg, block).map_err(|problem| VerifyError { block, problem })?;
    }
    let loops = Loops::new(&cfg);
    if loops.iter().filter(|&id| loops[id].parent.is_none()).count() != 1 {
        return Err(VerifyError { block: func.entry(), problem: "there is not exactly one element loop".into() });
    }
    let mut verifier = Verifier { func, cfg: &cfg, loops, homes: SecondaryMap::new() };
    cfg.order
        .iter()
        .try_for_each(|&block| verifier.check_block(block).map_err(|problem| VerifyError { block, problem }))
}

fn check_edges(func: &Function, cfg: &Cfg, block: Block) -> Result<(), String> {
    match &func[block].end {
        Terminator::Jump(target, args) => {
            let kinds = |values: &[Value]| values.iter().map(|&value| func.kind(value)).collect::<Vec<_>>();
            require!(kinds(args) == kinds(&func[*target].params), "the arguments do not fit {target}");
            if cfg.is_back_edge(block, *target) {
                require!(cfg.dominates(*target, block), "the loop at {target} is irreducible");
                require!(cfg.preds[*target].len() == 2, "{target} needs one preheader and one latch");
            }
        }
        Terminator::Branch(condition, targets) => {
            require!(func.kind(*condition) == Kind::Bool, "{condition} is no condition");
            for &target in targets {
                require!(cfg.preds[target].len() == 1 && func[target].params.is_empty(), "{target} is a merge");
            }
        }
        Terminator::Return => {}
    }
    Ok(())
}

struct Verifier<'a> {
    func: &'a Function,
    cfg: &'a Cfg,
    loops: Loops,
    /// Filled in as definitions are passed.
    homes: SecondaryMap<Value, Option<Block>>,
}

impl Verifier<'_> {
    fn check_block(&mut self, block: Block) -> Result<(), String> {
        let func = self.func;
        func[block].entry_state.map_or(Ok(()), |state| self.check_state(state, block))?;
        for &value in func[block].params.iter().chain(&func[block].insts) {
            let op = func[value].op;
            let in_element = self.loops.innermost(block).is_some();
            func[value].args.iter().try_for_each(|&arg| self.check_use(arg, block))?;
            require!(operands_fit(func, value), "{value} has the wrong operands for {op:?}");
            require!(stage_of(op).is_none_or(|stage| stage == func.stage), "{value} is not of this stage");
            require!(in_element || !op.has_effect(), "{value} has an effect outside the element loop");
            if let Op::Guard(guard) = op {
                require!(guard.state.is_some() == in_element, "{value} lacks a frame state, or should have none");
                guard.state.map_or(Ok(()), |state| self.check_state(state, block))?;
                let has_pairs = func.checks.get(guard.site as usize).is_some_and(|pairs| !pairs.is_empty());
                require!(
                    guard.cause != Cause::Alias || has_pairs,
                    "{value} does not say which accesses it keeps apart"
                );
            }
            require!(self.homes[value].replace(block).is_none(), "{value} is defined twice");
        }
        func[block].end.args().iter().try_for_each(|&arg| self.check_use(arg, block))
    }

    fn check_use(&self, value: Value, block: Block) -> Result<(), String> {
        let defined =
            self.func.is_floating(value) || self.homes[value].is_some_and(|home| self.cfg.dominates(home, block));
        require!(defined, "{value} is used where it is not defined");
        Ok(())
    }

    fn check_state(&self, id: State, block: Block) -> Result<(), String> {
        let state = self.func.states.get(id).ok_or_else(|| format!("{id} does not exist"))?;
        let missing = |slot: &Slot| matches!(*slot, Slot::Object(index) if index as usize >= state.objects.len());
        require!(!state.slots().any(missing), "{id} names a virtual object that it lacks");
        state.values().try_for_each(|value| self.check_use(value, block))
    }
}

fn stage_of(op: Op) -> Option<Stage> {
    match op {
        Op::Refine | Op::Anchor | Op::Length | Op::ClassOf | Op::Load(_) | Op::Store(_) | Op::Init(_) => {
            Some(Stage::Java)
        }
        Op::Read(_) | Op::Write(_) => Some(Stage::Lowered),
        _ => None,
    }
}

fn operands_fit(func: &Function, value: Value) -> bool {
    use Kind::{Bool, F64, I32, I64, Ref};
    let result = func.kind(value);
    let kinds: Vec<Kind> = func[value].args.iter().map(|&arg| func.kind(arg)).collect();
    let address_of = |place| match place {
        Place::Field { .. } | Place::Watched { .. } => &[Ref][..],
        Place::Element(_) | Place::Scratch(_) => &[Ref, I32],
        Place::Bytes { .. } => &[Ref, I64],
    };
    let is_address = |kinds: &[Kind]| matches!(kinds, [Ref] | [Ref, I32 | I64]);
    match (func[value].op, kinds.as_slice()) {
        (Op::Param | Op::Anchor | Op::LanesOn | Op::Lucky | Op::Undisturbed | Op::Random, []) | (Op::FirstAt, _) => {
            true
        }
        (Op::Unary(op), &[x]) => {
            x == result
                && match op {
                    UnaryOp::Neg | UnaryOp::Abs => x.is_int() || x.is_float(),
                    UnaryOp::Not => x.is_int() || x == Bool,
                    UnaryOp::Sqrt | UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Rint => x.is_float(),
                    UnaryOp::RoughReciprocal => x == Kind::F32,
                    UnaryOp::WidenHalf | UnaryOp::NarrowToHalf => x == Kind::I32,
                    _ => x.is_int(),
                }
        }
        (Op::Binary(op), &[x, y]) => {
            use BinaryOp::{Add, And, Div, Max, Min, Mul, Or, Sub, Xor};
            let allowed = x.is_int()
                || (x.is_float() && matches!(op, Add | Sub | Mul | Div | Min | Max))
                || (x == Bool && matches!(op, And | Or | Xor));
            allowed && x == y && x == result
        }
        (Op::Compare(condition), &[x, y]) => {
            let allowed = x.is_int() || condition == Condition::Eq || (x.is_float() && condition != Condition::Below);
            allowed && x == y && result == Bool
        }
        (Op::Select, &[Bool, x, y]) => x == y && x == result,
        (Op::Fold(op), &[x, y]) => op.neutral(result).is_some() && [x, y] == [result; 2],
        (Op::Fma, &[x, y, z]) => result.is_float() && [x, y, z] == [result; 3],
        (Op::Convert(to), &[from]) => to == result && (to.is_int() || to.is_float()) && from != Ref,
        (Op::Bitcast(to), &[from]) => to == result && to.bits() == from.bits() && to.is_float() != from.is_float(),
        (Op::Math(function), args) => args.len() == function.arity() && args.iter().all(|&arg| arg == F64),
        (Op::Lookup(_), [I32]) => result == F64,
        (Op::Refine, &[x, Bool]) => x == result,
        (Op::Guard(_), [Bool]) => func[value].stamp == Stamp::Void,
        (Op::Length | Op::ClassOf | Op::KeepAlive, [Ref]) | (Op::Fence, []) => true,
        (Op::Load(place), args) => args == address_of(place) && result == place.ty().kind(),
        (Op::LaneScratch, []) => result == Ref,
        (Op::Disjoint, [Ref] | [Ref, Ref]) => result == Bool,
        (Op::Allocate, [Ref, I32 | I64, I32]) => result == Ref,
        (Op::Atomic(_), &[Ref, I64, x, y]) => result.is_int() && [x, y] == [result; 2],
        (Op::Store(place) | Op::Init(place), [address @ .., stored]) => {
            address == address_of(place) && *stored == place.ty().kind()
        }
        (Op::Read(access), args) => is_address(args) && result == access.stamp.widened().kind(),
        (Op::Write(access), [address @ .., stored]) => is_address(address) && *stored == access.stamp.widened().kind(),
        (Op::Emit, &[x]) => match func.output {
            Output::Nothing => false,
            Output::Count => true,
            Output::Reduce(_, kind) | Output::Ordered(kind) => x == kind,
        },
        _ => false,
    }
}
