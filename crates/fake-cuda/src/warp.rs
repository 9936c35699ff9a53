//! Runs a grid, one warp after another. Of a warp's lanes, those that are furthest behind in the code go first.

use crate::Error;
use crate::memory::Memory;
use crate::parse::{Inst, Op, Program, SPECIAL};
use std::collections::BTreeMap;

const LANES: u32 = 32;
/// What a register holds at first.
const JUNK: u64 = 0xDEAD_BEEF_DEAD_BEEF;

/// One register of each lane.
pub type Row = [u64; LANES as usize];

pub fn lanes(mut set: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (set != 0).then(|| set.trailing_zeros() as usize % LANES as usize);
        set &= set.wrapping_sub(1);
        lane
    })
}

struct Warp<'a> {
    program: &'a Program,
    memory: Memory,
    rows: Vec<Row>,
}

pub fn run_grid(program: &Program, [blocks, threads]: [u32; 2], params: &[u64]) -> Result<(), Error> {
    let rows = program.rows.iter().map(|&(mask, constant)| [constant.unwrap_or(JUNK & mask); _]).collect();
    let mut warp = Warp { program, memory: Memory::now(), rows };
    warp.rows[SPECIAL.len()..].iter_mut().zip(params).for_each(|(row, &param)| row.fill(param));
    let mut order = Vec::from_iter(
        (0..blocks).flat_map(|block| (0..threads).step_by(LANES as usize).map(move |first| (block, first))),
    );
    fastrand::Rng::with_seed(blocks.into()).shuffle(&mut order);
    order.into_iter().try_for_each(|(block, first)| {
        let special =
            [std::array::from_fn(|lane| u64::from(first) + lane as u64), [threads.into(); _], [block.into(); _]];
        warp.rows[..SPECIAL.len()].copy_from_slice(&special);
        warp.run(u32::MAX >> (LANES - LANES.min(threads - first)))
    })
}

impl Warp<'_> {
    fn run(&mut self, all: u32) -> Result<(), Error> {
        let mut waiting = BTreeMap::from([(0, all)]);
        while let Some((mut pc, mut set)) = waiting.pop_first() {
            let mut meeting = waiting.first_key_value().map_or(usize::MAX, |(&pc, _)| pc);
            while set != 0 && pc < meeting {
                let inst = self.program.insts.get(pc).ok_or(Error::LaunchFailed)?;
                let takes_part = |(row, wanted): (usize, bool)| {
                    lanes(set).filter(|&lane| (self.rows[row][lane] != 0) == wanted).map(|lane| 1 << lane).sum()
                };
                let active = inst.guard.map_or(set, takes_part);
                pc += 1;
                match inst.op {
                    _ if active == 0 => {}
                    Op::Return => set &= !active,
                    Op::Branch(target) if active == set => pc = target,
                    Op::Branch(target) => {
                        *waiting.entry(target).or_default() |= active;
                        (set, meeting) = (set & !active, meeting.min(target));
                    }
                    _ => self.execute(inst, active)?,
                }
            }
            if set != 0 {
                *waiting.entry(pc).or_default() |= set;
            }
        }
        Ok(())
    }

    fn execute(&mut self, Inst { op, operands, .. }: &Inst, set: u32) -> Result<(), Error> {
        let (memory, mut result) = (&self.memory, [0; _]);
        let row = |nth: usize| &self.rows[operands.get(nth).copied().unwrap_or(0)];
        let address = |nth: usize, lane: usize| row(nth)[lane].wrapping_add(row(nth + 1)[lane]);
        match op {
            Op::Compute(compute) => compute([1, 2, 3, 4].map(row), set, &mut result),
            Op::Store(ty) => {
                return lanes(set).try_for_each(|lane| memory.store(address(0, lane), ty.bytes(), row(2)[lane]));
            }
            Op::Load(ty) => {
                lanes(set).try_for_each(|lane| {
                    memory.load(address(1, lane), ty.bytes()).map(|word| result[lane] = ty.int(word) as u64)
                })?;
            }
            Op::Atomic(ty, update) => {
                let mut new = [0; _];
                for lane in lanes(set) {
                    result[lane] = memory.load(address(1, lane), ty.bytes())?;
                    update([&result, row(3), row(4), row(4)], 1 << lane, &mut new);
                    memory.store(address(1, lane), ty.bytes(), new[lane])?;
                }
            }
            Op::Pack => result = std::array::from_fn(|lane| row(2)[lane] << 32 | row(1)[lane] & 0xFFFF_FFFF),
            Op::Unpack => {
                result = *row(2);
                self.assign(operands[1], set, &result.map(|word| word >> 32));
            }
            Op::Branch(_) | Op::Return => unreachable!("control flow is the caller's"),
        }
        self.assign(operands[0], set, &result);
        Ok(())
    }

    fn assign(&mut self, row: usize, set: u32, values: &Row) {
        let (mask, row) = (self.program.rows[row].0, &mut self.rows[row]);
        lanes(set).for_each(|lane| row[lane] = values[lane] & mask);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{memory, parse::parse};

    fn module(body: &str) -> Result<Program, String> {
        parse(&format!(
            ".version 7.0 .target sm_70 .address_size 64 .visible .entry k(.param .u64 at) {{
             .reg .pred %p<1>; .reg .b32 %r<2>; .reg .b64 %rd<1>; ld.param.b64 %rd0, [at]; {body} ret; }}"
        ))
    }

    #[test]
    fn lanes_meet_again_after_a_loop_and_then_race_in_lockstep() {
        let body = "mov.u32 %r0, %tid.x; again: sub.s32 %r0, %r0, 1; setp.gt.s32 %p0, %r0, 0; @%p0 bra again;
                    ld.global.b32 %r1, [%rd0]; add.s32 %r1, %r1, 1; st.global.b32 [%rd0], %r1; atom.global.add.u32 %r1, [%rd0+4], 1;";
        let address = memory::allocate(8).unwrap();
        Memory::now().store(address, 8, 0).unwrap();
        run_grid(&module(body).unwrap(), [3, 40], &[address]).unwrap();
        assert_eq!(Memory::now().load(address, 8), Ok(120 << 32 | 6));
    }

    #[test]
    fn what_it_does_not_know_is_rejected() {
        for body in
            ["add.f32 %r0, %r0, %r0", "sin.approx.f32 %r0, %r0", "mov.b32 %r2, 1", "bra nowhere", ".shared .b8 s[4]"]
        {
            assert_eq!(module(&format!("{body};")).err().as_deref(), Some(body));
        }
    }
}
