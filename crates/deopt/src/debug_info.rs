//! Debug information: for each pc offset at which an element can give up, why, and the Java frames to rebuild.
//!
//! The stream is a count, then for each pc offset that offset and the length of its record, then the records. A
//! record is decoded only when an element gives up there.

use crate::{Error, Location, Reader, Writer};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    Int,
    Long,
    Float,
    Double,
    Reference,
}

const KINDS: [ValueKind; 5] =
    [ValueKind::Int, ValueKind::Long, ValueKind::Float, ValueKind::Double, ValueKind::Reference];

/// Where a local, a stack slot or a field gets its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Dead,
    /// An index into [`Deopt::objects`].
    Object(u32),
    /// The bits of a constant. An int is sign-extended, and the only constant reference is null.
    Constant(ValueKind, u64),
    Saved(ValueKind, Location),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScopeInfo {
    pub method: u32,
    pub bci: u32,
    pub locals: Vec<Source>,
    pub stack: Vec<Source>,
}

/// An object to allocate, since the kernel never did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ObjectInfo {
    pub class: u32,
    pub fields: Vec<Source>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Deopt {
    /// The compiler's numbers for the guard: why it is there, its bytecode, and the loops that it was moved out of.
    pub cause: u32,
    pub site: u32,
    pub hoists: u32,
    /// Whether the element may have had an effect. If not, it can also be run again from its start.
    pub had_effect: bool,
    /// Outermost first. There are none if the element is always run again.
    pub scopes: Vec<ScopeInfo>,
    pub objects: Vec<ObjectInfo>,
}

impl Deopt {
    /// Those of all locals, stack slots and fields.
    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        let in_scopes = self.scopes.iter().flat_map(|scope| scope.locals.iter().chain(&scope.stack));
        in_scopes.chain(self.objects.iter().flat_map(|object| &object.fields))
    }
}

#[derive(Debug)]
pub struct DebugInfo {
    bytes: Vec<u8>,
    records: Vec<(i32, Range<usize>)>,
}

impl DebugInfo {
    /// `deopts` come in order of their pc offsets.
    pub fn encode<'a>(deopts: impl IntoIterator<Item = (i32, &'a Deopt)>) -> Vec<u8> {
        let records: Vec<(i32, Vec<u8>)> = deopts.into_iter().map(|(pc, deopt)| (pc, write_deopt(deopt))).collect();
        let mut writer = Writer::default();
        write_list(&mut writer, &records, |writer, (pc, record)| {
            writer.signed(*pc);
            writer.unsigned(record.len() as u32);
        });
        writer.into_bytes().into_iter().chain(records.into_iter().flat_map(|(_, record)| record)).collect()
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Result<DebugInfo, Error> {
        let mut reader = Reader::new(&bytes);
        let index = read_list(&mut reader, |reader| Ok((reader.signed()?, reader.unsigned()? as usize)))?;
        let mut end = bytes.len() - reader.remaining();
        let mut records = Vec::new();
        for (pc, length) in index {
            records.push((pc, end..end + length));
            end += length;
        }
        match end {
            end if end > bytes.len() => Err(Error::Cut),
            end if end < bytes.len() => Err(Error::Corrupt("bytes follow the last record")),
            _ if !records.is_sorted_by(|a, b| a.0 < b.0) => Err(Error::Corrupt("the records are out of order")),
            _ => Ok(DebugInfo { bytes, records }),
        }
    }

    /// The pc offsets that have records, in order.
    pub fn offsets(&self) -> impl Iterator<Item = i32> {
        self.records.iter().map(|record| record.0)
    }

    pub fn at(&self, pc: i32) -> Result<Deopt, Error> {
        let index = self.records.binary_search_by_key(&pc, |record| record.0).map_err(|_| Error::UnknownPc(pc))?;
        let mut reader = Reader::new(&self.bytes[self.records[index].1.clone()]);
        let deopt = read_deopt(&mut reader)?;
        let is_missing =
            |source: &Source| matches!(*source, Source::Object(index) if index as usize >= deopt.objects.len());
        if deopt.sources().any(is_missing) {
            return Err(Error::Corrupt("an object that the record does not have"));
        }
        if reader.remaining() > 0 { Err(Error::Corrupt("bytes follow a record")) } else { Ok(deopt) }
    }
}

