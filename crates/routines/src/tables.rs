//! Copies the parts of the routine's tables that are used, and keeps each path to offsets that lie in them.

use crate::Error;
use crate::machine::Run;
use crate::memory::Memory;
use std::collections::BTreeMap;
use sunda_ir::{BinaryOp, Condition, Kind, Lookup, MathFn, Op, Path, Step, Trace};

const MAX_BYTES: usize = 1 << 16;

/// The least and the greatest offset that was seen from an address, and where the copy starts.
#[derive(Clone, Copy)]
struct Extent {
    least: u32,
    most: u32,
    start: u32,
}

pub(crate) fn copy(function: MathFn, runs: &[Run], samples: &[[f64; 2]], memory: &mut Memory) -> Result<Trace, Error> {
    let mut extents = BTreeMap::<u64, Extent>::new();
    for &operands in samples {
        for (address, offset) in runs.iter().find_map(|run| reads_of(run, operands, memory)).unwrap_or_default() {
            let extent = extents.entry(address).or_insert(Extent { least: offset, most: offset, start: 0 });
            *extent = Extent { least: extent.least.min(offset), most: extent.most.max(offset), start: 0 };
        }
    }
    let mut table = Vec::new();
    for (&address, extent) in &mut extents {
        let start = table.len();
        let end = start + (extent.most - extent.least) as usize + Lookup::BYTES;
        if end > MAX_BYTES {
            return Err(Error::Size);
        }
        table.resize(end, 0);
        memory.fill(address.wrapping_add(extent.least.into()), &mut table[start..])?;
        extent.start = start as u32;
    }
    let paths = runs.iter().map(|run| within(run, &extents)).collect::<Option<_>>();
    Ok(Trace { function, paths: paths.ok_or(Error::Unset)?, table })
}

/// The addresses and offsets of its lookups, if the operands take the run's path.
fn reads_of(run: &Run, operands: [f64; 2], memory: &mut Memory) -> Option<Vec<(u64, u32)>> {
    let mut reads = Vec::new();
    let values = run.path.values(operands, |lookup, offset| {
        let (address, offset) = (run.tables[lookup.start as usize], offset as u32);
        reads.push((address, offset));
        memory.word(address.wrapping_add(u64::from(offset) + 8 * u64::from(lookup.is_second))).ok()
    })?;
    (values[run.path.is_taken] != 0).then_some(reads)
}

/// The path with lookups in the copy. An offset outside that leaves the path, and reads the first entry meanwhile.
fn within(run: &Run, extents: &BTreeMap<u64, Extent>) -> Option<Path> {
    let mut steps = Vec::new();
    let mut push = |op, kind, args: &[usize]| {
        steps.push(Step { op, kind, args: args.into() });
        steps.len() - 1
    };
    let (mut positions, mut conditions) = (Vec::new(), Vec::new());
    for step in &run.path.steps {
        let args = Vec::from_iter(step.args.iter().map(|&arg| positions[arg]));
        let Op::Lookup(lookup) = step.op else {
            positions.push(push(step.op, step.kind, &args));
            continue;
        };
        let Extent { least, most, start } = *extents.get(&run.tables[lookup.start as usize])?;
        let [zero, least, count] =
            [0, least, most - least + 1].map(|bits| push(Op::Const(Kind::I32.normalize(bits.into())), Kind::I32, &[]));
        let offset = push(Op::Binary(BinaryOp::Sub), Kind::I32, &[args[0], least]);
        let is_inside = push(Op::Compare(Condition::Below), Kind::Bool, &[offset, count]);
        let offset = push(Op::Select, Kind::I32, &[is_inside, offset, zero]);
        conditions.push(is_inside);
        positions.push(push(Op::Lookup(Lookup { start, ..lookup }), step.kind, &[offset]));
    }
    let both = |all, condition| push(Op::Binary(BinaryOp::And), Kind::Bool, &[all, condition]);
    let is_taken = conditions.into_iter().fold(positions[run.path.is_taken], both);
    Some(Path { steps, is_taken, result: positions[run.path.result] })
}
