//! A whole class file, as laid out in JVMS 4.1. Whatever refers to the constant pool keeps its index.

use crate::bytes::Bytes;
use crate::{Constant, ConstantPool, Error, Handler};
use std::ops::Range;
use std::sync::Arc;

/// The magic number and the version.
pub(crate) const HEADER_SIZE: usize = 8;

pub struct ClassFile {
    pub pool: Arc<ConstantPool>,
    pub flags: u16,
    /// These three are constants. `Object` has 0 for a parent.
    pub this: u16,
    pub parent: u16,
    pub interfaces: Vec<u16>,
    pub fields: Vec<Declaration>,
    pub methods: Vec<Declaration>,
    /// For each bootstrap method: its constant, and then those of its arguments.
    pub bootstraps: Vec<Vec<u16>>,
    /// Where the constant pool ends in the file.
    pub(crate) pool_end: usize,
}

/// A field or a method.
#[derive(Clone, Default)]
pub struct Declaration {
    pub flags: u16,
    pub name: Arc<str>,
    pub descriptor: Arc<str>,
    /// The bits of a field that is a constant number.
    pub constant: Option<u64>,
    pub body: Option<Body>,
}

/// A method's `Code` attribute.
#[derive(Clone, Default)]
pub struct Body {
    pub max_locals: u16,
    pub bytecode: Vec<u8>,
    pub handlers: Vec<Handler>,
    /// The bytecode index at which each line starts, and its number.
    lines: Vec<(u16, u16)>,
    pub(crate) max_stack: u16,
    /// Where the attribute's length and its content lie in the file.
    pub(crate) attribute: Range<usize>,
    /// The exception table and the attributes, as they are in the file.
    pub(crate) tables: Vec<u8>,
}

/// An attribute, not yet read.
struct Attribute<'a> {
    name: &'a str,
    /// Where its length and its content lie.
    place: Range<usize>,
    content: Bytes<'a>,
}

impl ClassFile {
    pub fn parse(file: &[u8]) -> Result<ClassFile, Error> {
        let mut bytes = Bytes::new(file);
        bytes.take(HEADER_SIZE)?;
        let count = bytes.u16()?;
        let pool = Arc::new(ConstantPool::read(count, &mut bytes)?);
        let pool_end = bytes.position;
        let flags = bytes.u16()?;
        let this = bytes.u16()?;
        let parent = bytes.u16()?;
        let interfaces = bytes.table(Bytes::u16)?;
        let fields = bytes.table(|bytes| Declaration::read(bytes, &pool))?;
        let methods = bytes.table(|bytes| Declaration::read(bytes, &pool))?;
        let mut bootstraps = Vec::new();
        for Attribute { name, mut content, .. } in attributes(&mut bytes, &pool)? {
            if name == "BootstrapMethods" {
                bootstraps = content.table(|bytes| Ok([vec![bytes.u16()?], bytes.table(Bytes::u16)?].concat()))?;
            }
        }
        Ok(ClassFile { pool, flags, this, parent, interfaces, fields, methods, bootstraps, pool_end })
    }
}

impl Declaration {
    fn read<'a>(bytes: &mut Bytes<'a>, pool: &'a ConstantPool) -> Result<Declaration, Error> {
        let flags = bytes.u16()?;
        let name = pool.utf8(bytes.u16()?)?.into();
        let descriptor = pool.utf8(bytes.u16()?)?.into();
        let mut declaration = Declaration { flags, name, descriptor, constant: None, body: None };
        for mut attribute in attributes(bytes, pool)? {
            if attribute.name == "Code" {
                declaration.body = Some(Body::read(attribute, pool)?);
            } else if attribute.name == "ConstantValue"
                && let Constant::Number(_, bits) = *pool.get(attribute.content.u16()?)
            {
                declaration.constant = Some(bits);
            }
        }
        Ok(declaration)
    }
}

impl Body {
    /// Those that lie inside its own: the constant of each one's name, and its content.
    pub(crate) fn attributes(&self) -> Result<Vec<(u16, &[u8])>, Error> {
        let mut bytes = Bytes::new(&self.tables);
        bytes.table(|bytes| bytes.take(8))?;
        bytes.table(|bytes| Ok((bytes.u16()?, bytes.u32().and_then(|length| bytes.take(length as usize))?)))
    }

    /// For code that no file holds.
    pub fn new(bytecode: Vec<u8>, max_locals: u16) -> Body {
        Body { bytecode, max_locals, ..Body::default() }
    }

    pub fn line(&self, bci: u32) -> Option<u16> {
        self.lines.iter().filter(|&&(start, _)| u32::from(start) <= bci).max().map(|&(_, line)| line)
    }

    fn read<'a>(Attribute { place, mut content, .. }: Attribute<'a>, pool: &'a ConstantPool) -> Result<Body, Error> {
        let max_stack = content.u16()?;
        let max_locals = content.u16()?;
        let length = content.u32()?;
        let bytecode = content.take(length as usize)?.to_vec();
        let tables = content.rest().to_vec();
        let handlers = content.table(|bytes| {
            Ok(Handler {
                start: bytes.u16()?.into(),
                end: bytes.u16()?.into(),
                target: bytes.u16()?.into(),
                catch_type: bytes.u16()?,
            })
        })?;
        let mut lines = Vec::new();
        for Attribute { name, mut content, .. } in attributes(&mut content, pool)? {
            if name == "LineNumberTable" {
                lines.extend(content.table(|bytes| Ok((bytes.u16()?, bytes.u16()?)))?);
            }
        }
        Ok(Body { max_locals, bytecode, handlers, lines, max_stack, attribute: place, tables })
    }
}

fn attributes<'a>(bytes: &mut Bytes<'a>, pool: &'a ConstantPool) -> Result<Vec<Attribute<'a>>, Error> {
    bytes.table(|bytes| {
        let name = pool.utf8(bytes.u16()?)?;
        let start = bytes.position;
        let length = bytes.u32()?;
        let content = Bytes::new(bytes.take(length as usize)?);
        Ok(Attribute { name, place: start..bytes.position, content })
    })
}
