//! Which values are the same in all lanes that are on, and where lanes part ways.
//!
//! A value varies if an operand does. It also varies if it is a parameter of a *divergent join*, which lanes reach by
//! different edges, or if it is seen from outside a *divergent loop*, which lanes leave at different times.
//! How a stride passes through arithmetic is [`Motion`]'s concern.
//!
//! The analysis starts by taking everything for uniform, and raises shapes until nothing changes. At that point no rule
//! is broken, so by induction along any run, two lanes that are at a block together, in the same iteration of each loop
//! around it, have values that differ as the shapes say.

use crate::order::Graph;
use cranelift_entity::SecondaryMap;
use std::collections::BTreeMap;
use sunda_analysis::Motion;
use sunda_ir::{Block, Loop, Op, Terminator, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// Lane `n` has the value of lane 0 plus `n` times this, in wrapping arithmetic.
    Strided(i64),
    Varying,
}

pub(crate) const UNIFORM: Shape = Shape::Strided(0);

pub(crate) struct Shapes<'a> {
    graph: &'a Graph<'a>,
    /// Only rises, from `None` through a stride to varying.
    values: SecondaryMap<Value, Option<Shape>>,
    pub divergent_joins: SecondaryMap<Block, bool>,
    pub divergent_loops: SecondaryMap<Loop, bool>,
    changed: bool,
}

impl<'a> Shapes<'a> {
    pub fn new(graph: &'a Graph<'a>) -> Shapes<'a> {
        let mut shapes = Shapes {
            graph,
            values: SecondaryMap::new(),
            divergent_joins: SecondaryMap::new(),
            divergent_loops: SecondaryMap::new(),
            changed: true,
        };
        while std::mem::take(&mut shapes.changed) {
            graph.order.iter().for_each(|&block| shapes.visit(block));
            for id in graph.loops.iter().rev() {
                shapes.follow_exits(id);
            }
        }
        shapes
    }

    /// Where the value is defined.
    pub fn of(&self, value: Value) -> Shape {
        self.values[value].unwrap_or(UNIFORM)
    }

    pub fn seen_from(&self, block: Block, value: Value) -> Shape {
        if self.divergent_loops_left(block, value).next().is_some() { Shape::Varying } else { self.of(value) }
    }

    /// Whether the value rises by one from lane to lane, except where it is clamped, wrapped or mirrored at a border.
    pub fn often_steps_by_one(&self, block: Block, value: Value, depth: usize) -> bool {
        self.motion(block, value, depth).mostly_rises_by_one()
    }

    /// It looks into so many operations behind a value that varies.
    fn motion(&self, block: Block, value: Value, depth: usize) -> Motion {
        let func = self.graph.func;
        if let Shape::Strided(stride) = self.seen_from(block, value) {
            return Motion::Stride(stride);
        }
        let of_operand = |operand| self.motion(block, operand, depth - 1);
        if depth > 0 && func[value].op.is_arithmetic() && Motion::of(func, value, of_operand).mostly_rises_by_one() {
            Motion::MostlyByOne
        } else {
            Motion::Scattered
        }
    }

    /// The divergent loops that hold the value's definition and not the block, from the inside out.
    pub fn divergent_loops_left(&self, block: Block, value: Value) -> impl Iterator<Item = Loop> {
        let left = self.graph.homes[value].into_iter().flat_map(move |home| self.graph.left(home, block));
        left.filter(|&id| self.divergent_loops[id])
    }

    fn raise(&mut self, value: Value, shape: Shape) {
        let shape = Some(if self.values[value].is_none_or(|old| old == shape) { shape } else { Shape::Varying });
        self.changed |= std::mem::replace(&mut self.values[value], shape) != shape;
    }

    fn visit(&mut self, block: Block) {
        let graph = self.graph;
        let func = graph.func;
        for &inst in &func[block].insts {
            self.raise(inst, self.transfer(block, inst));
        }
        match &func[block].end {
            Terminator::Jump(target, args) => {
                let lanes = graph.loops.headed_by(*target).and_then(|id| graph.lane_loops.get(&id));
                for (&param, &arg) in func[*target].params.iter().zip(args) {
                    let shape = match lanes {
                        Some(lanes) => Shape::Strided((lanes.fills_lanes && param == lanes.counted.counter).into()),
                        None if self.divergent_joins[*target] => Shape::Varying,
                        None => self.seen_from(block, arg),
                    };
                    self.raise(param, shape);
                }
            }
            Terminator::Branch(condition, targets)
                if graph.tested_in(block).is_none() && self.seen_from(block, *condition) != UNIFORM =>
            {
                self.diverge(block, targets);
            }
            _ => {}
        }
    }

    fn transfer(&self, block: Block, inst: Value) -> Shape {
        let func = self.graph.func;
        match func[inst].op {
            Op::Fold(_) => UNIFORM,
            Op::FirstAt | Op::Lucky => Shape::Varying,
            Op::Allocate | Op::Atomic(_) | Op::Random if self.graph.has_lanes(block) => Shape::Varying,
            Op::Read(access) if access.arena().is_some() && self.graph.across_elements => Shape::Varying,
            Op::Read(_) if func.is_in_lane_scratch(inst) => Shape::Varying,
            _ => match Motion::of(func, inst, |operand| self.motion(block, operand, 0)) {
                Motion::Stride(stride) => Shape::Strided(stride),
                Motion::MostlyByOne | Motion::Scattered => Shape::Varying,
            },
        }
    }

    /// The exits of a divergent loop part lanes as a branch does.
    fn follow_exits(&mut self, id: Loop) {
        if self.divergent_loops[id] {
            let targets: Vec<Block> = self.graph.exits(id).map(|(_, to)| to).collect();
            self.diverge(self.graph.loops[id].preheader, &targets);
        }
    }

    /// Follows lanes that go from `origin` to different `targets`, until they are together again. A path's *source* is
    /// the last block at which it split or met another. A block that paths reach from two sources is a divergent join.
    fn diverge(&mut self, origin: Block, targets: &[Block]) {
        let graph = self.graph;
        let mut frontier = BTreeMap::new();
        let mut arriving: Vec<(Block, Block)> = targets.iter().map(|&target| (target, target)).collect();
        loop {
            for (block, source) in arriving {
                let mut left = graph.left(origin, block).peekable();
                if left.peek().is_some() {
                    left.for_each(|id| self.changed |= !std::mem::replace(&mut self.divergent_loops[id], true));
                } else if *frontier.entry(graph.position[block]).or_insert(source) != source {
                    frontier.insert(graph.position[block], block);
                    self.changed |= !std::mem::replace(&mut self.divergent_joins[block], true);
                }
            }
            if frontier.len() < 2 {
                return;
            }
            let (position, source) = frontier.pop_first().expect("there are two");
            arriving = graph.successors(graph.order[position]).into_iter().map(|block| (block, source)).collect();
        }
    }
}
