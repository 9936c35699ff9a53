//! The code of one loop's hook, as the [module's comment](super) shows it. `SundaLoops` has the methods that it calls.

use super::plan::Plan;
use super::{Gate, LOOPS_CLASS, Local, Way};
use crate::bytes::instruction;
use crate::edits::Edits;
use crate::opcode::*;
use crate::stack_map::Type;
use sunda_ir::Kind;

const LOCALS: &str = "java/lang/invoke/SundaLoops$Locals";
/// In the order of the JVM's opcodes, with the ending of the method that takes each, and its descriptor.
const KINDS: [(Kind, &str, &str); 5] = [
    (Kind::I32, "Int", "I"),
    (Kind::I64, "Long", "J"),
    (Kind::F32, "Float", "F"),
    (Kind::F64, "Double", "D"),
    (Kind::Ref, "Object", "Ljava/lang/Object;"),
];

/// Where a jump goes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Label {
    /// In front of a bytecode of the method as it was, and of the hooks there.
    Before(u32),
    /// Behind those hooks.
    At(u32),
    /// Both by the loop's number.
    Gate(u16),
    Stub(u16),
    /// The part of a stub for one of its exits.
    Tail(u16, usize),
}

/// Code whose jumps have yet to get their distances.
#[derive(Default)]
pub(super) struct Piece {
    pub bytes: Vec<u8>,
    /// Both by their offsets in it.
    pub jumps: Vec<(usize, Label)>,
    pub labels: Vec<(usize, Label)>,
}

pub(super) struct Writer<'a> {
    pub piece: &'a mut Piece,
    /// There is none if only the size is wanted.
    pub edits: Option<&'a mut Edits>,
    pub number: u16,
    pub fuel: u16,
}

/// What lies on the stack at a [tail](Label::Tail).
pub(super) fn locals_type() -> Type {
    Type::Object(LOCALS.into())
}

fn position(kind: Kind) -> usize {
    KINDS.iter().position(|row| row.0 == kind).expect("a local has one of these kinds")
}

impl Plan {
    /// Jumps to the bytecode behind a test pass by its gate, and jumps to any other gate's go through it.
    pub fn end_of_gate(&self) -> Label {
        if self.gate == Gate::BehindTest { Label::Before(self.behind_gate) } else { Label::At(self.behind_gate) }
    }
}

impl Writer<'_> {
    /// At the start of the method.
    pub fn prologue(&mut self) {
        self.piece.bytes.push(ICONST_M1);
        self.store(self.fuel());
    }

    pub fn gate(&mut self, plan: &Plan) {
        self.label(Label::Gate(self.number));
        self.piece.bytes.extend(instruction(SIPUSH, self.number));
        self.call(INVOKESTATIC, LOOPS_CLASS, "isOn", "(I)Z");
        self.jump(IFEQ, plan.end_of_gate());
        match u8::try_from(self.fuel) {
            Ok(slot) => self.piece.bytes.extend([IINC, slot, u8::MAX]),
            Err(_) => self.piece.bytes.extend([&[WIDE][..], &instruction(IINC, self.fuel), &[u8::MAX; 2]].concat()),
        }
        self.load(self.fuel());
        self.jump(IFLT, Label::Stub(self.number));
    }

    /// Where Java has left the loop.
    pub fn end(&mut self) {
        self.call_with_fuel("left");
        self.store(self.fuel());
    }

    pub fn stub(&mut self, plan: &Plan) {
        let header = Label::Before(plan.range.start);
        let chained = |parameter: &str| format!("({parameter})L{LOCALS};");
        self.label(Label::Stub(self.number));
        self.call_with_fuel("ask");
        self.piece.bytes.push(DUP);
        self.store(self.fuel());
        self.jump(IFGT, header);

        self.call(INVOKESTATIC, LOOPS_CLASS, "open", &chained(""));
        for &input in &plan.inputs {
            self.load(input);
            self.call(INVOKEVIRTUAL, LOCALS, "put", &chained(KINDS[position(input.kind)].2));
        }
        self.call(INVOKEVIRTUAL, LOCALS, "run", &chained(""));
        for index in 0..plan.exits.len() {
            self.piece.bytes.push(DUP);
            self.call(INVOKEVIRTUAL, LOCALS, "isExit", "()Z");
            self.jump(IFNE, Label::Tail(self.number, index));
        }
        self.take_locals(&plan.inputs[..plan.carried.len()], &plan.carried);
        self.call(INVOKEVIRTUAL, LOCALS, "fuel", "()I");
        self.store(self.fuel());
        self.jump(GOTO, header);

        for (index, planned) in plan.exits.iter().enumerate() {
            self.label(Label::Tail(self.number, index));
            self.take_locals(&planned.exit.outputs, &planned.types);
            match planned.types.get(planned.exit.outputs.len()) {
                Some(result) => self.take(result),
                None => self.piece.bytes.push(POP),
            }
            match planned.exit.way {
                Way::Jump(target) => self.jump(GOTO, Label::Before(target)),
                Way::Return(kind) => self.piece.bytes.push(kind.map_or(RETURN, |kind| IRETURN + position(kind) as u8)),
                Way::Throw => self.piece.bytes.push(ATHROW),
            }
        }
    }

    fn fuel(&self) -> Local {
        Local { slot: self.fuel, kind: Kind::I32 }
    }

    fn call_with_fuel(&mut self, name: &str) {
        self.load(self.fuel());
        self.piece.bytes.extend(instruction(SIPUSH, self.number));
        self.call(INVOKESTATIC, LOOPS_CLASS, name, "(II)I");
    }

    fn take_locals(&mut self, locals: &[Local], types: &[Type]) {
        for (&local, ty) in locals.iter().zip(types) {
            self.piece.bytes.push(DUP);
            self.take(ty);
            self.store(local);
        }
    }

    fn take(&mut self, ty: &Type) {
        let (_, ending, descriptor) = KINDS[position(if let Type::Number(kind) = *ty { kind } else { Kind::Ref })];
        self.call(INVOKEVIRTUAL, LOCALS, &format!("take{ending}"), &format!("(){descriptor}"));
        if let Type::Object(name) = ty {
            let class = self.edits.as_mut().map_or(0, |edits| edits.class(name));
            self.piece.bytes.extend(instruction(CHECKCAST, class));
        }
    }

    fn load(&mut self, local: Local) {
        self.access(ILOAD, ILOAD_0, local);
    }

    fn store(&mut self, local: Local) {
        self.access(ISTORE, ISTORE_0, local);
    }

    /// The opcodes are those for an int: with an operand, and for local 0.
    fn access(&mut self, general: u8, short: u8, Local { slot, kind }: Local) {
        let kind = position(kind) as u8;
        match u8::try_from(slot) {
            Ok(slot @ ..4) => self.piece.bytes.push(short + 4 * kind + slot),
            Ok(slot) => self.piece.bytes.extend([general + kind, slot]),
            Err(_) => self.piece.bytes.extend([WIDE].into_iter().chain(instruction(general + kind, slot))),
        }
    }

    fn call(&mut self, opcode: u8, class: &str, name: &str, descriptor: &str) {
        let method = self.edits.as_mut().map_or(0, |edits| edits.method(class, name, descriptor));
        self.piece.bytes.extend(instruction(opcode, method));
    }

    fn jump(&mut self, opcode: u8, target: Label) {
        self.piece.jumps.push((self.piece.bytes.len(), target));
        self.piece.bytes.extend(instruction(opcode, 0));
    }

    fn label(&mut self, label: Label) {
        self.piece.labels.push((self.piece.bytes.len(), label));
    }
}
