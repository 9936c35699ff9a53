//! Copies the planned instructions, one at a time: load the operands, do the work, assign the result.

use crate::assembler::{Assembler, Item, Label, OBJECT, by_kind};
use crate::exits::{Frame, HANDLE};
use crate::plan::{Plan, Step};
use crate::{Continuation, Error, Request, Slot, Variable};
use ristretto_classfile::attributes::{ArrayType, Instruction as Op};
use ristretto_classfile::byte_reader::ByteReader;
use rustc_hash::{FxHashMap, FxHashSet};
use sunda_bytecode::{Constant, Instruction, Invoke, Test};
use sunda_ir::{BinaryOp, Condition, JavaType, Kind};

const CLASS: &str = "java/lang/Class";
const ARRAY: &str = "java/lang/reflect/Array";

struct Translator<'a> {
    request: &'a Request<'a>,
    plan: &'a Plan,
    asm: Assembler,
    frame: Frame,
    /// Those of the copied instructions.
    labels: FxHashMap<u32, Label>,
}

pub(crate) fn translate(request: &Request, plan: &Plan) -> Result<Continuation, Error> {
    let mut asm = Assembler::new(request)?;
    let frame = Frame::new(&mut asm);
    let labels = plan.steps.keys().map(|&bci| (bci, asm.new_label())).collect();
    let mut translator = Translator { request, plan, asm, frame, labels };
    let targets: FxHashSet<u32> = plan.steps.keys().flat_map(|&bci| request.code.at(bci).targets()).collect();
    for (&bci, step) in &plan.steps {
        translator.step(bci, step, targets.contains(&bci))?;
    }
    let Translator { mut asm, frame, labels, .. } = translator;
    let layout = frame.finish(&mut asm, &plan.steps[&request.bci].before, labels[&request.bci])?;
    Ok(Continuation { class_file: asm.finish(request)?, layout })
}

