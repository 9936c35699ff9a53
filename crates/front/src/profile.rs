//! What a VM has counted while it ran a method, and what follows from that for the method's [flow](Flow).
//!
//! Counts race, mix all callers, and stop once the VM has optimized the method. So they decide about speed alone: a
//! path that is left out becomes a guard, and an element that takes it all the same gives up.

use crate::flow::{Flow, Node};
use rustc_hash::{FxHashMap, FxHashSet};
use sunda_bytecode::{Code, Instruction};

/// A branch that has run less often says nothing.
const MATURE: u64 = 100;
/// A way is rare if the other is taken so many times as often.
const RARE: u32 = 12;
/// A path of more instructions is worth leaving out.
const MAX_LIGHT: usize = 24;
/// Loops that go round more often are all alike to the compiler.
const MAX_TRIPS: u64 = 1024;
/// Beyond so many, they are told apart more coarsely.
const MANY_TRIPS: u64 = 64;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    /// By the index of a branch or a switch: how often it has gone to each of its [successors](Code::successors).
    pub branches: FxHashMap<u32, Vec<u32>>,
}

impl Profile {
    /// For each of the node's successors, if its branch has run often enough to tell.
    fn counts(&self, code: &Code, node: &Node) -> Option<&[u32]> {
        let (bci, _) = code.instructions[node.body.clone()].last()?;
        let counts = self.branches.get(bci).filter(|counts| counts.len() == node.successors.len())?;
        let total: u64 = counts.iter().copied().map(u64::from).sum();
        if total >= MATURE { Some(counts) } else { None }
    }

    /// For a branch: which of its two successors it has always gone to, if it has.
    pub(crate) fn only_way(&self, code: &Code, node: &Node) -> Option<usize> {
        self.counts(code, node)?.iter().position(|&count| count == 0).map(|never| 1 - never)
    }

    /// For a branch: which of its two successors it has seldom gone to, if any. A loop's way out does not count.
    pub(crate) fn rare_way(&self, code: &Code, flow: &Flow, index: usize) -> Option<usize> {
        let node = &flow.nodes[index];
        let &[first, second] = self.counts(code, node)? else { return None };
        let way = [(first, second), (second, first)].iter().position(|&(own, other)| own < other / RARE)?;
        let leaves = |members: &FxHashSet<usize>| members.contains(&index) && !members.contains(&node.successors[way]);
        (!flow.loops.values().any(|it| leaves(&it.members))).then_some(way)
    }

    /// The nodes at which paths start that are to be left out. `has_run` knows better for some bytecodes.
    pub(crate) fn untaken(&self, code: &Code, flow: &Flow, mut has_run: impl FnMut(u32) -> bool) -> FxHashSet<usize> {
        let mut taken = Vec::new();
        for node in &flow.nodes {
            let counts = self.counts(code, node);
            let successors = node.successors.iter().enumerate();
            let is_taken = |&(index, &next): &(usize, &usize)| {
                counts.is_none_or(|counts| counts[index] > 0) || has_run(flow.nodes[next].bci)
            };
            taken.push(Vec::from_iter(successors.filter(is_taken).map(|(_, &next)| next)));
        }
        // A loop that has not ended yet will, so its way out counts as taken.
        let returning = returning(code, flow, &taken);
        for (index, node) in flow.nodes.iter().enumerate().filter(|(index, _)| !returning.contains(index)) {
            let is_left = |members: &FxHashSet<usize>, next| members.contains(&index) && !members.contains(next);
            let exits = node.successors.iter().filter(|next| flow.loops.values().any(|it| is_left(&it.members, next)));
            taken[index].extend(exits);
        }

        let live = reach(0, |node| taken[node].clone());
        let cold_successors = |node: usize| {
            Vec::from_iter(flow.nodes[node].successors.iter().copied().filter(|next| !live.contains(next)))
        };
        let starts = FxHashSet::from_iter(live.iter().flat_map(|&node| cold_successors(node)));
        starts.into_iter().filter(|&start| !is_light(code, flow, &reach(start, cold_successors))).collect()
    }

    /// A power of two, so that runs which count a little differently still find each other's kernels in the cache.
    pub(crate) fn trips(&self, code: &Code, flow: &Flow, members: &FxHashSet<usize>) -> Option<u32> {
        let mut rounds = 0;
        let mut endings = 0;
        for node in members.iter().map(|&member| &flow.nodes[member]) {
            if node.successors.iter().all(|next| members.contains(next)) {
                continue;
            }
            for (next, &count) in node.successors.iter().zip(self.counts(code, node).unwrap_or_default()) {
                if members.contains(next) {
                    rounds = rounds.max(u64::from(count));
                } else {
                    endings += u64::from(count);
                }
            }
        }
        let trips = (rounds / endings.max(1)).clamp(1, MAX_TRIPS);
        let rounded = if trips <= MANY_TRIPS { trips.next_power_of_two() } else { 1 << (trips.ilog2() & !1) };
        if rounds == 0 { None } else { Some(rounded as u32) }
    }
}

fn reach(start: usize, successors: impl Fn(usize) -> Vec<usize>) -> FxHashSet<usize> {
    let mut reached = FxHashSet::default();
    let mut work = vec![start];
    while let Some(node) = work.pop() {
        if reached.insert(node) {
            work.extend(successors(node));
        }
    }
    reached
}

/// The nodes from which these edges lead to a return.
fn returning(code: &Code, flow: &Flow, edges: &[Vec<usize>]) -> FxHashSet<usize> {
    let returns = |&node: &usize| flow.nodes[node].last(code).is_some_and(Instruction::is_end);
    let mut returning: FxHashSet<usize> = flow.order.iter().copied().filter(returns).collect();
    loop {
        let before = returning.len();
        for &node in flow.order.iter().rev() {
            if edges[node].iter().any(|next| returning.contains(next)) {
                returning.insert(node);
            }
        }
        if returning.len() == before {
            return returning;
        }
    }
}

/// Whether the nodes only compute a little. That costs no more than a guard, which might fail.
fn is_light(code: &Code, flow: &Flow, nodes: &FxHashSet<usize>) -> bool {
    use Instruction::*;
    let instructions = || nodes.iter().flat_map(|&node| &code.instructions[flow.nodes[node].body.clone()]);
    let only_computes = |(_, instruction): &(u32, Instruction)| {
        matches!(instruction, Push(..) | Ldc(_) | Load(..) | Store(..) | Increment(..) | Shuffle { .. })
            || matches!(instruction, Binary(..) | Negate(_) | Convert(..) | Narrow(_) | ThreeWay { .. })
            || matches!(instruction, If(..) | Goto(_) | Return(_) | Leave { .. })
    };
    let has_loop = nodes.iter().any(|node| flow.loops.contains_key(node));
    !has_loop && instructions().count() <= MAX_LIGHT && instructions().all(only_computes)
}
