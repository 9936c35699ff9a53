//! The control flow of one method, reshaped so that parsing it once gives loops that optimize well.
//!
//! - **Entering in the middle.** To start inside a loop would make the loops around it irreducible. So the rest of
//!   each one's current iteration is a copy of its own, which then jumps to the intact loop.
//! - **Rotation.** A loop that starts with its test gets one copy of the test in front and one at the bottom. Its
//!   preheader then runs only if its body will, so guards can move there.
//!
//! - **Unrolling.** A few methods of the JDK get a copy for each iteration, and so have no loops at all.
//!
//! Each of these only copies nodes and redirects edges to a copy of their target, so a path through the graph spells
//! the same bytecodes as before. Frame states name bytecodes and not nodes, so the JVM cannot tell the copies apart.
//!
//! Handlers are left out, since an element that throws gives up.

use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use sunda_bytecode::{Code, Instruction};

/// The longest test that rotation copies, in instructions.
const MAX_TEST: usize = 48;
/// Of a method whose loops are unrolled.
const COPIES: usize = 16;

#[derive(Clone)]
pub(crate) struct Node {
    pub bci: u32,
    /// Positions in [`Code::instructions`]. A node with none falls through.
    pub body: Range<usize>,
    /// In the order of [`Code::successors`].
    pub successors: Vec<usize>,
}

pub(crate) struct Flow {
    /// The entry is node 0, and has no predecessor.
    pub nodes: Vec<Node>,
    /// The reachable nodes in reverse post-order.
    pub order: Vec<usize>,
    /// By their headers.
    pub loops: FxHashMap<usize, Loop>,
    /// The nodes from which every path throws.
    pub throwing: FxHashSet<usize>,
    /// In [unrolled](Flow::unrolled) code: the nodes from which no path returns, and some go beyond the last copy.
    pub cut_off: FxHashSet<usize>,
}

pub(crate) struct Loop {
    /// Its nodes, with the header among them.
    pub members: FxHashSet<usize>,
    /// The locals that it writes.
    pub written: FxHashSet<usize>,
}

/// A natural loop: its header, and its nodes with the header among them.
type NaturalLoop = (usize, FxHashSet<usize>);

impl Flow {
    /// Gives `None` if a loop has several entries.
    pub fn new(code: &Code, entry: u32) -> Option<Flow> {
        let mut nodes = basic_blocks(code, entry);
        let start = nodes.iter().rposition(|node| node.bci == entry)?;
        if entry != 0 {
            nodes = peel(&nodes, start)?;
        }
        for (header, members) in natural_loops(&nodes)? {
            rotate(code, &mut nodes, header, &members);
        }
        let describe = |members: FxHashSet<usize>| {
            let instructions = members.iter().flat_map(|&node| &code.instructions[nodes[node].body.clone()]);
            let written = instructions.filter_map(|(_, instruction)| match *instruction {
                Instruction::Store(_, local) | Instruction::Increment(local, _) => Some(usize::from(local)),
                _ => None,
            });
            Loop { written: written.collect(), members }
        };
        let loops = natural_loops(&nodes)?.into_iter().map(|(header, members)| (header, describe(members))).collect();
        Some(Flow::of(code, nodes, loops))
    }

    /// With no loops: each jump backwards goes to a further copy of the method, and the last copy gives up as a
    /// path that throws does.
    pub fn unrolled(code: &Code, entry: u32) -> Flow {
        let blocks = basic_blocks(code, entry);
        let start = blocks.iter().rposition(|node| node.bci == entry).unwrap_or(1);
        let beyond = COPIES * blocks.len();
        let mut nodes: Vec<Node> = blocks.iter().cycle().take(beyond + blocks.len()).cloned().collect();
        for (index, node) in nodes[..beyond].iter_mut().enumerate() {
            let first = index - index % blocks.len();
            for next in &mut node.successors {
                let is_backward = first + *next <= index;
                *next += if is_backward { first + blocks.len() } else { first };
            }
        }
        for node in &mut nodes[beyond..] {
            node.body = 0..0;
            node.successors.clear();
        }
        nodes[0] = Node::empty(entry, start);
        let mut flow = Flow::of(code, nodes, FxHashMap::default());
        for &index in flow.order.iter().rev() {
            let goes_beyond =
                index >= beyond || flow.nodes[index].successors.iter().any(|it| flow.cut_off.contains(it));
            if goes_beyond && flow.throwing.remove(&index) {
                flow.cut_off.insert(index);
            }
        }
        flow
    }

    fn of(code: &Code, nodes: Vec<Node>, loops: FxHashMap<usize, Loop>) -> Flow {
        let order = reverse_post_order(&nodes);
        let mut throwing = FxHashSet::default();
        for &index in order.iter().rev() {
            let node = &nodes[index];
            let returns = node.last(code).is_some_and(Instruction::is_end);
            if !returns && node.successors.iter().all(|next| throwing.contains(next)) {
                throwing.insert(index);
            }
        }
        Flow { nodes, order, loops, throwing, cut_off: FxHashSet::default() }
    }
}

impl Node {
    fn empty(bci: u32, successor: usize) -> Node {
        Node { bci, body: 0..0, successors: vec![successor] }
    }

