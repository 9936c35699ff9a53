//! Writes the class: one method with labels in its code, and the fields of its constants.
//!
//! Every local keeps one type, and is assigned before the first label. At each label the operand stack is empty, or
//! holds just an exception. So all stack map frames have the same locals.

use crate::{CONSTANT, DESCRIPTOR, Error, Request};
use ristretto_classfile::attributes::{Attribute, ExceptionTableEntry, Instruction as Op, LineNumber, LookupSwitch};
use ristretto_classfile::attributes::{StackFrame, VerificationType};
use ristretto_classfile::{ClassAccessFlags, ClassFile, ConstantPool, Field, FieldAccessFlags, FieldType, JAVA_17};
use ristretto_classfile::{Method, MethodAccessFlags};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use sunda_bytecode::words;
use sunda_ir::Kind;

pub(crate) const OBJECT: &str = "java/lang/Object";
/// HotSpot compiles no method of more bytes.
const MAX_BYTES: usize = 8000;
/// No method has more parameters, and its handle lies below them.
const MAX_STACK: u16 = 257;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Label(usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Local {
    index: u16,
    pub kind: Kind,
}

pub(crate) enum Item {
    Op(Op),
    Jump(fn(u16) -> Op, Label),
    /// The cases, and the default.
    Switch(Vec<(i32, Label)>, Label),
    Label(Label),
    /// A label at which the stack holds an exception.
    Handler(Label),
    Line(u16),
}

pub(crate) struct Assembler {
    pub pool: ConstantPool<'static>,
    pub items: Vec<Item>,
    /// From a label up to another, exceptions go to a third.
    pub handlers: Vec<[Label; 3]>,
    pub numbers: Local,
    pub objects: Local,
    this_class: u16,
    is_constructor: bool,
    labels: usize,
    /// After the parameters.
    locals: Vec<Local>,
    fields: Vec<Field>,
    /// The references to the fields, by the constants' numbers.
    constants: FxHashMap<u16, u16>,
}

impl Assembler {
    pub fn new(request: &Request) -> Result<Assembler, Error> {
        let mut pool = ConstantPool::new();
        let is_constructor = request.method == "<init>";
        let parameter = |position| Local { index: u16::from(is_constructor) + position, kind: Kind::Ref };
        Ok(Assembler {
            this_class: pool.add_class(request.class)?,
            pool,
            items: Vec::new(),
            handlers: Vec::new(),
            numbers: parameter(0),
            objects: parameter(1),
            is_constructor,
            labels: 0,
            locals: Vec::new(),
            fields: Vec::new(),
            constants: FxHashMap::default(),
        })
    }

    pub fn new_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    fn next_local(&self) -> u16 {
        let last = self.locals.last().unwrap_or(&self.objects);
        last.index + words(last.kind) as u16
    }

    pub fn new_local(&mut self, kind: Kind) -> Local {
        let local = Local { index: self.next_local(), kind };
        self.locals.push(local);
        local
    }

    pub fn op(&mut self, op: Op) {
        self.items.push(Item::Op(op));
    }

    pub fn jump(&mut self, op: fn(u16) -> Op, target: Label) {
        self.items.push(Item::Jump(op, target));
    }

    pub fn bind(&mut self, label: Label) {
        self.items.push(Item::Label(label));
    }

    pub fn load(&mut self, local: Local) {
        let narrow = [Op::Iload, Op::Lload, Op::Fload, Op::Dload, Op::Aload];
        self.access(local, narrow, [Op::Iload_w, Op::Lload_w, Op::Fload_w, Op::Dload_w, Op::Aload_w]);
    }

    pub fn store(&mut self, local: Local) {
        let narrow = [Op::Istore, Op::Lstore, Op::Fstore, Op::Dstore, Op::Astore];
        self.access(local, narrow, [Op::Istore_w, Op::Lstore_w, Op::Fstore_w, Op::Dstore_w, Op::Astore_w]);
    }

    fn access(&mut self, local: Local, narrow: [fn(u8) -> Op; 5], wide: [fn(u16) -> Op; 5]) {
        let kind = by_kind(local.kind, [0, 1, 2, 3, 4]);
        self.op(u8::try_from(local.index).map_or_else(|_| wide[kind](local.index), narrow[kind]));
    }

    pub fn increment(&mut self, local: Local, by: i16) {
        self.op(match (local.index.try_into(), by.try_into()) {
            (Ok(index), Ok(by)) => Op::Iinc(index, by),
            _ => Op::Iinc_w(local.index, by),
        });
    }

    /// The bits are in the form of [`Kind::normalize`].
    pub fn number(&mut self, kind: Kind, bits: u64) -> Result<(), Error> {
        let op = match (kind, i16::try_from(bits as i64)) {
            (Kind::Ref, _) => Op::Aconst_null,
            (Kind::I64, _) => Op::Ldc2_w(self.pool.add_long(bits as i64)?),
            (Kind::F32, _) => Op::Ldc_w(self.pool.add_float(f32::from_bits(bits as u32))?),
            (Kind::F64, _) => Op::Ldc2_w(self.pool.add_double(f64::from_bits(bits))?),
            (_, Ok(short)) => Op::Sipush(short),
            (_, Err(_)) => Op::Ldc_w(self.pool.add_integer(bits as i32)?),
        };
        self.op(op);
        Ok(())
    }

    pub fn index(&mut self, index: usize) -> Result<(), Error> {
        self.number(Kind::I32, index as u64)
    }

    /// `op` takes a class.
    pub fn with_class(&mut self, op: fn(u16) -> Op, class: &str) -> Result<(), Error> {
        let class = self.pool.add_class(class)?;
        self.op(op(class));
        Ok(())
    }

    pub fn call(&mut self, op: fn(u16) -> Op, class: &str, name: &str, descriptor: &str) -> Result<(), Error> {
        let class = self.pool.add_class(class)?;
        let method = self.pool.add_method_ref(class, name, descriptor)?;
        self.op(op(method));
        Ok(())
    }

    /// Pushes a constant, which is of this class.
    pub fn constant(&mut self, number: u16, class: &str) -> Result<(), Error> {
        if !self.constants.contains_key(&number) {
            let name = format!("{CONSTANT}{number}");
            let descriptor = format!("L{class};");
            self.fields.push(Field {
                access_flags: FieldAccessFlags::STATIC | FieldAccessFlags::FINAL,
                name_index: self.pool.add_utf8(&name)?,
                descriptor_index: self.pool.add_utf8(&descriptor)?,
                field_type: FieldType::parse(&descriptor)?,
                attributes: Vec::new(),
            });
            self.constants.insert(number, self.pool.add_field_ref(self.this_class, name, descriptor)?);
        }
        self.op(Op::Getstatic(self.constants[&number]));
        Ok(())
    }

    /// Assigns all locals for the first time. The method starts with it.
    pub fn clear_locals(&mut self) -> Result<(), Error> {
        if self.is_constructor {
            self.op(Op::Aload_0);
            self.call(Op::Invokespecial, OBJECT, "<init>", "()V")?;
        }
        for local in self.locals.clone() {
            self.op(by_kind(local.kind, [Op::Iconst_0, Op::Lconst_0, Op::Fconst_0, Op::Dconst_0, Op::Aconst_null]));
            self.store(local);
        }
        Ok(())
    }

    pub fn finish(mut self, request: &Request) -> Result<Vec<u8>, Error> {
        let mut access_flags = MethodAccessFlags::PRIVATE;
        access_flags.set(MethodAccessFlags::STATIC, !self.is_constructor);
        let method = Method {
            access_flags,
            name_index: self.pool.add_utf8(request.method)?,
            descriptor_index: self.pool.add_utf8(DESCRIPTOR)?,
            attributes: vec![self.code()?],
        };
        let mut attributes = Vec::new();
        if let Some(file) = request.file {
            let name_index = self.pool.add_utf8("SourceFile")?;
            attributes.push(Attribute::SourceFile { name_index, source_file_index: self.pool.add_utf8(file)? });
        }
        let class = ClassFile {
            version: JAVA_17,
            access_flags: ClassAccessFlags::FINAL | ClassAccessFlags::SUPER | ClassAccessFlags::SYNTHETIC,
            this_class: self.this_class,
            super_class: self.pool.add_class(OBJECT)?,
            constant_pool: self.pool,
            fields: self.fields,
            methods: vec![method],
            attributes,
            ..ClassFile::default()
        };
        let mut bytes = Vec::new();
        class.to_bytes(&mut bytes)?;
        Ok(bytes)
    }

    /// Jumps, lines and frames count in instructions here. The class file's writer turns that into bytes.
    fn code(&mut self) -> Result<Attribute, Error> {
        if self.items.len() > MAX_BYTES {
            return Err(Error::TooLong);
        }
        let mut positions = vec![0; self.labels];
        let mut has_exception = BTreeMap::new();
        let mut lines = BTreeMap::new();
        let mut position = 0u16;
        for item in &self.items {
            match *item {
                Item::Label(label) | Item::Handler(label) => {
                    positions[label.0] = position;
                    has_exception.insert(position, matches!(item, Item::Handler(_)));
                }
                Item::Line(line) => _ = lines.insert(position, line),
                _ => position += 1,
            }
        }
        let mut code = Vec::new();
        for item in &self.items {
            let distance = |label: &Label| i32::from(positions[label.0]) - code.len() as i32;
            code.push(match item {
                Item::Op(op) => op.clone(),
                Item::Jump(op, target) => op(positions[target.0]),
                Item::Switch(cases, default) => {
                    let pairs = cases.iter().map(|(key, target)| (*key, distance(target))).collect();
                    Op::Lookupswitch(Box::new(LookupSwitch { default: distance(default), pairs }))
                }
                _ => continue,
            });
        }
        let mut bytes = std::io::Cursor::new(Vec::new());
        code.iter().try_for_each(|op| op.to_bytes(&mut bytes))?;
        if bytes.get_ref().len() > MAX_BYTES {
            return Err(Error::TooLong);
        }

        let entry = |labels: &[Label; 3]| {
            let [start, end, handler_pc] = labels.map(|label| positions[label.0]);
            ExceptionTableEntry { range_pc: start..end, handler_pc, catch_type: 0 }
        };
        let exception_table = self.handlers.iter().map(entry).filter(|entry| !entry.range_pc.is_empty()).collect();
        let line_numbers =
            lines.into_iter().map(|(start_pc, line_number)| LineNumber { start_pc, line_number }).collect();
        let attributes = vec![
            Attribute::StackMapTable {
                name_index: self.pool.add_utf8("StackMapTable")?,
                frames: self.frames(has_exception)?,
            },
            Attribute::LineNumberTable { name_index: self.pool.add_utf8("LineNumberTable")?, line_numbers },
        ];
        let name_index = self.pool.add_utf8("Code")?;
        Ok(Attribute::Code {
            name_index,
            max_stack: MAX_STACK,
            max_locals: self.next_local(),
            code,
            exception_table,
            attributes,
        })
    }

    /// For each position with a label: whether the stack holds an exception there.
    fn frames(&mut self, has_exception: BTreeMap<u16, bool>) -> Result<Vec<StackFrame>, Error> {
        use VerificationType::{Double, Float, Integer, Long, Object};
        let mut class = |name| self.pool.add_class(name).map(|cpool_index| Object { cpool_index });
        let object = class(OBJECT)?;
        let exception = class("java/lang/Throwable")?;
        let mut locals = Vec::from_iter(self.is_constructor.then(|| object.clone()));
        locals.extend([class("[J")?, class("[Ljava/lang/Object;")?]);
        locals.extend(
            self.locals.iter().map(|local| by_kind(local.kind, [Integer, Long, Float, Double, object.clone()])),
        );

        let mut frames = Vec::new();
        let mut next = 0;
        for (position, has_exception) in has_exception {
            let offset_delta = position - next;
            next = position + 1;
            let stack = Vec::from_iter(has_exception.then(|| exception.clone()));
            frames.push(if frames.is_empty() {
                StackFrame::FullFrame { frame_type: 255, offset_delta, locals: locals.clone(), stack }
            } else if has_exception {
                StackFrame::SameLocals1StackItemFrameExtended { frame_type: 247, offset_delta, stack }
            } else {
                StackFrame::SameFrameExtended { frame_type: 251, offset_delta }
            });
        }
        Ok(frames)
    }
}

/// The choices are for an int, a long, a float, a double and a reference.
pub(crate) fn by_kind<T>(kind: Kind, [int, long, float, double, reference]: [T; 5]) -> T {
    match kind {
        Kind::I64 => long,
        Kind::F32 => float,
        Kind::F64 => double,
        Kind::Ref => reference,
        _ => int,
    }
}
