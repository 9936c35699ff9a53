//! The steps of one run of a routine, each with the bits that it has in that run.
//!
//! A register holds bits, and a step has a kind. So a step is cast where it is used, and casts there and back cancel.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use sunda_ir::{BinaryOp, Condition, Kind, Op, Path, Step, UnaryOp, eval};

/// The position of a step.
pub(crate) type Node = usize;

#[derive(Default)]
pub(crate) struct Graph {
    steps: Vec<Step>,
    bits: Vec<u64>,
    known: FxHashMap<Step, Node>,
    /// The two ints that a long was joined from, the low one first.
    halves: FxHashMap<Node, [Node; 2]>,
    /// What must hold for other operands to go the same way.
    conditions: Vec<Node>,
}

impl Graph {
    pub fn bits(&self, node: Node) -> u64 {
        self.bits[node]
    }

    pub fn kind(&self, node: Node) -> Kind {
        self.steps[node].kind
    }

    pub fn as_constant(&self, node: Node) -> Option<u64> {
        matches!(self.steps[node].op, Op::Const(_)).then(|| self.bits[node])
    }

    /// A step whose bits do not follow from those of its operands.
    pub fn given(&mut self, op: Op, kind: Kind, args: &[Node], bits: u64) -> Node {
        *self.known.entry(Step { op, kind, args: args.into() }).or_insert_with_key(|step| {
            self.steps.push(step.clone());
            self.bits.push(bits);
            self.steps.len() - 1
        })
    }

    pub fn constant(&mut self, kind: Kind, bits: u64) -> Node {
        self.given(Op::Const(kind.normalize(bits)), kind, &[], kind.normalize(bits))
    }

    /// What a register holds before the routine sets it. No path may depend on it.
    pub fn unset(&mut self) -> Node {
        self.given(Op::Param, Kind::I64, &[], 0)
    }

    pub fn apply(&mut self, op: Op, kind: Kind, args: &[Node]) -> Node {
        let operands: SmallVec<[u64; 3]> = args.iter().map(|&arg| self.bits[arg]).collect();
        let bits = eval::evaluate(op, self.kind(args[args.len() - 1]), &operands).expect("it is arithmetic");
        if args.iter().all(|&arg| self.as_constant(arg).is_some()) {
            return self.constant(kind, bits);
        }
        self.given(op, kind, args, bits)
    }

    /// The operands are cast to the kind.
    pub fn binary(&mut self, op: BinaryOp, kind: Kind, x: Node, y: Node) -> Node {
        let [x, y] = [x, y].map(|node| self.cast(node, kind));
        let [x_bits, y_bits] = [x, y].map(|node| self.as_constant(node).filter(|_| !kind.is_float()));
        match op {
            BinaryOp::Xor if x == y => self.constant(kind, 0),
            BinaryOp::And if x_bits == Some(0) || y_bits == Some(0) => self.constant(kind, 0),
            _ if y_bits.is_some() && y_bits == op.identity(kind) => x,
            _ if x_bits.is_some() && x_bits == op.identity(kind) => y,
            _ => self.apply(Op::Binary(op), kind, &[x, y]),
        }
    }

    /// For an int or a long.
    pub fn with(&mut self, op: BinaryOp, x: Node, bits: u64) -> Node {
        let y = self.constant(self.kind(x), bits);
        self.binary(op, self.kind(x), x, y)
    }

    pub fn compare(&mut self, condition: Condition, x: Node, y: Node) -> Node {
        self.apply(Op::Compare(condition), Kind::Bool, &[x, y])
    }

    pub fn compare_with(&mut self, condition: Condition, x: Node, bits: u64) -> Node {
        let y = self.constant(self.kind(x), bits);
        self.compare(condition, x, y)
    }

    pub fn not(&mut self, x: Node) -> Node {
        self.apply(Op::Unary(UnaryOp::Not), self.kind(x), &[x])
    }

    /// The same bits as another kind of their size.
    pub fn cast(&mut self, node: Node, kind: Kind) -> Node {
        match self.steps[node].op {
            _ if self.kind(node) == kind => node,
            Op::Bitcast(_) => self.steps[node].args[0],
            _ => self.apply(Op::Bitcast(kind), kind, &[node]),
        }
    }

    /// The low and the high int of 64 bits.
    pub fn split(&mut self, node: Node) -> [Node; 2] {
        let long = self.cast(node, Kind::I64);
        if let Some(&halves) = self.halves.get(&long) {
            return halves;
        }
        let high = self.with(BinaryOp::Ushr, long, 32);
        [long, high].map(|half| self.apply(Op::Convert(Kind::I32), Kind::I32, &[half]))
    }

    pub fn join(&mut self, halves: [Node; 2]) -> Node {
        let halves = halves.map(|half| self.cast(half, Kind::I32));
        let [low, high] = halves.map(|half| self.apply(Op::Convert(Kind::I64), Kind::I64, &[half]));
        let low = self.with(BinaryOp::And, low, u32::MAX.into());
        let high = self.with(BinaryOp::Shl, high, 32);
        let long = self.binary(BinaryOp::Or, Kind::I64, low, high);
        self.halves.insert(long, halves);
        long
    }

    /// As a long, with zeros above an int.
    pub fn widen(&mut self, node: Node) -> Node {
        if self.kind(node).bits() == 64 {
            return self.cast(node, Kind::I64);
        }
        let zero = self.constant(Kind::I32, 0);
        self.join([node, zero])
    }

    /// Keeps the path to operands for which the test comes out as in this run, and gives that outcome.
    pub fn assume(&mut self, test: Node) -> bool {
        let holds = self.bits[test] != 0;
        let condition = if holds { test } else { self.not(test) };
        self.conditions.push(condition);
        holds
    }

    /// Only the steps that the result and the conditions need. `None` if something [unset](Graph::unset) is among them.
    pub fn into_path(mut self, result: Node) -> Option<Path> {
        let always = self.constant(Kind::Bool, 1);
        let conditions = std::mem::take(&mut self.conditions).into_iter();
        let is_taken = conditions.fold(always, |all, condition| self.binary(BinaryOp::And, Kind::Bool, all, condition));

        let mut is_needed = vec![false; self.steps.len()];
        (is_needed[result], is_needed[is_taken]) = (true, true);
        for (node, step) in self.steps.iter().enumerate().rev() {
            if is_needed[node] {
                step.args.iter().for_each(|&arg| is_needed[arg] = true);
            }
        }
        let (mut steps, mut positions) = (Vec::new(), FxHashMap::default());
        for (node, step) in self.steps.into_iter().enumerate().filter(|&(node, _)| is_needed[node]) {
            let args = step.args.iter().map(|arg| positions[arg]).collect();
            positions.insert(node, steps.len());
            steps.push(Step { args, ..step });
        }
        let is_set = steps.iter().all(|step| step.op != Op::Param);
        is_set.then(|| Path { steps, is_taken: positions[&is_taken], result: positions[&result] })
    }
}
