//! The way into a continuation, and the ways out.
//!
//! An exit notes its bytecode, forgets the references that are dead there, hands over its monitors, and then stores all
//! variables. Exits share each of those steps where they can. A dead reference that was stored would keep the JVM from
//! optimizing its object away.

use crate::assembler::{Assembler, Item, Label, Local, by_kind};
use crate::{EXIT, Error, HOLD, Layout, State, Variable};
use ristretto_classfile::attributes::Instruction as Op;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use sunda_ir::Kind;

pub(crate) const HANDLE: &str = "java/lang/invoke/MethodHandle";

struct Exit {
    state: State,
    label: Label,
    /// It comes in front of the label.
    handler: Option<Label>,
}

/// The locals of the continuation, and its exits.
pub(crate) struct Frame {
    /// In the order in which they were first used.
    variables: Vec<(Variable, Local)>,
    /// The objects whose monitors it holds, by the bytecodes that enter them.
    monitors: FxHashMap<u32, Local>,
    exits: BTreeMap<u32, Exit>,
    bci: Local,
    thrown: Local,
}

impl Frame {
    pub fn new(asm: &mut Assembler) -> Frame {
        Frame {
            variables: Vec::new(),
            monitors: FxHashMap::default(),
            exits: BTreeMap::new(),
            bci: asm.new_local(Kind::I32),
            thrown: asm.new_local(Kind::Ref),
        }
    }

    pub fn local(&mut self, asm: &mut Assembler, variable: Variable) -> Local {
        match self.variables.iter().find(|(known, _)| *known == variable) {
            Some(&(_, local)) => local,
            None => self.variables.push_mut((variable, asm.new_local(variable.kind()))).1,
        }
    }

    pub fn monitor(&mut self, asm: &mut Assembler, entered_at: u32) -> Local {
        *self.monitors.entry(entered_at).or_insert_with(|| asm.new_local(Kind::Ref))
    }

    fn exit(&mut self, asm: &mut Assembler, bci: u32, state: &State) -> &mut Exit {
        self.exits.entry(bci).or_insert_with(|| Exit { state: state.clone(), label: asm.new_label(), handler: None })
    }

    /// Where to jump in order to stop in front of the bytecode.
    pub fn exit_at(&mut self, asm: &mut Assembler, bci: u32, state: &State) -> Label {
        self.exit(asm, bci, state).label
    }

    /// The same, for an exception.
    pub fn handler_at(&mut self, asm: &mut Assembler, bci: u32, state: &State) -> Label {
        *self.exit(asm, bci, state).handler.get_or_insert_with(|| asm.new_label())
    }

    /// Puts the way in before the code so far, and the ways out behind it.
    pub fn finish(mut self, asm: &mut Assembler, entry: &State, start: Label) -> Result<Layout, Error> {
        for variable in entry.variables() {
            self.local(asm, variable);
        }
        let mut layout = Layout {
            entry: entry.clone(),
            variables: FxHashMap::default(),
            numbers: EXIT + 1,
            objects: EXIT + 1,
            exits: self.exits.iter().map(|(bci, exit)| (*bci, exit.state.clone())).collect(),
        };
        for (variable, local) in &self.variables {
            let count = if local.kind == Kind::Ref { &mut layout.objects } else { &mut layout.numbers };
            layout.variables.insert(*variable, *count);
            *count += 1;
        }

        let body = std::mem::take(&mut asm.items);
        asm.clear_locals()?;
        for variable in entry.variables() {
            let local = self.local(asm, variable);
            fetch(asm, local, layout.variables[&variable])?;
        }
        asm.jump(Op::Goto, start);
        asm.items.extend(body);

        let end = asm.new_label();
        self.write_exits(asm, end)?;
        asm.bind(end);
        save(asm, self.bci, EXIT)?;
        save(asm, self.thrown, EXIT)?;
        self.variables.iter().try_for_each(|(variable, local)| save(asm, *local, layout.variables[variable]))?;
        asm.op(Op::Return);
        Ok(layout)
    }

