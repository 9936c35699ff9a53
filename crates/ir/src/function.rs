//! A kernel: blocks with parameters, instructions and frame states, in tables under typed handles.

use crate::{
    AccessName, Arena, BinaryOp, Bytecode, Cfg, ClassId, FrameState, Kind, LoopData, Loops, Op, Pair, Scratch, Stamp,
    State, UnaryOp, alias,
};
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut};

/// An instruction, and the value that it defines.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Block(u32);
entity_impl!(Block, "b");

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inst {
    pub op: Op,
    pub args: SmallVec<[Value; 3]>,
    pub stamp: Stamp,
    /// For an access to memory that the program asked for, where it did so.
    pub origin: Option<Bytecode>,
}

impl Inst {
    pub fn new(op: Op, args: &[Value], stamp: Stamp) -> Inst {
        Inst { op, args: args.into(), stamp, origin: None }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Terminator {
    Jump(Block, Vec<Value>),
    /// The condition, then the targets for true and for false. A target has no other predecessor.
    Branch(Value, [Block; 2]),
    #[default]
    Return,
}

impl Terminator {
    pub fn successors(&self) -> &[Block] {
        match self {
            Terminator::Jump(target, _) => std::slice::from_ref(target),
            Terminator::Branch(_, targets) => targets,
            Terminator::Return => &[],
        }
    }

    pub fn args(&self) -> &[Value] {
        match self {
            Terminator::Jump(_, args) => args,
            Terminator::Branch(condition, _) => std::slice::from_ref(condition),
            Terminator::Return => &[],
        }
    }

    pub fn args_mut(&mut self) -> &mut [Value] {
        match self {
            Terminator::Jump(_, args) => args,
            Terminator::Branch(condition, _) => std::slice::from_mut(condition),
            Terminator::Return => &mut [],
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub insts: Vec<Value>,
    pub end: Terminator,
    /// On the header of an inner loop, the state just before the loop, for guards that move out of it.
    pub entry_state: Option<State>,
    /// On the header of an inner loop, that its iterations are independent and are to run in lanes.
    pub in_lanes: bool,
    /// On the header of an inner loop, about how often the VM has seen it go round. It is only a hint.
    pub trips: Option<u32>,
    /// On the header of an inner loop, that it is a stream's, so that Java calls a chain of sinks in each round.
    pub is_stream: bool,
    /// On the target of a branch, that the VM has seldom seen it taken. It is only a hint.
    pub is_rare: bool,
}

/// What becomes of the values that elements emit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Output {
    /// Nothing is emitted.
    #[default]
    Nothing,
    /// They are only counted.
    Count,
    /// They are counted, and combined in any order by an operation that has an [identity](BinaryOp::identity).
    Reduce(BinaryOp, Kind),
    /// They are written to a buffer in the order of their elements.
    Ordered(Kind),
}

/// How far a function has come. A pass states which stage it takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    /// Fields and elements are places, and loads depend on their guards through `Refine`.
    #[default]
    Java,
    /// Accesses have addresses, and only their position keeps loads behind their guards.
    Lowered,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Function {
    pub insts: PrimaryMap<Value, Inst>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub states: PrimaryMap<State, FrameState>,
    pub output: Output,
    pub stage: Stage,
    pub scratch: Scratch,
    /// The words that [each lane of an inner loop](Op::LaneScratch) has for itself.
    pub lane_scratch: Scratch,
    /// The classes of the virtual objects that are arrays in scratch memory.
    pub scratch_classes: BTreeMap<ClassId, Arena>,
    /// Whether it touches a buffer that may lie in a mapped file.
    pub maps_files: bool,
    /// By the site of a guard of [`crate::Cause::Alias`]: the pairs of accesses that it keeps apart.
    pub checks: Vec<Vec<Pair>>,
    constants: BTreeMap<(u8, u64), Value>,
}

impl Function {
    /// A function whose entry block returns.
    pub fn new(output: Output) -> Function {
        let mut blocks = PrimaryMap::new();
        blocks.push(BlockData::default());
        Function {
            insts: PrimaryMap::new(),
            blocks,
            states: PrimaryMap::new(),
            output,
            stage: Stage::Java,
            scratch: Scratch::default(),
            lane_scratch: Scratch::default(),
            scratch_classes: BTreeMap::new(),
            maps_files: false,
            checks: Vec::new(),
            constants: BTreeMap::new(),
        }
    }

    pub fn entry(&self) -> Block {
        Block::new(0)
    }

    pub fn insts_in(&self, blocks: &[Block]) -> impl Iterator<Item = Value> {
        blocks.iter().flat_map(|&block| &self[block].insts).copied()
    }

    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn new_blocks<const N: usize>(&mut self) -> [Block; N] {
        std::array::from_fn(|_| self.new_block())
    }

    /// Makes an instruction that is in no block yet.
    pub fn new_inst(&mut self, op: Op, args: &[Value], stamp: Stamp) -> Value {
        self.insts.push(Inst::new(op, args, stamp))
    }

    /// Adds an instruction to the end of a block, as it is.
    pub fn append(&mut self, block: Block, op: Op, args: &[Value], stamp: Stamp) -> Value {
        let value = self.new_inst(op, args, stamp);
        self[block].insts.push(value);
        value
    }

    pub fn add_param(&mut self, block: Block, stamp: Stamp) -> Value {
        let value = self.new_inst(Op::Param, &[], stamp);
        self[block].params.push(value);
        value
    }

    pub fn constant(&mut self, kind: Kind, bits: u64) -> Value {
        let bits = kind.normalize(bits);
        let signed = i128::from(bits as i64);
        let inst = || Inst::new(Op::Const(bits), &[], Stamp::ranged(kind, signed, signed));
        *self.constants.entry((kind as u8, bits)).or_insert_with(|| self.insts.push(inst()))
    }

    pub fn int(&mut self, kind: Kind, value: i64) -> Value {
        self.constant(kind, value as u64)
    }

    pub fn boolean(&mut self, value: bool) -> Value {
        self.constant(Kind::Bool, value.into())
    }

    pub fn null(&mut self) -> Value {
        self.constant(Kind::Ref, 0)
    }

    pub fn kind(&self, value: Value) -> Kind {
        self[value].stamp.kind()
    }

    /// The value behind any number of `Refine`s.
    pub fn unrefined(&self, mut value: Value) -> Value {
        while self[value].op == Op::Refine {
            value = self[value].args[0];
        }
        value
    }

    pub fn as_constant(&self, value: Value) -> Option<u64> {
        match self[self.unrefined(value)].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn as_int(&self, value: Value) -> Option<i64> {
        self.as_constant(value).filter(|_| self.kind(value).is_int()).map(|bits| bits as i64)
    }

    /// Whether the value is defined everywhere, and in no block.
    pub fn is_floating(&self, value: Value) -> bool {
        matches!(self[value].op, Op::Const(_) | Op::Arg(_))
    }

    /// The values that an instruction reads: its operands, and those of its frame state.
    pub fn uses(&self, value: Value) -> impl Iterator<Item = Value> {
        let state = self[value].op.guard().and_then(|guard| guard.state);
        self[value].args.iter().copied().chain(state.into_iter().flat_map(|state| self.states[state].values()))
    }

    /// The object and the index, if any, of a load or a store.
    pub fn address(&self, access: Value) -> &[Value] {
        let Inst { op, args, .. } = &self[access];
        if op.alias().is_some() { &args[..args.len() - usize::from(op.has_effect())] } else { &[] }
    }

    pub fn stored_value(&self, store: Value) -> Value {
        *self[store].args.last().expect("a store has a value")
    }

    /// Whether it is a load or a store of [the lanes' own words](Op::LaneScratch).
    pub fn is_in_lane_scratch(&self, access: Value) -> bool {
        self.address(access).first().is_some_and(|&object| self[object].op == Op::LaneScratch)
    }

    /// What a load, a store or an atomic operation is called outside the function.
    pub fn name_of(&self, access: Value) -> AccessName {
        AccessName { origin: self[access].origin, stores: self[access].op.has_effect() }
    }

    pub fn pair_of(&self, one: Value, other: Value) -> Pair {
        Pair::new(self.name_of(one), self.name_of(other))
    }

    /// The block that ends each element, and decides whether another follows. A path that gives up jumps to it.
    pub fn element_end(&self) -> Option<Block> {
        let returns = |block: &Block| self[*block].end == Terminator::Return;
        self.blocks
            .keys()
            .find(|&block| matches!(&self[block].end, Terminator::Branch(_, targets) if targets.iter().any(returns)))
    }

    /// For each block, whether an element may have had a visible effect before it.
    pub fn after_effect(&self, cfg: &Cfg, loops: &Loops) -> SecondaryMap<Block, bool> {
        let start = loops[loops.element_loop()].header;
        let mut after = SecondaryMap::new();
        let has_effect = |block: &Block| self[*block].insts.iter().any(|&inst| self[inst].op.is_visible());
        let mut work: Vec<Block> = cfg.order.iter().copied().filter(has_effect).collect();
        while let Some(block) = work.pop() {
            let next = self[block].end.successors().iter().filter(|&&next| next != start);
            work.extend(next.filter(|&&next| !std::mem::replace(&mut after[next], true)));
        }
        after
    }

    /// Whether an iteration may load from a kind of place after it has stored to one. Its inner loops store nothing.
    pub fn reloads(&self, cfg: &Cfg, data: &LoopData) -> bool {
        let mut stored = SecondaryMap::<Block, BTreeSet<u32>>::new();
        data.blocks.iter().any(|&block| {
            let mut aliases = BTreeSet::from_iter(cfg.forward_preds(block).flat_map(|pred| stored[pred].clone()));
            for op in self[block].insts.iter().map(|&inst| self[inst].op) {
                match op.alias() {
                    Some(alias) if op.has_effect() => _ = aliases.insert(alias),
                    // A new object's first values have an alias of their own.
                    Some(alias) if aliases.contains(&alias) || aliases.contains(&alias::FRESH) => return true,
                    _ => {}
                }
            }
            stored[block] = aliases;
            false
        })
    }

    /// Whether it touches native memory that may overlap any other, and may have bad pages: a mapped file, or a memory
    /// segment.
    pub fn uses_segments(&self) -> bool {
        self.maps_files || self.watches_arenas()
    }

    /// As each access to a memory segment does.
    pub fn watches_arenas(&self) -> bool {
        self.insts.values().any(|inst| inst.op.alias() == Some(alias::WATCHED))
    }

    /// Whether the instruction is a guard that always fails.
    pub fn gives_up(&self, value: Value) -> bool {
        self[value].op.guard().is_some() && self.as_constant(self[value].args[0]) == Some(0)
    }

    /// Whether the instruction is arithmetic that costs less than a branch around it.
    pub fn is_cheap(&self, value: Value) -> bool {
        match self[value].op {
            Op::Binary(BinaryOp::Div | BinaryOp::Rem) => self.as_int(self[value].args[1]).is_some(),
            Op::Math(_) | Op::Unary(UnaryOp::Sqrt) => false,
            op => op.is_arithmetic(),
        }
    }

    /// A condition without its negation, and whether it had none.
    pub fn polarity(&self, condition: Value) -> (Value, bool) {
        match self[condition].op {
            Op::Unary(UnaryOp::Not) => (self[condition].args[0], false),
            _ => (condition, true),
        }
    }

    /// Rewrites every use of every value.
    pub fn replace_uses(&mut self, replace: impl Fn(Value) -> Value) {
        let in_insts = self.insts.values_mut().flat_map(|inst| inst.args.iter_mut());
        let in_ends = self.blocks.values_mut().flat_map(|block| block.end.args_mut());
        for value in in_insts.chain(in_ends) {
            *value = replace(*value);
        }
        for state in self.states.values_mut() {
            state.replace_values(&replace);
        }
    }

    /// Moves the instructions of `block` from index `at` on, and its terminator, to a new block that it jumps to.
    pub fn split_block(&mut self, block: Block, at: usize) -> Block {
        let rest = self.new_block();
        self[rest].insts = self[block].insts.split_off(at);
        self[rest].end = std::mem::replace(&mut self[block].end, Terminator::Jump(rest, Vec::new()));
        rest
    }
}

impl Index<Value> for Function {
    type Output = Inst;

    fn index(&self, value: Value) -> &Inst {
        &self.insts[value]
    }
}

impl IndexMut<Value> for Function {
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.insts[value]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Function {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}
