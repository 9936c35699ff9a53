//! Redirects calls in a class file. A call becomes an `invokestatic` padded to the same length, and the constant
//! pool only grows, so no offset and no stack map changes.

use crate::bytes::Bytes;
use crate::{Code, ConstantPool, Error, Instruction};

const INVOKESTATIC: u8 = 184;
const NOP: u8 = 0;

/// The one call of `callee` in the methods named `method` becomes a call of the static method `callee` of `class`,
/// which takes the receiver as its first argument. Names are ASCII.
pub struct Redirect<'a> {
    pub method: &'a str,
    pub callee: &'a str,
    pub class: &'a str,
    pub descriptor: &'a str,
}

pub fn redirect_calls(class_file: &[u8], redirects: &[Redirect]) -> Result<Vec<u8>, Error> {
    let mut bytes = Bytes::new(class_file);
    bytes.take(8)?;
    let mut count = bytes.u16()?;
    let pool = ConstantPool::read(count, &mut bytes)?;
    let pool_end = bytes.position;
    bytes.take(6)?;
    let interfaces = bytes.u16()?;
    bytes.take(2 * usize::from(interfaces))?;
    bodies(&mut bytes, &pool)?;
    let methods = bodies(&mut bytes, &pool)?;

    let (mut patched, mut added) = (class_file.to_vec(), Vec::new());
    for redirect in redirects {
        let mut calls = Vec::new();
        for body in methods.iter().filter(|body| body.name == redirect.method) {
            let code = Code::decode(body.bytecode, 0, Vec::new())?;
            for (bci, instruction) in &code.instructions {
                if matches!(*instruction, Instruction::Invoke(_, index) if pool.member(index)?.name == redirect.callee)
                {
                    calls.push(body.offset + *bci as usize..body.offset + code.after(*bci) as usize);
                }
            }
        }
        let [call] = &calls[..] else {
            return Err(Error::Calls {
                method: redirect.method.into(),
                callee: redirect.callee.into(),
                found: calls.len(),
            });
        };
        let [high, low] = add_method_ref(&mut added, &mut count, redirect).to_be_bytes();
        patched[call.clone()].copy_from_slice(&[INVOKESTATIC, high, low, NOP, NOP][..call.len()]);
    }
    patched[8..10].copy_from_slice(&count.to_be_bytes());
    patched.splice(pool_end..pool_end, added);
    Ok(patched)
}

struct Body<'a> {
    name: &'a str,
    /// Where the bytecode starts in the class file.
    offset: usize,
    bytecode: &'a [u8],
}

/// Reads a table of fields or methods.
fn bodies<'a>(bytes: &mut Bytes<'a>, pool: &'a ConstantPool) -> Result<Vec<Body<'a>>, Error> {
    let mut bodies = Vec::new();
    for _ in 0..bytes.u16()? {
        let (_flags, name, _descriptor) = (bytes.u16()?, pool.utf8(bytes.u16()?)?, bytes.u16()?);
        for _ in 0..bytes.u16()? {
            let (attribute, length) = (pool.utf8(bytes.u16()?)?, bytes.u32()?);
            let start = bytes.position;
            let mut content = Bytes::new(bytes.take(length as usize)?);
            if attribute == "Code" {
                let (_stack_and_locals, length) = (content.u32()?, content.u32()?);
                bodies.push(Body { name, offset: start + content.position, bytecode: content.take(length as usize)? });
            }
        }
    }
    Ok(bodies)
}

/// Appends the six constants of a method reference, and gives the index of the last.
fn add_method_ref(added: &mut Vec<u8>, count: &mut u16, redirect: &Redirect) -> u16 {
    let first = *count;
    for text in [redirect.class, redirect.callee, redirect.descriptor] {
        added.push(1);
        added.extend((text.len() as u16).to_be_bytes());
        added.extend(text.as_bytes());
    }
    let (class, name_and_type, method_ref) = ((7, &[0][..]), (12, &[1, 2][..]), (10, &[3, 4][..]));
    for (tag, parts) in [class, name_and_type, method_ref] {
        added.push(tag);
        added.extend(parts.iter().flat_map(|part: &u16| (first + part).to_be_bytes()));
    }
    *count += 6;
    first + 5
}
