//! One method's blocks, in reverse post-order, and the jumps between them.

use super::loops::OpenLoop;
use super::merge::{Moment, Path};
use super::{Parsed, Parser};
use crate::flow::Flow;
use std::collections::BTreeMap;
use sunda_bytecode::{Code, Instruction, Signature, Test};
use sunda_ir::{BinaryOp, Condition, JavaType, Kind, Op, Slot, Value};
use sunda_reason::Construct;

/// The paths of one method that wait for their turn.
struct Waiting<'a> {
    flow: &'a Flow,
    /// The bytecode at which the flow starts, and when it did.
    start: (u32, Moment),
    at_nodes: Vec<Vec<Path>>,
    loops: BTreeMap<usize, OpenLoop>,
    returned: Vec<Path>,
}

impl Parser<'_> {
    /// Parses the innermost frame from its bytecode index on. The frame is then gone, and its result is on its
    /// caller's stack.
    pub(super) fn run_frame(&mut self) -> Parsed {
        let code = self.code();
        let (holder, start) = (self.method().holder, (self.scope().bci, self.now()));
        // Its loops walk the stages of a stream inside the element, which must stay virtual.
        let unrolls = &*self.vm.class(holder).name == "java/util/stream/AbstractPipeline";
        let Some(flow) = (if unrolls { Some(Flow::unrolled(&code, start.0)) } else { Flow::new(&code, start.0) })
        else {
            return self.give_up(Construct::IrreducibleLoop);
        };
        let caller = self.state.scopes.len().checked_sub(2).map(|index| self.state.scopes[index].bci);
        let at_nodes = vec![Vec::new(); flow.nodes.len()];
        let mut waiting = Waiting { flow: &flow, start, at_nodes, loops: BTreeMap::new(), returned: Vec::new() };
        waiting.at_nodes[0].push(self.suspend());
        for &node in &flow.order {
            // A path that ends has done all that it needs to.
            let _: Parsed = self.run_node(&code, node, &mut waiting);
        }
        waiting.loops.into_values().for_each(|open| _ = self.close_loop(open));
        self.merge(waiting.returned, start.1)?;
        caller.into_iter().for_each(|bci| self.scope_mut().bci = bci);
        Ok(())
    }

    fn run_node(&mut self, code: &Code, index: usize, waiting: &mut Waiting) -> Parsed {
        let (flow, paths) = (waiting.flow, std::mem::take(&mut waiting.at_nodes[index]));
        if flow.doomed.contains(&index) {
            for path in paths {
                self.take_up(path);
                let _: Parsed = self.give_up(Construct::Throw);
            }
            return Ok(());
        }
        self.merge(paths, waiting.start.1)?;
        if let Some(written) = flow.loops.get(&index) {
            waiting.loops.insert(index, self.open_loop((waiting.start.0, index), written)?);
        }
        let node = &flow.nodes[index];
        let method = self.scope().method;
        for (bci, instruction) in &code.instructions[node.body.clone()] {
            self.scope_mut().bci = *bci;
            self.count_bytecode()?;
            match instruction {
                Instruction::If(test, _) => {
                    let condition = self.test(*test);
                    self.go_if(condition, node.successors[0], waiting)?;
                    self.go(node.successors[1], waiting);
                    return Ok(());
                }
                Instruction::Switch { cases, .. } => return self.switch(cases, &node.successors, waiting),
                Instruction::Return(kind) => {
                    waiting.returned.push(self.leave(*kind));
                    return Ok(());
                }
                _ => self.instruction(instruction)?,
            }
            self.parsed.insert((method, *bci));
        }
        self.go(node.successors[0], waiting);
        Ok(())
    }

    fn go(&mut self, node: usize, waiting: &mut Waiting) {
        let before = self.state.clone();
        self.scope_mut().bci = waiting.flow.nodes[node].bci;
        let path = self.suspend();
        waiting.loops.get_mut(&node).map_or(&mut waiting.at_nodes[node], |open| &mut open.back_edges).push(path);
        self.state = before;
    }

    /// Goes on with the path on which `condition` is false.
    fn go_if(&mut self, condition: Value, node: usize, waiting: &mut Waiting) -> Parsed {
        let [taken, other] = self.branch(condition);
        if let Some(block) = taken {
            self.block = block;
            self.go(node, waiting);
        }
        other.map(|block| self.block = block).ok_or(super::Ended)
    }

    /// One test for each target: lanes part ways at a switch, so a jump table would not help.
    fn switch(&mut self, cases: &[(i32, u32)], successors: &[usize], waiting: &mut Waiting) -> Parsed {
        let key = self.pop_value(Kind::I32);
        let mut keys_by_node: BTreeMap<usize, Vec<i32>> = BTreeMap::new();
        cases.iter().zip(successors).for_each(|(case, &node)| keys_by_node.entry(node).or_default().push(case.0));
        for (node, keys) in keys_by_node {
            let mut matches = self.func.boolean(false);
            for case in keys {
                let case = self.int(case);
                let equal = self.build(Op::Compare(Condition::Eq), &[key, case]);
                matches = self.binary(BinaryOp::Or, matches, equal);
            }
            self.go_if(matches, node, waiting)?;
        }
        self.go(successors[cases.len()], waiting);
        Ok(())
    }

    fn test(&mut self, Test { condition, negated, kind, with_zero }: Test) -> Value {
        let b = if with_zero { Slot::Value(self.func.constant(kind, 0)) } else { self.pop(kind) };
        let a = self.pop(kind);
        let holds = match (a, b) {
            (Slot::Value(a), Slot::Value(b)) => match self.three_ways.get(&a).filter(|_| with_zero) {
                // `x < y` that also holds for NaN is `!(y <= x)`, and so for `<=`.
                Some(&(x, y, true)) if condition != Condition::Eq => {
                    let opposite = if condition == Condition::Lt { Condition::Le } else { Condition::Lt };
                    let fails = self.build(Op::Compare(opposite), &[y, x]);
                    self.not(fails)
                }
                Some(&(x, y, _)) => self.build(Op::Compare(condition), &[x, y]),
                None => self.build(Op::Compare(condition), &[a, b]),
            },
            _ => self.same(a, b),
        };
        if negated { self.not(holds) } else { holds }
    }

    /// Pops the frame, and gives the path that goes on behind the call.
    fn leave(&mut self, kind: Option<Kind>) -> Path {
        let declared = Signature::parse(&self.method().descriptor).ok().and_then(|signature| signature.result);
        let result =
            kind.map(|kind| self.pop(kind)).map(|slot| self.narrowed(declared.unwrap_or(JavaType::Object), slot));
        self.state.scopes.pop();
        if !self.state.scopes.is_empty() {
            result.into_iter().for_each(|slot| self.push(slot));
            self.step_over();
        }
        self.suspend()
    }
}