    pub fn last<'a>(&self, code: &'a Code) -> Option<&'a Instruction> {
        code.instructions[self.body.clone()].last().map(|(_, instruction)| instruction)
    }
}

/// Node 0 leads to the method's start, and some node starts at `entry`.
fn basic_blocks(code: &Code, entry: u32) -> Vec<Node> {
    let mut starts = vec![0, code.position(entry), code.instructions.len()];
    for (position, (_, instruction)) in code.instructions.iter().enumerate() {
        let targets = instruction.targets();
        if !targets.is_empty() || !instruction.falls_through() {
            starts.push(position + 1);
        }
        starts.extend(targets.into_iter().map(|target| code.position(target)));
    }
    starts.sort_unstable();
    starts.dedup();
    let node_at = |bci| 1 + starts.partition_point(|&start| start < code.position(bci));
    let blocks = starts.windows(2).map(|pair| Node {
        bci: code.instructions[pair[0]].0,
        body: pair[0]..pair[1],
        successors: code.successors(code.instructions[pair[1] - 1].0).into_iter().map(node_at).collect(),
    });
    std::iter::once(Node::empty(0, 1)).chain(blocks).collect()
}

fn reverse_post_order(nodes: &[Node]) -> Vec<usize> {
    let mut seen = vec![false; nodes.len()];
    let mut order = Vec::new();
    let mut stack = vec![(0, nodes[0].successors.iter())];
    while let Some((node, successors)) = stack.last_mut() {
        match successors.next() {
            Some(&next) if std::mem::replace(&mut seen[next], true) => {}
            Some(&next) => stack.push((next, nodes[next].successors.iter())),
            None => {
                order.push(*node);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

/// Outer loops come first. Gives `None` if a loop can be entered other than by its header.
fn natural_loops(nodes: &[Node]) -> Option<Vec<NaturalLoop>> {
    let order = reverse_post_order(nodes);
    let mut position = vec![0; nodes.len()];
    let mut preds = vec![Vec::new(); nodes.len()];
    for (index, &node) in order.iter().enumerate() {
        position[node] = index;
        nodes[node].successors.iter().for_each(|&next| preds[next].push(node));
    }
    let mut loops = Vec::new();
    for &header in &order {
        let mut work: Vec<usize> =
            preds[header].iter().copied().filter(|&pred| position[pred] >= position[header]).collect();
        if work.is_empty() {
            continue;
        }
        let mut members = FxHashSet::from_iter([header]);
        while let Some(node) = work.pop() {
            if position[node] < position[header] {
                return None;
            }
            if members.insert(node) {
                work.extend(&preds[node]);
            }
        }
        loops.push((header, members));
    }
    Some(loops)
}

/// The graph that starts at `start`. Copy `d` holds the `d`-th loop around `start` (from the outside, counting from
/// 1) whole, and the rest of the iteration of the loop around that one.
fn peel(nodes: &[Node], start: usize) -> Option<Vec<Node>> {
    let mut around = natural_loops(nodes)?;
    around.retain(|(_, members)| members.contains(&start));
    // For each node of the new graph: the original, and which copy of it this is.
    let mut copies = vec![(0, 0)];
    let mut indexes = FxHashMap::default();
    let mut reach = |copies: &mut Vec<_>, node: usize, from_copy: usize| {
        let depth = around.iter().filter(|(_, members)| members.contains(&node)).count();
        let is_header = depth > 0 && around[depth - 1].0 == node;
        let key = (node, from_copy.min(if is_header { depth } else { depth + 1 }));
        *indexes.entry(key).or_insert_with(|| {
            copies.push(key);
            copies.len() - 1
        })
    };
    let mut peeled = vec![Node::empty(nodes[start].bci, reach(&mut copies, start, usize::MAX))];
    while let Some(&(node, copy)) = copies.get(peeled.len()) {
        let successors = nodes[node].successors.iter().map(|&next| reach(&mut copies, next, copy)).collect();
        peeled.push(Node { successors, ..nodes[node].clone() });
    }
    Some(peeled)
}

/// The test stays in front of the loop. Its body gets a new header, and its back edges go to a copy of the test.
fn rotate(code: &Code, nodes: &mut Vec<Node>, header: usize, members: &FxHashSet<usize>) {
    let test = &nodes[header];
    if !matches!(test.last(code), Some(Instruction::If(..))) || test.body.len() > MAX_TEST {
        return;
    }
    // Nodes that earlier rotations added belong to outer loops, so they count as outside.
    let stays = match test.successors[..] {
        [taken, other] if members.contains(&taken) != members.contains(&other) => usize::from(members.contains(&other)),
        _ => return,
    };
    let body = test.successors[stays];
    if body == header {
        return;
    }
    let new_header = nodes.len();
    let bottom = nodes.len() + 1;
    nodes[header].successors[stays] = new_header;
    nodes.extend([Node::empty(nodes[body].bci, body), nodes[header].clone()]);
    for &member in members {
        nodes[member].successors.iter_mut().filter(|next| **next == header).for_each(|next| *next = bottom);
    }
}
