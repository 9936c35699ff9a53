//! One method's blocks, in reverse post-order, and the jumps between them.

use super::loops::OpenLoop;
use super::merge::{Mark, Path};
use super::{Ended, Parsed, Parser};
use crate::Profile;
use crate::flow::{Flow, Node};
use crate::library::Trait;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::sync::Arc;
use sunda_bytecode::{Code, Instruction, Signature};
use sunda_ir::{BinaryOp, Block, Condition, JavaType, Kind, Op, Place, Terminator, Value};
use sunda_reason::Construct;

const MAX_SETTING_DEPTH: usize = 4;

/// The paths of one method that wait for their turn.
struct Worklist<'a> {
    flow: &'a Flow,
    profile: Option<Arc<Profile>>,
    /// The nodes at which paths are left out, since they have never run.
    untaken: FxHashSet<usize>,
    /// The bytecode at which the flow starts.
    entry: u32,
    entered: Mark,
    at_nodes: Vec<Vec<Path>>,
    loops: BTreeMap<usize, OpenLoop>,
    returned: Vec<Path>,
}

impl Worklist<'_> {
    fn why_left_out(&self, node: usize) -> Option<Construct> {
        if self.flow.throwing.contains(&node) {
            Some(Construct::Throw)
        } else if self.flow.cut_off.contains(&node) {
            Some(Construct::LongInnerStream)
        } else if self.untaken.contains(&node) {
            Some(Construct::UntakenPath)
        } else {
            None
        }
    }
}