fn write_list<T>(writer: &mut Writer, items: &[T], write: impl Fn(&mut Writer, &T)) {
    writer.unsigned(items.len() as u32);
    items.iter().for_each(|item| write(writer, item));
}

/// Each item takes a byte or more, so a false count ends at the end of the input.
fn read_list<T>(reader: &mut Reader, read: impl Fn(&mut Reader) -> Result<T, Error>) -> Result<Vec<T>, Error> {
    (0..reader.unsigned()?).map(|_| read(reader)).collect()
}

fn write_deopt(deopt: &Deopt) -> Vec<u8> {
    let mut writer = Writer::default();
    [deopt.cause, deopt.site, deopt.hoists, deopt.had_effect.into()]
        .into_iter()
        .for_each(|number| writer.unsigned(number));
    write_list(&mut writer, &deopt.scopes, |writer, scope| {
        writer.unsigned(scope.method);
        writer.unsigned(scope.bci);
        write_list(writer, &scope.locals, write_source);
        write_list(writer, &scope.stack, write_source);
    });
    write_list(&mut writer, &deopt.objects, |writer, object| {
        writer.unsigned(object.class);
        write_list(writer, &object.fields, write_source);
    });
    writer.into_bytes()
}

fn read_deopt(reader: &mut Reader) -> Result<Deopt, Error> {
    let cause = reader.unsigned()?;
    let site = reader.unsigned()?;
    let hoists = reader.unsigned()?;
    let had_effect = reader.unsigned()? != 0;
    let scopes = read_list(reader, |reader| {
        let method = reader.unsigned()?;
        let bci = reader.unsigned()?;
        Ok(ScopeInfo { method, bci, locals: read_list(reader, read_source)?, stack: read_list(reader, read_source)? })
    })?;
    let objects = read_list(reader, |reader| {
        Ok(ObjectInfo { class: reader.unsigned()?, fields: read_list(reader, read_source)? })
    })?;
    Ok(Deopt { cause, site, hoists, had_effect, scopes, objects })
}

/// A source starts with a tag: its form in the low three bits, and above them its kind.
mod form {
    pub const DEAD: u32 = 0;
    pub const OBJECT: u32 = 1;
    pub const CONSTANT: u32 = 2;
    pub const S: u32 = 3;
    pub const D: u32 = 4;
    pub const STACK: u32 = 5;
}

fn write_source(writer: &mut Writer, source: &Source) {
    let (form, kind, index) = match *source {
        Source::Dead => (form::DEAD, ValueKind::Int, None),
        Source::Object(index) => (form::OBJECT, ValueKind::Reference, Some(index)),
        Source::Constant(kind, _) => (form::CONSTANT, kind, None),
        Source::Saved(kind, Location::S(index)) => (form::S, kind, Some(index.into())),
        Source::Saved(kind, Location::D(index)) => (form::D, kind, Some(index.into())),
        Source::Saved(kind, Location::Stack(index)) => (form::STACK, kind, Some(index.into())),
    };
    writer.unsigned(form | (kind as u32) << 3);
    match (*source, index) {
        (Source::Constant(ValueKind::Int, bits), _) => writer.signed(bits as i32),
        (Source::Constant(ValueKind::Long, bits), _) => writer.long(bits as i64),
        (Source::Constant(ValueKind::Float, bits), _) => writer.float(f32::from_bits(bits as u32)),
        (Source::Constant(ValueKind::Double, bits), _) => writer.double(f64::from_bits(bits)),
        (_, Some(index)) => writer.unsigned(index),
        (_, None) => {}
    }
}