impl Translator<'_> {
    fn step(&mut self, bci: u32, step: &Step, is_target: bool) -> Result<(), Error> {
        let code = self.request.code;
        let instruction = code.at(bci);
        let start = self.labels[&bci];
        self.asm.bind(start);
        self.asm.items.extend((self.request.line)(bci).map(|line| Item::Line(line as u16)));
        if is_target {
            // So that the range below is not empty.
            self.asm.op(Op::Nop);
        }
        self.instruction(bci, instruction, step)?;
        let end = self.asm.new_label();
        self.asm.bind(end);
        // An asynchronous exception may come at either end of a jump.
        if may_throw(instruction) || is_target || !instruction.targets().is_empty() {
            let handler = self.frame.handler_at(&mut self.asm, bci, &step.before);
            self.asm.handlers.push([start, end, handler]);
        }
        if instruction.falls_through() && !self.labels.contains_key(&code.after(bci)) {
            let exit = self.label(code.after(bci));
            self.asm.jump(Op::Goto, exit);
        }
        Ok(())
    }

    fn label(&mut self, bci: u32) -> Label {
        match self.labels.get(&bci) {
            Some(label) => *label,
            None => self.frame.exit_at(&mut self.asm, bci, &self.plan.exits[&bci]),
        }
    }

    fn load(&mut self, variable: Variable) {
        let local = self.frame.local(&mut self.asm, variable);
        self.asm.load(local);
    }

    fn store(&mut self, variable: Variable) {
        let local = self.frame.local(&mut self.asm, variable);
        self.asm.store(local);
    }

    fn load_all(&mut self, variables: &[Variable]) {
        variables.iter().for_each(|&variable| self.load(variable));
    }

    /// For an instruction that names no constant, local or target.
    fn copy(&mut self, bci: u32) -> Result<(), Error> {
        self.asm.op(Op::from_bytes(&mut ByteReader::new(self.request.code.bytes_from(bci)))?);
        Ok(())
    }

    fn instruction(&mut self, bci: u32, instruction: &Instruction, step: &Step) -> Result<(), Error> {
        use Instruction as I;
        let operands = Vec::from_iter(step.before.operands(step.effect.pops));
        let result = step.effect.pushes.map(|kind| Variable::Stack(step.before.stack.len() - step.effect.pops, kind));
        let constant = step.constant.unwrap_or_default();
        match *instruction {
            I::Push(kind, bits) => self.asm.number(kind, bits)?,
            I::Ldc(index) => match *self.request.pool.get(index) {
                Constant::Number(kind, bits) => self.asm.number(kind, bits)?,
                _ => self.asm.constant(constant, OBJECT)?,
            },
            I::Load(kind, local) => self.load(Variable::Local(local.into(), kind)),
            I::Store(kind, local) => {
                self.load_all(&operands);
                self.store(Variable::Local(local.into(), kind));
            }
            I::Increment(local, by) => {
                let local = self.frame.local(&mut self.asm, Variable::Local(local.into(), Kind::I32));
                self.asm.increment(local, by);
            }
            I::Shuffle { pop, push } => self.shuffle(&step.before.stack, pop, push),
            I::Binary(..) | I::Negate(_) | I::Convert(..) | I::Narrow(_) | I::ThreeWay { .. } | I::NewArray(_) => {
                self.load_all(&operands);
                self.copy(bci)?;
            }
            I::ArrayLoad(ty) | I::ArrayStore(ty) => return self.element(bci, ty, &operands, result),
            I::ArrayLength => {
                self.load_all(&operands);
                self.asm.call(Op::Invokestatic, ARRAY, "getLength", "(Ljava/lang/Object;)I")?;
            }
            I::If(..) | I::Goto(_) | I::Switch { .. } => self.jump(instruction, &operands),
            I::GetField { .. } | I::PutField { .. } | I::InvokeDynamic(_) | I::Invoke(Invoke::Static, _) => {
                self.call_handle(constant, &operands, step.effect.pushes)?;
            }
            I::Invoke(..) if step.makes.is_some() => self.construct(constant, &operands, step)?,
            I::Invoke(..) => {
                // The handle's exception could not be told from one of the callee's.
                let exit = self.frame.exit_at(&mut self.asm, bci, &step.before);
                self.load(operands[0]);
                self.asm.jump(Op::Ifnull, exit);
                self.call_handle(constant, &operands, step.effect.pushes)?;
            }
            I::New(_) => {}
            I::NewObjectArray(_) => self.with_class(
                constant,
                &operands,
                Op::Invokestatic,
                ARRAY,
                "newInstance",
                "(Ljava/lang/Class;I)Ljava/lang/Object;",
            )?,
            I::MultiNewArray(..) => self.new_arrays(constant, &operands)?,
            I::CheckCast(_) => self.with_class(
                constant,
                &operands,
                Op::Invokevirtual,
                CLASS,
                "cast",
                "(Ljava/lang/Object;)Ljava/lang/Object;",
            )?,
            I::InstanceOf(_) => {
                self.with_class(constant, &operands, Op::Invokevirtual, CLASS, "isInstance", "(Ljava/lang/Object;)Z")?
            }
            I::MonitorEnter => self.enter_monitor(bci, operands[0]),
            I::MonitorExit => self.leave_monitor(bci, operands[0], step),
            I::Return(_) | I::Throw | I::Leave { .. } => unreachable!("no plan copies {instruction:?}"),
        }
        result.into_iter().for_each(|result| self.store(result));
        Ok(())
    }

    /// All values that move are loaded before any is assigned.
    fn shuffle(&mut self, stack: &[Slot], pop: usize, push: &[usize]) {
        let base = stack.len() - pop;
        let mut destinations = Vec::new();
        for (to, &from) in push.iter().enumerate().filter(|(to, from)| to != *from) {
            if let Slot::Value(kind) = stack[base + from] {
                self.load(Variable::Stack(base + from, kind));
                destinations.push(Variable::Stack(base + to, kind));
            }
        }
        destinations.into_iter().rev().for_each(|destination| self.store(destination));
    }

    /// One instruction serves arrays of bytes and of booleans, and the verifier wants to know which.
    fn element(
        &mut self,
        bci: u32,
        ty: JavaType,
        operands: &[Variable],
        result: Option<Variable>,
    ) -> Result<(), Error> {
        let access = |this: &mut Self, class: &str| {
            this.load(operands[0]);
            this.asm.with_class(Op::Checkcast, class)?;
            this.load_all(&operands[1..]);
            this.copy(bci)?;
            result.into_iter().for_each(|result| this.store(result));
            Ok(())
        };
        match ty {
            JavaType::Byte | JavaType::Boolean => {
                let [bytes, end] = [(); 2].map(|()| self.asm.new_label());
                self.load(operands[0]);
                self.asm.with_class(Op::Instanceof, "[Z")?;
                self.asm.jump(Op::Ifeq, bytes);
                access(self, "[Z")?;
                self.asm.jump(Op::Goto, end);
                self.asm.bind(bytes);
                access(self, "[B")?;
                self.asm.bind(end);
                Ok(())
            }
            JavaType::Char => access(self, "[C"),
            JavaType::Short => access(self, "[S"),
            _ => access(self, &format!("[{}", descriptor(ty.kind()))),
        }
    }

    fn jump(&mut self, instruction: &Instruction, operands: &[Variable]) {
        self.load_all(operands);
        let item = match *instruction {
            Instruction::If(test, target) => Item::Jump(branch(test), self.label(target)),
            Instruction::Switch { ref cases, default } => Item::Switch(
                cases.iter().map(|&(key, target)| (key, self.label(target))).collect(),
                self.label(default),
            ),
            _ => Item::Jump(Op::Goto, self.label(instruction.targets()[0])),
        };
        self.asm.items.push(item);
    }

    fn call_handle(&mut self, constant: u16, operands: &[Variable], result: Option<Kind>) -> Result<(), Error> {
        self.asm.constant(constant, HANDLE)?;
        self.load_all(operands);
        let parameters: String = operands.iter().map(|operand| descriptor(operand.kind())).collect();
        let signature = format!("({parameters}){}", result.map_or("V", descriptor));
        self.asm.call(Op::Invokevirtual, HANDLE, "invokeExact", &signature)
    }

    /// The object takes the place of each copy that stays on the stack.
    fn construct(&mut self, constant: u16, operands: &[Variable], step: &Step) -> Result<(), Error> {
        self.call_handle(constant, operands, Some(Kind::Ref))?;
        let staying = &step.before.stack[..step.before.stack.len() - step.effect.pops];
        for (index, _) in staying.iter().enumerate().filter(|(_, slot)| Some(**slot) == step.makes) {
            self.asm.op(Op::Dup);
            self.store(Variable::Stack(index, Kind::Ref));
        }
        self.asm.op(Op::Pop);
        Ok(())
    }

    /// Calls a method that takes the constant, which is a class, and the operands.
    fn with_class(
        &mut self,
        constant: u16,
        operands: &[Variable],
        op: fn(u16) -> Op,
        class: &str,
        name: &str,
        signature: &str,
    ) -> Result<(), Error> {
        self.asm.constant(constant, CLASS)?;
        self.load_all(operands);
        self.asm.call(op, class, name, signature)
    }

    fn new_arrays(&mut self, constant: u16, lengths: &[Variable]) -> Result<(), Error> {
        self.asm.constant(constant, CLASS)?;
        self.asm.index(lengths.len())?;
        self.asm.op(Op::Newarray(ArrayType::Int));
        for (index, &length) in lengths.iter().enumerate() {
            self.asm.op(Op::Dup);
            self.asm.index(index)?;
            self.load(length);
            self.asm.op(Op::Iastore);
        }
        self.asm.call(Op::Invokestatic, ARRAY, "newInstance", "(Ljava/lang/Class;[I)Ljava/lang/Object;")
    }

    /// HotSpot compiles a method only if it can see that each monitor is left through the local that entered it.
    fn enter_monitor(&mut self, bci: u32, object: Variable) {
        let kept = self.frame.monitor(&mut self.asm, bci);
        self.load(object);
        self.asm.op(Op::Dup);
        self.asm.store(kept);
        self.asm.op(Op::Monitorenter);
    }

    fn leave_monitor(&mut self, bci: u32, object: Variable, step: &Step) {
        let entered_at = *step.before.monitors.last().expect("the plan has seen it entered");
        let kept = self.frame.monitor(&mut self.asm, entered_at);
        let exit = self.frame.exit_at(&mut self.asm, bci, &step.before);
        self.load(object);
        self.asm.load(kept);
        self.asm.jump(Op::If_acmpne, exit);
        self.asm.load(kept);
        self.asm.op(Op::Monitorexit);
    }
}

