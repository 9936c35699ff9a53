//! The `StackMapTable` of a method, as laid out in JVMS 4.7.4: the types that the verifier is told at jump targets.

use crate::bytes::{Bytes, put};
use crate::descriptor::parameters;
use crate::edits::Edits;
use crate::{ClassFile, ConstantPool, Declaration, Error, field_type, words};
use std::collections::BTreeMap;
use sunda_ir::Kind;

const FULL_FRAME: u8 = 255;
const STATIC: u16 = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Top,
    Number(Kind),
    Null,
    UninitializedThis,
    /// The name of a class, or the descriptor of an array.
    Object(Box<str>),
    /// The object of the `new` at this bytecode.
    Uninitialized(u32),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Frame {
    /// One for each slot, so a long or a double is followed by a `Top`.
    pub locals: Vec<Type>,
    /// One for each value.
    pub stack: Vec<Type>,
}

/// By bytecode index.
pub(crate) type Frames = BTreeMap<u32, Frame>;

impl Type {
    pub fn of(descriptor: &str) -> Result<Type, Error> {
        Ok(match field_type(descriptor)?.kind() {
            Kind::Ref => {
                let class = descriptor.strip_prefix('L').and_then(|name| name.strip_suffix(';'));
                Type::Object(class.unwrap_or(descriptor).into())
            }
            kind => Type::Number(kind),
        })
    }

    pub fn slots(&self) -> usize {
        if let Type::Number(kind) = *self { words(kind) } else { 1 }
    }

    pub fn is_uninitialized(&self) -> bool {
        matches!(self, Type::UninitializedThis | Type::Uninitialized(_))
    }

    fn read(bytes: &mut Bytes, pool: &ConstantPool) -> Result<Type, Error> {
        Ok(match bytes.u8()? {
            0 => Type::Top,
            1 => Type::Number(Kind::I32),
            2 => Type::Number(Kind::F32),
            3 => Type::Number(Kind::F64),
            4 => Type::Number(Kind::I64),
            5 => Type::Null,
            6 => Type::UninitializedThis,
            7 => Type::Object(pool.class_name(bytes.u16()?)?.into()),
            8 => Type::Uninitialized(bytes.u16()?.into()),
            _ => return Err(Error::StackMap),
        })
    }

    fn write(&self, bytes: &mut Vec<u8>, edits: &mut Edits) {
        let (tag, operand) = match self {
            Type::Top => (0, None),
            Type::Number(Kind::F32) => (2, None),
            Type::Number(Kind::F64) => (3, None),
            Type::Number(Kind::I64) => (4, None),
            Type::Number(_) => (1, None),
            Type::Null => (5, None),
            Type::UninitializedThis => (6, None),
            Type::Object(name) => (7, Some(edits.class(name))),
            Type::Uninitialized(new) => (8, Some(*new as u16)),
        };
        bytes.push(tag);
        put(bytes, operand.as_slice());
    }
}

impl Frame {
    pub fn local(&self, slot: u16) -> &Type {
        self.locals.get(usize::from(slot)).unwrap_or(&Type::Top)
    }

    /// As the verifier does it for a store.
    pub fn set(&mut self, slot: u16, ty: Type) {
        let slot = usize::from(slot);
        let end = slot + ty.slots();
        self.locals.resize(self.locals.len().max(end), Type::Top);
        if slot > 0 && self.locals[slot - 1].slots() == 2 {
            self.locals[slot - 1] = Type::Top;
        }
        self.locals[slot..end].fill(Type::Top);
        self.locals[slot] = ty;
    }
}

/// Takes the content of the method's attribute.
pub(crate) fn read(table: &[u8], class: &ClassFile, method: &Declaration) -> Result<Frames, Error> {
    let pool = &*class.pool;
    let mut locals = match &*method.name {
        _ if method.flags & STATIC != 0 => Vec::new(),
        "<init>" => vec![Type::UninitializedThis],
        _ => vec![Type::Object(pool.class_name(class.this)?.into())],
    };
    for parameter in parameters(&method.descriptor)? {
        locals.push(Type::of(parameter)?);
    }
    let mut bytes = Bytes::new(table);
    let mut frames = Frames::new();
    let mut next = 0;
    for _ in 0..bytes.u16()? {
        let form = bytes.u8()?;
        let bci = next + u32::from(if form < 128 { u16::from(form % 64) } else { bytes.u16()? });
        let mut stack = Vec::new();
        match form {
            0..64 | 251 => {}
            64..128 | 247 => stack.push(Type::read(&mut bytes, pool)?),
            128..247 => return Err(Error::StackMap),
            248..251 => locals.truncate(locals.len().checked_sub(usize::from(251 - form)).ok_or(Error::StackMap)?),
            252..FULL_FRAME => {
                for _ in 251..form {
                    locals.push(Type::read(&mut bytes, pool)?);
                }
            }
            FULL_FRAME => {
                locals = bytes.table(|bytes| Type::read(bytes, pool))?;
                stack = bytes.table(|bytes| Type::read(bytes, pool))?;
            }
        }
        let slots = locals.iter().flat_map(|ty| [ty.clone(), Type::Top].into_iter().take(ty.slots()));
        frames.insert(bci, Frame { locals: slots.collect(), stack });
        next = bci + 1;
    }
    Ok(frames)
}

/// Gives the content of the attribute.
pub(crate) fn write(frames: &Frames, edits: &mut Edits) -> Vec<u8> {
    let mut bytes = Vec::new();
    put(&mut bytes, &[frames.len() as u16]);
    let mut next = 0;
    for (&bci, frame) in frames {
        bytes.push(FULL_FRAME);
        put(&mut bytes, &[(bci - next) as u16]);
        let is_second_half = |slot: usize| slot > 0 && frame.locals[slot - 1].slots() == 2;
        let locals = frame.locals.iter().enumerate().filter(|(slot, _)| !is_second_half(*slot)).map(|(_, ty)| ty);
        for types in [Vec::from_iter(locals), Vec::from_iter(&frame.stack)] {
            put(&mut bytes, &[types.len() as u16]);
            types.into_iter().for_each(|ty| ty.write(&mut bytes, edits));
        }
        next = bci + 1;
    }
    bytes
}