    fn write_exits(&self, asm: &mut Assembler, end: Label) -> Result<(), Error> {
        // The dead references and the monitors that some exits have in common.
        let mut ways: Vec<(Vec<Local>, &[u32], Label)> = Vec::new();
        for (&bci, Exit { state, label, handler }) in &self.exits {
            if let Some(handler) = handler {
                asm.items.push(Item::Handler(*handler));
                asm.store(self.thrown);
            }
            asm.bind(*label);
            asm.index(bci as usize)?;
            asm.store(self.bci);
            let is_dead = |(variable, local): &&(Variable, Local)| {
                local.kind == Kind::Ref && state.variables().all(|live| live != *variable)
            };
            let dead: Vec<Local> = self.variables.iter().filter(is_dead).map(|(_, local)| *local).collect();
            let known = ways.iter().find(|way| way.0 == dead && way.1 == state.monitors).map(|way| way.2);
            let way = known.unwrap_or_else(|| ways.push_mut((dead, &state.monitors, asm.new_label())).2);
            asm.jump(Op::Goto, way);
        }
        for (dead, monitors, label) in ways {
            asm.bind(label);
            for local in dead {
                asm.op(Op::Aconst_null);
                asm.store(local);
            }
            self.hand_over(asm, monitors, end)?;
        }
        Ok(())
    }

    /// A method must leave the monitors that it has entered, and the program must stay in them. So each is entered
    /// once more from outside first. HotSpot compiles the method only if it leaves them when that fails too.
    fn hand_over(&self, asm: &mut Assembler, monitors: &[u32], end: Label) -> Result<(), Error> {
        let held = Vec::from_iter(monitors.iter().map(|entered_at| self.monitors[entered_at]));
        let leave_all = |asm: &mut Assembler| {
            for &object in held.iter().rev() {
                asm.load(object);
                asm.op(Op::Monitorexit);
            }
        };
        let labels = [(); 3].map(|()| asm.new_label());
        let [from, to, failure] = labels;
        asm.bind(from);
        for &object in &held {
            asm.constant(HOLD, HANDLE)?;
            asm.load(object);
            asm.call(Op::Invokevirtual, HANDLE, "invokeExact", "(Ljava/lang/Object;)V")?;
        }
        asm.bind(to);
        leave_all(asm);
        asm.jump(Op::Goto, end);
        if !held.is_empty() {
            asm.handlers.push(labels);
            asm.items.push(Item::Handler(failure));
            leave_all(asm);
            asm.op(Op::Athrow);
        }
        Ok(())
    }
}

fn fetch(asm: &mut Assembler, local: Local, index: usize) -> Result<(), Error> {
    asm.load(if local.kind == Kind::Ref { asm.objects } else { asm.numbers });
    asm.index(index)?;
    asm.op(if local.kind == Kind::Ref { Op::Aaload } else { Op::Laload });
    if by_kind(local.kind, [true, false, true, false, false]) {
        asm.op(Op::L2i);
    }
    match local.kind {
        Kind::F32 => asm.call(Op::Invokestatic, "java/lang/Float", "intBitsToFloat", "(I)F")?,
        Kind::F64 => asm.call(Op::Invokestatic, "java/lang/Double", "longBitsToDouble", "(J)D")?,
        _ => {}
    }
    asm.store(local);
    Ok(())
}

fn save(asm: &mut Assembler, local: Local, index: usize) -> Result<(), Error> {
    asm.load(if local.kind == Kind::Ref { asm.objects } else { asm.numbers });
    asm.index(index)?;
    asm.load(local);
    match local.kind {
        Kind::F32 => asm.call(Op::Invokestatic, "java/lang/Float", "floatToRawIntBits", "(F)I")?,
        Kind::F64 => asm.call(Op::Invokestatic, "java/lang/Double", "doubleToRawLongBits", "(D)J")?,
        _ => {}
    }
    if by_kind(local.kind, [true, false, true, false, false]) {
        asm.op(Op::I2l);
    }
    asm.op(if local.kind == Kind::Ref { Op::Aastore } else { Op::Lastore });
    Ok(())
}
