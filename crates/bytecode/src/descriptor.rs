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

/// The descriptor of each of a method's parameters.
pub(crate) fn parameters(descriptor: &str) -> Result<Vec<&str>, Error> {
    let malformed = || Error::Descriptor(descriptor.into());
    let mut rest = descriptor.strip_prefix('(').ok_or_else(malformed)?;
    let mut params = Vec::new();
    while !rest.starts_with(')') {
        let element = rest.trim_start_matches('[');
        let last = if element.starts_with('L') { element.find(';').ok_or_else(malformed)? } else { 0 };
        let (param, others) = rest.split_at_checked(rest.len() - element.len() + last + 1).ok_or_else(malformed)?;
        params.push(param);
        rest = others;
    }
    Ok(params)
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// Without the receiver.
    pub params: Vec<JavaType>,
    pub result: Option<JavaType>,
}

impl Signature {
    pub fn parse(descriptor: &str) -> Result<Signature, Error> {
        let texts = parameters(descriptor)?;
        let result = &descriptor["()".len() + texts.iter().map(|text| text.len()).sum::<usize>()..];
        let params = texts.into_iter().map(field_type).collect::<Result<_, _>>()?;
        Ok(Signature { params, result: (result != "V").then(|| field_type(result)).transpose()? })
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
