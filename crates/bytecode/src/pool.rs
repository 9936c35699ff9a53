//! The constant pool.

use crate::Error;
use crate::bytes::Bytes;
use sunda_ir::Kind;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Constant {
    /// Index 0, the second half of a long or a double, or an entry that code never names.
    Unused,
    Utf8(Box<str>),
    /// Bits in the form of [`Kind::normalize`].
    Number(Kind, u64),
    Class(u16),
    String(u16),
    Member {
        class: u16,
        name_and_type: u16,
    },
    NameAndType(u16, u16),
    MethodHandle {
        kind: u8,
        member: u16,
    },
    MethodType(u16),
    Dynamic,
    InvokeDynamic {
        bootstrap: u16,
        name_and_type: u16,
    },
}

/// A field or a method, as code names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemberRef<'a> {
    /// The index of the class.
    pub class: u16,
    pub name: &'a str,
    pub descriptor: &'a str,
}

#[derive(Debug, Default)]
pub struct ConstantPool {
    entries: Vec<Constant>,
}

impl ConstantPool {
    /// `count` is one more than the last index, as in a class file.
    pub fn parse(count: u16, bytes: &[u8]) -> Result<ConstantPool, Error> {
        ConstantPool::read(count, &mut Bytes::new(bytes))
    }

    pub(crate) fn read(count: u16, bytes: &mut Bytes) -> Result<ConstantPool, Error> {
        let mut entries = vec![Constant::Unused];
        while entries.len() < count.into() {
            let tag = bytes.u8()?;
            entries.push(match tag {
                1 => {
                    let length = bytes.u16()?;
                    // Only a string literal can hold a lone surrogate, and the VM makes those strings, not we.
                    cesu8::from_java_cesu8(bytes.take(length.into())?)
                        .map_or(Constant::Unused, |text| Constant::Utf8(text.into()))
                }
                3 => Constant::Number(Kind::I32, bytes.u32()? as i32 as u64),
                4 => Constant::Number(Kind::F32, bytes.u32()?.into()),
                5 => Constant::Number(Kind::I64, bytes.u64()?),
                6 => Constant::Number(Kind::F64, bytes.u64()?),
                7 => Constant::Class(bytes.u16()?),
                8 => Constant::String(bytes.u16()?),
                9..=11 => Constant::Member { class: bytes.u16()?, name_and_type: bytes.u16()? },
                12 => Constant::NameAndType(bytes.u16()?, bytes.u16()?),
                15 => Constant::MethodHandle { kind: bytes.u8()?, member: bytes.u16()? },
                16 => Constant::MethodType(bytes.u16()?),
                17 => bytes.u32().map(|_| Constant::Dynamic)?,
                18 => Constant::InvokeDynamic { bootstrap: bytes.u16()?, name_and_type: bytes.u16()? },
                19 | 20 => bytes.u16().map(|_| Constant::Unused)?,
                _ => return Err(Error::Constant(entries.len() as u16)),
            });
            if let 5 | 6 = tag {
                entries.push(Constant::Unused);
            }
        }
        Ok(ConstantPool { entries })
    }

    /// One more than the last index.
    pub(crate) fn count(&self) -> u16 {
        self.entries.len() as u16
    }

    pub fn get(&self, index: u16) -> &Constant {
        self.entries.get(usize::from(index)).unwrap_or(&Constant::Unused)
    }

    pub fn utf8(&self, index: u16) -> Result<&str, Error> {
        match self.get(index) {
            Constant::Utf8(text) => Ok(text),
            _ => Err(Error::Constant(index)),
        }
    }

    /// In the internal form, such as `java/lang/Math`.
    pub fn class_name(&self, index: u16) -> Result<&str, Error> {
        match *self.get(index) {
            Constant::Class(name) => self.utf8(name),
            _ => Err(Error::Constant(index)),
        }
    }

    pub fn name_and_type(&self, index: u16) -> Result<(&str, &str), Error> {
        match *self.get(index) {
            Constant::NameAndType(name, descriptor) => Ok((self.utf8(name)?, self.utf8(descriptor)?)),
            _ => Err(Error::Constant(index)),
        }
    }

    pub fn member(&self, index: u16) -> Result<MemberRef<'_>, Error> {
        let Constant::Member { class, name_and_type } = *self.get(index) else { return Err(Error::Constant(index)) };
        self.name_and_type(name_and_type).map(|(name, descriptor)| MemberRef { class, name, descriptor })
    }
}
