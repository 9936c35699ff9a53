//! What passes need to copy a loop's body.

use crate::analysis::Analysis;
use rustc_hash::FxHashMap;
use sunda_ir::{Block, Counted, Function, Guard, Loop, Op, State, Terminator, Value};

/// A counted loop whose only exit is its test, which is followed by an empty latch.
#[derive(Clone)]
pub(crate) struct Plain {
    pub counted: Counted,
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
    pub exit: Block,
    /// Without the latch.
    pub blocks: Vec<Block>,
}

/// One iteration of a [`Plain`] loop. The block of its test has no end yet.
pub(crate) struct Iteration {
    pub header: Block,
    pub test: Block,
    values: FxHashMap<Value, Value>,
}

impl Iteration {
    /// What a value of the loop is in this iteration.
    pub fn value(&self, original: Value) -> Value {
        self.values.get(&original).copied().unwrap_or(original)
    }

    pub fn values(&self, originals: &[Value]) -> Vec<Value> {
        originals.iter().map(|&original| self.value(original)).collect()
    }

    fn state(&self, func: &mut Function, original: State) -> State {
        let mut state = func.states[original].clone();
        state.replace_values(|value| self.value(value));
        func.states.push(state)
    }
}

impl Plain {
    pub fn find(func: &Function, analysis: &Analysis, id: Loop) -> Option<Plain> {
        let (data, counted) = (&analysis.loops[id], analysis.counted(func, id)?);
        let exit_of =
            |block: Block| func[block].end.successors().iter().find(|&&next| !analysis.loops.contains(id, next));
        let is_plain = analysis.cfg.preds[data.latch] == [counted.test]
            && func[data.latch].insts.is_empty()
            && data.blocks.iter().all(|&block| block == counted.test || exit_of(block).is_none());
        let blocks = data.blocks.iter().copied().filter(|&block| block != data.latch).collect();
        let (preheader, header, latch, exit) = (data.preheader, data.header, data.latch, *exit_of(counted.test)?);
        is_plain.then_some(Plain { counted, preheader, header, latch, exit, blocks })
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

    /// The copy's header has parameters of its own, and no entry state.
    pub fn copy(&self, func: &mut Function) -> Iteration {
        let blocks: FxHashMap<Block, Block> = self.blocks.iter().map(|&block| (block, func.new_block())).collect();
        let (header, test) = (blocks[&self.header], blocks[&self.counted.test]);
        let mut copy = Iteration { header, test, values: FxHashMap::default() };
        for &original in &self.blocks {
            let (data, block) = (func[original].clone(), blocks[&original]);
            func[block].entry_state = data.entry_state.filter(|_| block != header).map(|state| copy.state(func, state));
            func[block].in_lanes = data.in_lanes;
            for param in data.params {
                copy.values.insert(param, func.add_param(block, func[param].stamp));
            }
            for inst in data.insts {
                let op = match func[inst].op {
                    Op::Guard(guard) => {
                        Op::Guard(Guard { state: guard.state.map(|state| copy.state(func, state)), ..guard })
                    }
                    op => op,
                };
                copy.values.insert(inst, func.append(block, op, &copy.values(&func[inst].args), func[inst].stamp));
            }
            func[block].end = match data.end {
                Terminator::Jump(target, args) => Terminator::Jump(blocks[&target], copy.values(&args)),
                Terminator::Branch(condition, targets) if block != test => {
                    Terminator::Branch(copy.value(condition), targets.map(|target| blocks[&target]))
                }
                _ => Terminator::Return,
            };
        }
        copy
    }

    /// The values of the loop that are used behind it, each once.
    pub fn results(&self, func: &Function, analysis: &Analysis) -> Vec<Value> {
        let is_inside = |block: Block| block == self.latch || self.blocks.contains(&block);
        let mut results: Vec<Value> = Vec::new();
        for data in analysis.cfg.order.iter().filter(|&&block| !is_inside(block)).map(|&block| &func[block]) {
            let on_entry = data.entry_state.into_iter().flat_map(|state| func.states[state].values());
            let uses = data.insts.iter().flat_map(|&inst| func.uses(inst)).chain(data.end.args().iter().copied());
            results.extend(uses.chain(on_entry).filter(|&value| analysis.homes[value].is_some_and(is_inside)));
        }
        results.sort_unstable();
        results.dedup();
        results
    }

    /// Makes the blocks of the analysis that are not the loop's use other values in place of its own.
    pub fn replace_behind(&self, func: &mut Function, analysis: &Analysis, values: FxHashMap<Value, Value>) {
        let by = Iteration { header: self.header, test: self.counted.test, values };
        let is_touched = |func: &Function, state: &State| func.states[*state].values().any(|v| by.value(v) != v);
        let replaced = |func: &mut Function, state: Option<State>| {
            state.map(|state| if is_touched(func, &state) { by.state(func, state) } else { state })
        };
        for &block in analysis.cfg.order.iter().filter(|&&block| block != self.latch && !self.blocks.contains(&block)) {
            func[block].entry_state = replaced(func, func[block].entry_state);
            func[block].end.args_mut().iter_mut().for_each(|arg| *arg = by.value(*arg));
            for inst in func[block].insts.clone() {
                func[inst].args.iter_mut().for_each(|arg| *arg = by.value(*arg));
                if let Op::Guard(guard) = func[inst].op {
                    func[inst].op = Op::Guard(Guard { state: replaced(func, guard.state), ..guard });
                }
            }
        }
    }

    /// Lets copies leave where the loop does. Gives a block that takes the given values, as each copy has them.
    /// Takes the lowered stage, in which nothing refers to a guard.
    pub fn share_exit(&self, func: &mut Function, analysis: &Analysis) -> (Block, Vec<Value>) {
        let results = self.results(func, analysis);
        let params: Vec<Value> = results.iter().map(|&one| func.new_inst(Op::Param, &[], func[one].stamp)).collect();
        self.replace_behind(func, analysis, results.iter().copied().zip(params.clone()).collect());
        let join = func.split_block(self.exit, 0);
        func[join].params = params;
        func[self.exit].end = Terminator::Jump(join, results.clone());
        (join, results)
    }
}