fn read_source(reader: &mut Reader) -> Result<Source, Error> {
    fn index<T: TryFrom<u32>>(reader: &mut Reader) -> Result<T, Error> {
        reader.unsigned()?.try_into().map_err(|_| Error::Corrupt("a location that no frame has"))
    }
    let tag = reader.unsigned()?;
    let kind = *KINDS.get(tag as usize >> 3).ok_or(Error::Corrupt("an unknown kind of value"))?;
    Ok(match (tag & 7, kind) {
        (form::DEAD, _) => Source::Dead,
        (form::OBJECT, _) => Source::Object(reader.unsigned()?),
        (form::CONSTANT, ValueKind::Int) => Source::Constant(kind, reader.signed()? as u64),
        (form::CONSTANT, ValueKind::Long) => Source::Constant(kind, reader.long()? as u64),
        (form::CONSTANT, ValueKind::Float) => Source::Constant(kind, reader.float()?.to_bits().into()),
        (form::CONSTANT, ValueKind::Double) => Source::Constant(kind, reader.double()?.to_bits()),
        (form::CONSTANT, ValueKind::Reference) => Source::Constant(kind, 0),
        (form::S, _) => Source::Saved(kind, Location::S(index(reader)?)),
        (form::D, _) => Source::Saved(kind, Location::D(index(reader)?)),
        (form::STACK, _) => Source::Saved(kind, Location::Stack(index(reader)?)),
        _ => return Err(Error::Corrupt("an unknown form of value")),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use ValueKind::{Double, Float, Int, Long, Reference};

    fn sample() -> Deopt {
        let locals = vec![
            Source::Saved(Int, Location::S(2)),
            Source::Saved(Reference, Location::D(254)),
            Source::Saved(Double, Location::Stack(4000)),
            Source::Dead,
            Source::Object(0),
        ];
        let stack = vec![
            Source::Constant(Int, -5i64 as u64),
            Source::Constant(Long, 1 << 40),
            Source::Constant(Float, 0.5f32.to_bits().into()),
            Source::Constant(Double, (-0.0f64).to_bits()),
            Source::Constant(Reference, 0),
        ];
        let scopes = vec![ScopeInfo { method: 300, bci: 17, locals, stack }];
        Deopt {
            cause: 1,
            site: 2,
            hoists: 0,
            had_effect: true,
            scopes,
            objects: vec![ObjectInfo { class: 7, fields: vec![Source::Object(0)] }],
        }
    }

    #[test]
    fn known_bytes() {
        let scope = ScopeInfo { method: 3, bci: 4, locals: vec![Source::Saved(Long, Location::D(1))], stack: vec![] };
        let deopt = Deopt { cause: 1, site: 2, scopes: vec![scope], ..Deopt::default() };
        assert_eq!(DebugInfo::encode([(6, &deopt)]), [2, 13, 13, 2, 3, 1, 1, 2, 4, 5, 2, 13, 2, 1, 1]);
    }

    #[test]
    fn records_come_back() {
        let info = DebugInfo::from_bytes(DebugInfo::encode([(0, &Deopt::default()), (70_000, &sample())])).unwrap();
        assert_eq!(info.at(70_000), Ok(sample()));
        assert_eq!(info.at(0), Ok(Deopt::default()));
        assert_eq!(info.at(1), Err(Error::UnknownPc(1)));
    }

    #[test]
    fn every_cut_is_an_error() {
        let bytes = DebugInfo::encode([(0, &sample())]);
        for length in 0..bytes.len() {
            assert_eq!(DebugInfo::from_bytes(bytes[..length].to_vec()).err(), Some(Error::Cut));
        }
    }

    #[test]
    fn a_changed_byte_gives_an_error_or_a_well_formed_record() {
        let bytes = DebugInfo::encode([(0, &sample())]);
        let mut errors = 0;
        for (index, byte) in (0..bytes.len()).flat_map(|index| (0..=255).map(move |byte| (index, byte))) {
            let mut changed = bytes.clone();
            changed[index] = byte;
            match DebugInfo::from_bytes(changed).and_then(|info| info.at(0)) {
                Ok(deopt) => {
                    assert_eq!(DebugInfo::from_bytes(DebugInfo::encode([(0, &deopt)])).unwrap().at(0), Ok(deopt))
                }
                Err(_) => errors += 1,
            }
        }
        assert!(errors > bytes.len());
    }
}
