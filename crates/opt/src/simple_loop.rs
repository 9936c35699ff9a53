//! Loops of the simplest shape, and what passes need to copy their bodies and to replace their results.

use rustc_hash::FxHashMap;
use sunda_analysis::Nest;
use sunda_ir::{Block, Counted, Function, Guard, Inst, Kind, Loop, Op, State, Terminator, Value};

/// A counted loop whose only exit is its test, which is followed by an empty latch.
#[derive(Clone)]
pub(crate) struct SimpleLoop {
    pub counted: Counted,
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
    pub exit: Block,
    /// Without the latch.
    pub blocks: Vec<Block>,
}

/// A copy of one iteration. The block of its test has no end yet.
pub(crate) struct Iteration {
    pub header: Block,
    pub test: Block,
    renaming: Renaming,
}

impl Iteration {
    /// What values of the loop are in this iteration.
    pub fn values(&self, originals: &[Value]) -> Vec<Value> {
        self.renaming.values(originals)
    }
}

#[derive(Default)]
struct Renaming(FxHashMap<Value, Value>);

impl Renaming {
    fn value(&self, original: Value) -> Value {
        self.0.get(&original).copied().unwrap_or(original)
    }

    fn values(&self, originals: &[Value]) -> Vec<Value> {
        originals.iter().map(|&original| self.value(original)).collect()
    }

    /// Others may share the state, so one that changes is copied.
    fn state(&self, func: &mut Function, original: State) -> State {
        if !func.states[original].values().any(|value| self.0.contains_key(&value)) {
            return original;
        }
        let mut state = func.states[original].clone();
        state.replace_values(|value| self.value(value));
        func.states.push(state)
    }

    fn inst(&self, func: &mut Function, original: Value) -> Inst {
        let mut inst = func[original].clone();
        inst.args.iter_mut().for_each(|arg| *arg = self.value(*arg));
        if let Op::Guard(guard) = inst.op {
            inst.op = Op::Guard(Guard { state: guard.state.map(|state| self.state(func, state)), ..guard });
        }
        inst
    }
}

impl SimpleLoop {
    pub fn find(func: &Function, nest: &Nest, id: Loop) -> Option<SimpleLoop> {
        let data = &nest[id];
        let counted = nest.counted(func, id)?;
        let exit_of = |block: Block| func[block].end.successors().iter().find(|&&next| !nest.loops.contains(id, next));
        let is_simple = nest.cfg.preds[data.latch] == [counted.test]
            && func[data.latch].insts.is_empty()
            && data.blocks.iter().all(|&block| block == counted.test || exit_of(block).is_none());
        if !is_simple {
            return None;
        }
        Some(SimpleLoop {
            counted,
            preheader: data.preheader,
            header: data.header,
            latch: data.latch,
            exit: *exit_of(counted.test)?,
            blocks: data.blocks.iter().copied().filter(|&block| block != data.latch).collect(),
        })
    }

    /// Only if its counter is an int that goes up by one.
    pub fn counting_up(func: &Function, nest: &Nest, id: Loop) -> Option<SimpleLoop> {
        let simple = SimpleLoop::find(func, nest, id)?;
        (simple.counted.step == 1 && func.kind(simple.counted.counter) == Kind::I32).then_some(simple)
    }

    /// About as many instructions as it will become. A store may need an exclusive region.
    pub fn size(&self, func: &Function) -> usize {
        let size = |inst: Value| match func[inst].op {
            Op::Refine => 0,
            Op::Math(_) => 100,
            Op::Allocate => 20,
            op if op.is_visible() => 20,
            _ => 1,
        };
        func.insts_in(&self.blocks).map(size).sum::<usize>() + self.blocks.len()
    }

    /// What the next iteration starts with.
    pub fn carried(&self, func: &Function) -> Vec<Value> {
        func[self.latch].end.args().to_vec()
    }

    /// Makes a block jump to a new copy of the body, whose header has parameters of its own and no entry state.
    pub fn append_copy(&self, func: &mut Function, after: Block, args: Vec<Value>) -> Iteration {
        let blocks: FxHashMap<Block, Block> = self.blocks.iter().map(|&block| (block, func.new_block())).collect();
        let mut renaming = Renaming::default();
        for &original in &self.blocks {
            let data = func[original].clone();
            let block = blocks[&original];
            if original != self.header {
                func[block].entry_state = data.entry_state.map(|state| renaming.state(func, state));
            }
            func[block].in_lanes = data.in_lanes;
            func[block].trips = data.trips;
            func[block].is_stream = data.is_stream;
            func[block].is_rare = data.is_rare;
            for param in data.params {
                renaming.0.insert(param, func.add_param(block, func[param].stamp));
            }
            for inst in data.insts {
                let renamed = renaming.inst(func, inst);
                let copy = func.insts.push(renamed);
                func[block].insts.push(copy);
                renaming.0.insert(inst, copy);
            }
            func[block].end = match data.end {
                Terminator::Jump(target, args) => Terminator::Jump(blocks[&target], renaming.values(&args)),
                Terminator::Branch(condition, targets) if original != self.counted.test => {
                    Terminator::Branch(renaming.value(condition), targets.map(|target| blocks[&target]))
                }
                _ => Terminator::Return,
            };
        }
        let header = blocks[&self.header];
        func[after].end = Terminator::Jump(header, args);
        Iteration { header, test: blocks[&self.counted.test], renaming }
    }

    fn contains(&self, block: Block) -> bool {
        block == self.latch || self.blocks.contains(&block)
    }

    /// The values of the loop that are used behind it, each once.
    pub fn results(&self, func: &Function, nest: &Nest) -> Vec<Value> {
        let is_inside = |&value: &Value| nest.homes[value].is_some_and(|home| self.contains(home));
        let mut results: Vec<Value> = Vec::new();
        for data in nest.cfg.order.iter().filter(|&&block| !self.contains(block)).map(|&block| &func[block]) {
            let on_entry = data.entry_state.into_iter().flat_map(|state| func.states[state].values());
            let uses = data.insts.iter().flat_map(|&inst| func.uses(inst)).chain(data.end.args().iter().copied());
            results.extend(uses.chain(on_entry).filter(is_inside));
        }
        results.sort_unstable();
        results.dedup();
        results
    }

    /// Makes the blocks of the nest that are not the loop's use other values in place of its own.
    pub fn replace_behind(&self, func: &mut Function, nest: &Nest, values: FxHashMap<Value, Value>) {
        let renaming = Renaming(values);
        for &block in nest.cfg.order.iter().filter(|&&block| !self.contains(block)) {
            func[block].entry_state = func[block].entry_state.map(|state| renaming.state(func, state));
            func[block].end.args_mut().iter_mut().for_each(|arg| *arg = renaming.value(*arg));
            for inst in func[block].insts.clone() {
                func[inst] = renaming.inst(func, inst);
            }
        }
    }

    /// Lets copies leave where the loop does. Gives a block that takes the given values, as each copy has them.
    /// Takes the lowered stage, in which nothing refers to a guard.
    pub fn share_exit(&self, func: &mut Function, nest: &Nest) -> (Block, Vec<Value>) {
        let results = self.results(func, nest);
        let params: Vec<Value> = results.iter().map(|&one| func.new_inst(Op::Param, &[], func[one].stamp)).collect();
        self.replace_behind(func, nest, results.iter().copied().zip(params.clone()).collect());
        let join = func.split_block(self.exit, 0);
        func[join].params = params;
        func[self.exit].end = Terminator::Jump(join, results.clone());
        (join, results)
    }
}
