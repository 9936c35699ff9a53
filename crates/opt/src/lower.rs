//! Turns fields, elements, lengths and classes into accesses for one VM's layout. Nothing moves after this, so
//! `Refine`s and the loops' entry states are dropped.

use crate::replacements::Replacements;
use sunda_ir::{Access, BinaryOp, Cfg, Function, Inst, Kind, Layout, Op, Stage, Stamp, alias};

pub(crate) fn lower(func: &mut Function, layout: &Layout) {
    let class = layout.class();
    for inst in func.insts.values_mut().filter(|inst| matches!(inst.stamp, Stamp::ClassPointer { .. })) {
        inst.stamp = class.stamp;
    }
    let mut replacements = Replacements::default();
    for block in Cfg::new(func).order {
        func[block].entry_state = None;
        for value in std::mem::take(&mut func[block].insts) {
            let Inst { op, args, stamp, .. } = func[value].clone();
            func[value].op = match op {
                Op::Refine | Op::Anchor => {
                    if let Some(&refined) = args.first() {
                        replacements.insert(value, refined);
                    }
                    continue;
                }
                Op::Length => Op::Read(layout.length()),
                Op::Load(place) => Op::Read(layout.access(place)),
                Op::Store(place) => Op::Write(layout.access(place)),
                Op::Init(place) => Op::Write(Access { alias: alias::FRESH, ..layout.access(place) }),
                Op::ClassOf if layout.class_word.shift == 0 => Op::Read(class),
                Op::ClassOf => {
                    let word = func.append(block, Op::Read(class), &args, stamp);
                    let shift = func.int(Kind::I32, layout.class_word.shift.into());
                    func[value].args = [word, shift].as_slice().into();
                    Op::Binary(BinaryOp::Ushr)
                }
                op => op,
            };
            func[block].insts.push(value);
        }
    }
    replacements.apply(func);
    func.stage = Stage::Lowered;
}
