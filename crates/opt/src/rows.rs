//! Copies an element's own row to scratch memory, if a loop reads it again each time round an outer loop. There the
//! lanes' values lie side by side, so each is gathered only once. Takes the Java stage, with a lane for each element.

use crate::analysis::Analysis;
use crate::axis::is_same_in_lanes;
use crate::bounds::At;
use crate::numbering::{Replacements, stored_in};
use rustc_hash::FxHashMap;
use sunda_ir::{Arena, BinaryOp, Block, Condition, Function, JavaType, Kind, Op, Place, Stamp, Terminator, Value};

/// So many values of a row are copied. Those behind them are gathered as before.
const LENGTH: i64 = 1024;
const MAX_LOADS: usize = 8;
/// Each takes up to 256 KB on each thread.
const MAX_ROWS: usize = 2;

struct Reread {
    load: Value,
    /// That of the outer loop.
    preheader: Block,
    /// No index is higher, as far as is known there.
    limit: Option<Value>,
}

impl Reread {
    /// Loads that agree in this share a copy.
    fn row(&self, func: &Function) -> (Op, Value, Block, Option<Value>) {
        (func[self.load].op, func.unrefined(func[self.load].args[0]), self.preheader, self.limit)
    }
}

/// Whether there were any.
pub(crate) fn copy_rows(func: &mut Function) -> bool {
    let (loads, mut copies, mut replacements) = (find(func), FxHashMap::default(), Replacements::default());
    for reread @ &Reread { load, preheader, limit } in &loads {
        copies.entry(reread.row(func)).or_insert_with(|| copy(func, preheader, load, limit));
    }
    for reread in &loads {
        let start = copies[&reread.row(func)];
        replacements.insert(reread.load, redirect(func, reread.load, start));
    }
    replacements.apply(func)
}

fn find(func: &Function) -> Vec<Reread> {
    let analysis = Analysis::new(func);
    let Analysis { loops, homes, elements, .. } = &analysis;
    let (across_elements, mut found) = (is_same_in_lanes(func, &analysis, *elements), Vec::new());
    for outer in loops.iter().filter(|&id| id != *elements && loops.has_inner_loops(id)) {
        let (stored, across_rounds) = (stored_in(func, &loops[outer].blocks), is_same_in_lanes(func, &analysis, outer));
        let insts = || func.insts_in(&loops[outer].blocks);
        let is_reread = |&load: &Value| match (func[load].op, &func[load].args[..]) {
            (Op::Load(place @ Place::Element(ty)), &[row, index]) => {
                let is_own_row = loops.is_invariant(outer, homes, row) && !across_elements(row);
                let is_inner = homes[load].and_then(|home| loops.innermost(home)) != Some(outer);
                is_own_row
                    && is_inner
                    && across_elements(index)
                    && across_rounds(index)
                    && ty != JavaType::Object
                    && !stored.contains(&place.alias())
            }
            _ => false,
        };
        let limit = |load: Value| {
            let counted = analysis.counted(func, loops.innermost(homes[load]?)?)?;
            let is_index = counted.counter == func.unrefined(func[load].args[1]) && counted.step > 0;
            (is_index && func.as_int(counted.start) == Some(0) && loops.is_invariant(outer, homes, counted.limit))
                .then_some(counted.limit)
        };
        if !insts().any(|inst| func[inst].op.synchronizes()) {
            let new: Vec<Value> = insts()
                .filter(is_reread)
                .filter(|load| found.iter().all(|other: &Reread| other.load != *load))
                .collect();
            found.extend(new.into_iter().map(|load| Reread {
                load,
                preheader: loops[outer].preheader,
                limit: limit(load),
            }));
        }
    }
    let mut rows = Vec::new();
    found.retain(|reread| {
        let row = reread.row(func);
        rows.extend((rows.len() < MAX_ROWS && !rows.contains(&row)).then_some(row));
        rows.contains(&row)
    });
    found.truncate(MAX_LOADS);
    found
}

fn scratch_for(func: &Function, load: Value) -> Place {
    Place::Scratch(JavaType::of(func.kind(load)))
}

/// Adds a loop at the end of the block, and gives the first word that it fills.
fn copy(func: &mut Function, block: Block, load: Value, limit: Option<Value>) -> i64 {
    let (row, arena, null, zero) =
        (func[load].args[0], Arena::of(func.kind(load)), func.null(), func.int(Kind::I32, 0));
    let start = i64::from(func.scratch.0[arena as usize]);
    func.scratch.0[arena as usize] += LENGTH as u32;

    let after = func.split_block(block, func[block].insts.len());
    let [enter, skip, body, again, exit] = [(); 5].map(|()| func.new_block());
    let length = func.build(block, Op::Length, &[row]);
    let mut at = At(func, block);
    let most = limit.map_or(at.0.int(Kind::I32, LENGTH), |limit| {
        let highest = at.with(BinaryOp::Max, limit, 0);
        let highest = at.with(BinaryOp::Min, highest, LENGTH - 1);
        at.with(BinaryOp::Add, highest, 1)
    });
    let count = at.binary(BinaryOp::Min, length, most);
    func[block].end = Terminator::Branch(At(func, block).compare(Condition::Lt, zero, count), [enter, skip]);
    func[enter].end = Terminator::Jump(body, vec![zero]);
    let index = func.add_param(body, Stamp::ranged(Kind::I32, 0, LENGTH.into()));
    let (value, word) =
        (func.build(body, func[load].op, &[row, index]), At(func, body).with(BinaryOp::Add, index, start));
    func.build(body, Op::Store(scratch_for(func, load)), &[null, word, value]);
    let next = At(func, body).with(BinaryOp::Add, index, 1);
    func[body].end = Terminator::Branch(At(func, body).compare(Condition::Lt, next, count), [again, exit]);
    func[again].end = Terminator::Jump(body, vec![next]);
    [skip, exit].into_iter().for_each(|last| func[last].end = Terminator::Jump(after, Vec::new()));
    start
}

/// Gives the value that stands for the load.
fn redirect(func: &mut Function, load: Value, start: i64) -> Value {
    let holds =
        |(block, data): (Block, &sunda_ir::BlockData)| Some((block, data.insts.iter().position(|&inst| inst == load)?));
    let (block, position) = func.blocks.iter().find_map(holds).expect("a load is in a block");
    let (after, original, null) = (func.split_block(block, position + 1), func[load].clone(), func.null());
    func[block].insts.pop();
    let ([near, far], limit) = ([(); 2].map(|()| func.new_block()), func.int(Kind::I32, LENGTH));
    func[block].end = Terminator::Branch(At(func, block).compare(Condition::Lt, original.args[1], limit), [near, far]);
    let word = At(func, near).with(BinaryOp::Add, original.args[1], start);
    let copied = func.append(near, Op::Load(scratch_for(func, load)), &[null, word], original.stamp);
    let gathered = func.append(far, original.op, &original.args, original.stamp);
    func[near].end = Terminator::Jump(after, vec![copied]);
    func[far].end = Terminator::Jump(after, vec![gathered]);
    func.add_param(after, original.stamp)
}
