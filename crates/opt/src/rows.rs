//! Copies an element's own row to scratch memory, if a loop reads it again each time round an outer loop. There the
//! lanes' values lie side by side, so each is gathered only once. Takes the Java stage, with a lane for each element.
//!
//! The copy is made in front of the outer loop, which does not synchronize. If it stores to that kind of array,
//! checks show that the stores miss the loads. The copy reads only within the row's length. Each load keeps its bounds
//! check, and goes to the copy only for an index that is in it.

use crate::checks::{self, Checks};
use crate::cursor::Cursor;
use crate::replacements::Replacements;
use rustc_hash::FxHashMap;
use sunda_analysis::{Check, Dependences, Iterations, MemoryAccess, Motions, Nest};
use sunda_ir::{Arena, BinaryOp, Block, Condition, Function, JavaType, Kind, Loop, Op, Place, Stamp};
use sunda_ir::{Pair, Terminator, Value};

/// So many values of a row are copied. Those behind them are gathered as before.
const LENGTH: i64 = 1024;
const MAX_LOADS: usize = 8;
/// Each takes up to 256 KB on each thread.
const MAX_ROWS: usize = 2;

/// Loads that agree in this share a copy.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Row {
    place: Place,
    /// Unrefined.
    array: Value,
    /// That of the outer loop.
    preheader: Block,
    /// No index is higher, as far as is known there.
    limit: Option<Value>,
}

struct Reread {
    load: Value,
    row: Row,
    outer: Loop,
    checks: Vec<Check>,
}

/// Says whether there were any.
pub(crate) fn copy_rows(func: &mut Function, failed_checks: &[Pair]) -> bool {
    let nest = Nest::new(func);
    let loads = find(func, &nest, failed_checks);
    for outer in nest.inner_loops() {
        let mut checks = Checks::default();
        for check in loads.iter().filter(|it| it.outer == outer).flat_map(|it| &it.checks) {
            checks.add(check.clone(), func[nest[outer].header].entry_state);
        }
        checks.insert(func, &nest, outer);
    }
    let mut starts = FxHashMap::default();
    for &Reread { load, row, .. } in &loads {
        starts.entry(row).or_insert_with(|| copy(func, row, load));
    }
    let mut replacements = Replacements::default();
    for Reread { load, row, .. } in loads {
        log::debug!("{load} goes to a copy of its row");
        replacements.insert(load, redirect(func, load, starts[&row]));
    }
    replacements.apply(func)
}

pub(crate) fn loads_to_copy(func: &Function, failed_checks: &[Pair]) -> Vec<Value> {
    find(func, &Nest::new(func), failed_checks).into_iter().map(|it| it.load).collect()
}

fn find(func: &Function, nest: &Nest, failed_checks: &[Pair]) -> Vec<Reread> {
    let across_elements = Motions::along(func, nest, nest.elements);
    let mut found: Vec<Reread> = Vec::new();
    for outer in nest.inner_loops().filter(|&id| nest.loops.has_inner_loops(id)) {
        let insts = || func.insts_in(&nest[outer].blocks);
        if insts().any(|inst| func[inst].op.synchronizes()) {
            continue;
        }
        let dependences = Dependences::new(func, nest, outer, Iterations::Any, failed_checks);
        let can_check = func[nest[outer].header].entry_state.is_some();
        let across_rounds = Motions::along(func, nest, outer);
        for load in insts().filter(|&inst| nest.loop_of(inst) != Some(outer)) {
            let (Op::Load(place @ Place::Element(ty)), &[array, index]) = (func[load].op, &func[load].args[..]) else {
                continue;
            };
            let is_own_row = nest.is_invariant(outer, array) && !across_elements.is_still(array);
            let is_reread = across_elements.is_still(index) && across_rounds.is_still(index);
            if !is_own_row || !is_reread || ty == JavaType::Object || found.iter().any(|other| other.load == load) {
                continue;
            }
            let access = MemoryAccess::of(func, load).expect("a load is an access");
            if let Some(checks) = checks::against_stores(&dependences, &access).filter(|it| can_check || it.is_empty())
            {
                let limit = limit_of_index(func, nest, outer, load);
                let row = Row { place, array: func.unrefined(array), preheader: nest[outer].preheader, limit };
                found.push(Reread { load, row, outer, checks });
            }
        }
    }
    let mut rows = Vec::new();
    for Reread { row, .. } in &found {
        if rows.len() < MAX_ROWS && !rows.contains(row) {
            rows.push(*row);
        }
    }
    found.retain(|it| rows.contains(&it.row));
    found.truncate(MAX_LOADS);
    found
}