fn descriptor(kind: Kind) -> &'static str {
    by_kind(kind, ["I", "J", "F", "D", "Ljava/lang/Object;"])
}

/// As HotSpot sees its copy, which is what decides whether monitors are balanced.
fn may_throw(instruction: &Instruction) -> bool {
    use Instruction as I;
    match *instruction {
        I::Binary(op, _) => matches!(op, BinaryOp::Div | BinaryOp::Rem),
        I::Push(kind, _) => !matches!(kind, Kind::I32 | Kind::Ref),
        I::Load(..) | I::Store(..) | I::Increment(..) | I::Shuffle { .. } | I::New(_) => false,
        I::Negate(_) | I::Convert(..) | I::Narrow(_) | I::ThreeWay { .. } => false,
        _ => true,
    }
}

fn branch(Test { condition, negated, kind, with_zero }: Test) -> fn(u16) -> Op {
    let [plain, negation]: [fn(u16) -> Op; 2] = match (kind, with_zero, condition) {
        (Kind::Ref, true, _) => [Op::Ifnull, Op::Ifnonnull],
        (Kind::Ref, false, _) => [Op::If_acmpeq, Op::If_acmpne],
        (_, true, Condition::Eq) => [Op::Ifeq, Op::Ifne],
        (_, true, Condition::Lt) => [Op::Iflt, Op::Ifge],
        (_, true, _) => [Op::Ifle, Op::Ifgt],
        (_, false, Condition::Eq) => [Op::If_icmpeq, Op::If_icmpne],
        (_, false, Condition::Lt) => [Op::If_icmplt, Op::If_icmpge],
        (_, false, _) => [Op::If_icmple, Op::If_icmpgt],
    };
    if negated { negation } else { plain }
}
