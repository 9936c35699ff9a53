//! Field and method descriptors, reduced to what a register holds.

use crate::Error;
use sunda_ir::JavaType;

/// The type that a descriptor starts with.
pub fn field_type(descriptor: &str) -> Result<JavaType, Error> {
    Ok(match descriptor.as_bytes().first() {
        Some(b'Z') => JavaType::Boolean,
        Some(b'B') => JavaType::Byte,
        Some(b'C') => JavaType::Char,
        Some(b'S') => JavaType::Short,
        Some(b'I') => JavaType::Int,
        Some(b'J') => JavaType::Long,
        Some(b'F') => JavaType::Float,
        Some(b'D') => JavaType::Double,
        Some(b'L' | b'[') => JavaType::Object,
        _ => return Err(Error::Descriptor(descriptor.into())),
    })
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// Without the receiver.
    pub params: Vec<JavaType>,
    pub result: Option<JavaType>,
}

impl Signature {
    pub fn parse(descriptor: &str) -> Result<Signature, Error> {
        let malformed = || Error::Descriptor(descriptor.into());
        let mut rest = descriptor.strip_prefix('(').ok_or_else(malformed)?;
        let mut params = Vec::new();
        while !rest.starts_with(')') {
            params.push(field_type(rest)?);
            let element = rest.trim_start_matches('[');
            let end = if element.starts_with('L') { element.find(';').ok_or_else(malformed)? } else { 0 };
            rest = element.get(end + 1..).ok_or_else(malformed)?;
        }
        Ok(Signature { params, result: (rest != ")V").then(|| field_type(&rest[1..])).transpose()? })
    }

    /// The stack slots that the parameters take.
    pub fn slots(&self) -> usize {
        self.params.iter().map(|ty| 1 + usize::from(ty.is_wide())).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use JavaType::{Double, Int, Long, Object};

    #[test]
    fn signatures() {
        let signature = Signature::parse("(I[[DLa)b;J[La;)D").unwrap();
        assert_eq!(signature, Signature { params: vec![Int, Object, Object, Long, Object], result: Some(Double) });
        assert_eq!(signature.slots(), 6);
        assert_eq!(Signature::parse("()V").unwrap().result, None);
        for bad in ["", "(", "(La)V", "([", "()"] {
            assert!(Signature::parse(bad).is_err(), "{bad}");
        }
    }
}