/// That of the load's loop, if its index is that loop's counter from 0, and the limit is known in front of `outer`. A
/// counter that wraps around is negative, and fails the load's bounds check.
fn limit_of_index(func: &Function, nest: &Nest, outer: Loop, load: Value) -> Option<Value> {
    let counted = nest.counted(func, nest.loop_of(load)?)?;
    let is_counter = counted.counter == func.unrefined(func[load].args[1]);
    let rises_from_zero = counted.step > 0 && func.as_int(counted.start) == Some(0);
    (is_counter && rises_from_zero && nest.is_invariant(outer, counted.limit)).then_some(counted.limit)
}

fn scratch_for(func: &Function, load: Value) -> Place {
    Place::Scratch(JavaType::of(func.kind(load)))
}

/// Adds a loop at the end of the row's preheader, and gives the first word that it fills.
fn copy(func: &mut Function, row: Row, load: Value) -> i64 {
    let array = func[load].args[0];
    let arena = Arena::of(func.kind(load));
    let start = i64::from(func.scratch.0[arena as usize]);
    func.scratch.0[arena as usize] += LENGTH as u32;

    let block = row.preheader;
    let after = func.split_block(block, func[block].insts.len());
    let [enter, skip, body, again, exit] = func.new_blocks();
    let zero = func.int(Kind::I32, 0);
    let length = func.build(block, Op::Length, &[array]);
    let most = match row.limit {
        Some(limit) => {
            let mut cursor = Cursor::at(func, block);
            let highest = cursor.with(BinaryOp::Max, limit, 0);
            let highest = cursor.with(BinaryOp::Min, highest, LENGTH - 1);
            cursor.with(BinaryOp::Add, highest, 1)
        }
        None => func.int(Kind::I32, LENGTH),
    };
    let count = Cursor::at(func, block).binary(BinaryOp::Min, length, most);
    Cursor::at(func, block).branch(Condition::Lt, zero, count, [enter, skip]);
    func[enter].end = Terminator::Jump(body, vec![zero]);

    let index = func.add_param(body, Stamp::ranged(Kind::I32, 0, LENGTH.into()));
    let value = func.build(body, Op::Load(row.place), &[array, index]);
    func[value].origin = func[load].origin;
    let word = Cursor::at(func, body).with(BinaryOp::Add, index, start);
    let null = func.null();
    func.build(body, Op::Store(scratch_for(func, load)), &[null, word, value]);
    let next = Cursor::at(func, body).with(BinaryOp::Add, index, 1);
    Cursor::at(func, body).branch(Condition::Lt, next, count, [again, exit]);
    func[again].end = Terminator::Jump(body, vec![next]);
    func[skip].end = Terminator::Jump(after, Vec::new());
    func[exit].end = Terminator::Jump(after, Vec::new());
    start
}

/// Gives the value that stands for the load.
fn redirect(func: &mut Function, load: Value, start: i64) -> Value {
    let position_in = |block: Block| Some((block, func[block].insts.iter().position(|&inst| inst == load)?));
    let (block, position) = func.blocks.keys().find_map(position_in).expect("a load is in a block");
    let after = func.split_block(block, position + 1);
    func[block].insts.pop();

    let original = func[load].clone();
    let index = original.args[1];
    let [near, far] = func.new_blocks();
    let length = func.int(Kind::I32, LENGTH);
    Cursor::at(func, block).branch(Condition::Lt, index, length, [near, far]);
    let word = Cursor::at(func, near).with(BinaryOp::Add, index, start);
    let null = func.null();
    let copied = func.append(near, Op::Load(scratch_for(func, load)), &[null, word], original.stamp);
    let gathered = func.insts.push(original.clone());
    func[far].insts.push(gathered);
    func[near].end = Terminator::Jump(after, vec![copied]);
    func[far].end = Terminator::Jump(after, vec![gathered]);
    func.add_param(after, original.stamp)
}