impl Parser<'_> {
    /// Parses the innermost frame from its bytecode index on. The frame is then gone, and its result is on its
    /// caller's stack.
    pub(super) fn run_frame(&mut self) -> Parsed {
        let code = self.code();
        let entry = self.scope().bci;
        let entered = self.mark();
        let flow = if self.holder_has(self.scope().method, Trait::WalksStages) {
            Some(Flow::unrolled(&code, entry))
        } else {
            Flow::new(&code, entry)
        };
        let Some(flow) = flow else { return self.give_up(Construct::IrreducibleLoop) };
        let call = self.state.scopes.iter().rev().nth(1).map(|caller| caller.bci);
        let at_nodes = vec![Vec::new(); flow.nodes.len()];
        let method = self.scope().method;
        // All the program's streams go through the JDK's stages, and a kernel's own were not the first.
        let boxes = self.holder_has(method, Trait::CachesBoxes) && &*self.vm.method(method).name == "valueOf";
        let profile = if boxes || self.holder_has(method, Trait::Stream) { None } else { self.vm.profile(method) };
        let has_run = |bci| self.vm.seen(method, bci).has_run;
        let untaken = profile.as_ref().map(|profile| profile.untaken(&code, &flow, has_run)).unwrap_or_default();
        let mut worklist = Worklist {
            flow: &flow,
            profile,
            untaken,
            entry,
            entered,
            at_nodes,
            loops: BTreeMap::new(),
            returned: Vec::new(),
        };
        worklist.at_nodes[0].push(self.suspend());
        // A path that ends has done all that it needs to.
        for &node in &flow.order {
            let _: Parsed = self.run_node(&code, node, &mut worklist);
        }
        for open in worklist.loops.into_values() {
            if open.back_edges.is_empty() && self.func[open.header_block()].trips > Some(1) {
                self.stopped_in_loop = self.exit_to_blame(0);
            }
            let _: Parsed = self.close_loop(open);
        }
        self.merge(worklist.returned, entered)?;
        // The paths have stepped over the call, so that its dead locals took no part in the merge.
        if let Some(bci) = call {
            self.scope_mut().bci = bci;
        }
        Ok(())
    }

    fn run_node(&mut self, code: &Code, index: usize, worklist: &mut Worklist) -> Parsed {
        let flow = worklist.flow;
        let paths = std::mem::take(&mut worklist.at_nodes[index]);
        if let Some(what) = worklist.why_left_out(index) {
            for path in paths {
                self.switch_to(path);
                let _: Parsed = self.give_up(what.clone());
            }
            return Ok(());
        }
        self.merge(paths, worklist.entered)?;
        if let Some(headed) = flow.loops.get(&index) {
            worklist.loops.insert(index, self.open_loop((worklist.entry, index), &headed.written)?);
            let profile = worklist.profile.as_ref();
            self.func[self.block].trips = profile.and_then(|profile| profile.trips(code, flow, &headed.members));
            let method = self.vm.method(self.scope().method);
            self.func[self.block].is_stream =
                self.vm.class(method.holder).is_jdk && &*method.name == crate::library::TRAVERSAL;
        }
        let node = &flow.nodes[index];
        let method = self.scope().method;
        for (bci, instruction) in &code.instructions[node.body.clone()] {
            self.scope_mut().bci = *bci;
            self.count_bytecode()?;
            match instruction {
                Instruction::If(test, _) => {
                    let condition = self.test(*test);
                    if let Some(only) = self.only_way(code, node, condition, worklist) {
                        return self.go_only(only, condition, node, worklist);
                    }
                    let branching = self.block;
                    self.go_if(condition, node.successors[0], worklist)?;
                    self.mark_rare_way(code, index, branching, worklist);
                    self.go(node.successors[1], worklist);
                    return Ok(());
                }
                Instruction::Switch { cases, .. } => return self.switch(cases, &node.successors, worklist),
                Instruction::Return(kind) => {
                    worklist.returned.push(self.leave(*kind));
                    return Ok(());
                }
                Instruction::Leave { is_pause: true, .. } => return self.give_up(Construct::LoopPause),
                Instruction::Leave { .. } => return self.give_up(Construct::LoopEnd),
                _ => self.instruction(instruction)?,
            }
            self.parsed.insert((method, *bci));
        }
        self.go(node.successors[0], worklist);
        Ok(())
    }

    /// The block has just ended in the node's branch. Only in a plain loop may that lie outside the lanes, of which some
    /// would mostly take it.
    fn mark_rare_way(&mut self, code: &Code, node: usize, block: Block, worklist: &Worklist) {
        if let Terminator::Branch(_, targets) = self.func[block].end
            && let Some(profile) = worklist.profile.as_ref().filter(|_| self.is_plain_loop())
            && let Some(way) = profile.rare_way(code, worklist.flow, node)
        {
            self.func[targets[way]].is_rare = true;
        }
    }

    /// The one way that a branch has ever gone, if it tests a setting that a plain loop is given. However little the other
    /// way does, a guard is then cheaper, since it leaves the loop.
    fn only_way(&mut self, code: &Code, node: &Node, condition: Value, worklist: &Worklist) -> Option<usize> {
        let only = worklist.profile.as_ref()?.only_way(code, node).filter(|_| self.is_plain_loop())?;
        let other = &worklist.flow.nodes[node.successors[1 - only]];
        let ends_loop = other.last(code).is_some_and(Instruction::is_end);
        let is_wanted =
            !ends_loop && self.func.as_constant(condition).is_none() && self.is_setting_of_loop(condition, 0);
        (is_wanted && !self.vm.seen(self.scope().method, other.bci).has_run).then_some(only)
    }

    /// Whether the value follows from arguments and their fields alone.
    fn is_setting_of_loop(&self, value: Value, depth: usize) -> bool {
        let inst = &self.func[self.func.unrefined(value)];
        let is_derived = inst.op.is_arithmetic() || matches!(inst.op, Op::Load(Place::Field { .. }));
        self.func.is_floating(self.func.unrefined(value))
            || (is_derived
                && depth < MAX_SETTING_DEPTH
                && inst.args.iter().all(|&it| self.is_setting_of_loop(it, depth + 1)))
    }

    fn go_only(&mut self, only: usize, condition: Value, node: &Node, worklist: &mut Worklist) -> Parsed {
        let ways = self.branch(condition).map(|block| block.expect("the condition is no constant"));
        self.block = ways[only];
        self.go(node.successors[only], worklist);
        self.block = ways[1 - only];
        self.scope_mut().bci = worklist.flow.nodes[node.successors[1 - only]].bci;
        self.give_up(Construct::UntakenPath)
    }

    /// Sends a copy of the current path to the node.
    fn go(&mut self, node: usize, worklist: &mut Worklist) {
        let before = self.state.clone();
        self.scope_mut().bci = worklist.flow.nodes[node].bci;
        let path = self.suspend();
        match worklist.loops.get_mut(&node) {
            Some(open) => open.back_edges.push(path),
            None => worklist.at_nodes[node].push(path),
        }
        self.state = before;
    }

    /// Goes on with the path on which `condition` is false.
    fn go_if(&mut self, condition: Value, node: usize, worklist: &mut Worklist) -> Parsed {
        let [taken, other] = self.branch(condition);
        if let Some(block) = taken {
            self.block = block;
            self.go(node, worklist);
        }
        self.block = other.ok_or(Ended)?;
        Ok(())
    }

    /// One test for each target: lanes part ways at a switch, so a jump table would not help.
    fn switch(&mut self, cases: &[(i32, u32)], successors: &[usize], worklist: &mut Worklist) -> Parsed {
        let key = self.pop_value(Kind::I32);
        let mut keys_by_node: BTreeMap<usize, Vec<i32>> = BTreeMap::new();
        for (&(case, _), &node) in cases.iter().zip(successors) {
            keys_by_node.entry(node).or_default().push(case);
        }
        for (node, keys) in keys_by_node {
            let mut matches = self.func.boolean(false);
            for case in keys {
                let case = self.int(case);
                let equal = self.build(Op::Compare(Condition::Eq), &[key, case]);
                matches = self.binary(BinaryOp::Or, matches, equal);
            }
            self.go_if(matches, node, worklist)?;
        }
        self.go(successors[cases.len()], worklist);
        Ok(())
    }

    /// Pops the frame, and gives the path that goes on behind the call.
    fn leave(&mut self, kind: Option<Kind>) -> Path {
        let declared = Signature::parse(&self.method().descriptor).ok().and_then(|signature| signature.result);
        let result =
            kind.map(|kind| self.pop(kind)).map(|slot| self.narrowed(declared.unwrap_or(JavaType::Object), slot));
        self.state.scopes.pop();
        if !self.state.scopes.is_empty() {
            if let Some(result) = result {
                self.push(result);
            }
            self.step_over();
        }
        self.suspend()
    }
}
