//! Gives a call in a class file a way round by a hook, which adds no frame to the stack unless it is taken.
//!
//! The call must be the last thing that its method does. It becomes a jump to a *tail* behind the method's code:
//!
//! ```text
//! source = Hook.watch(source, this, first argument or null);
//! return source instanceof Marker ? Hook.callee(receiver, ..., source, ...) : receiver.callee(..., source, ...);
//! ```
//!
//! The code, its tables and the constant pool only grow at their ends, so no offset changes. Any other call can
//! only be [replaced](Replacement) where it stands, by one of the hook that always adds a frame.

use crate::bytes::{Bytes, instruction, put, with_length};
use crate::descriptor::parameters;
use crate::edits::Edits;
use crate::opcode;
use crate::{Body, ClassFile, Code, ConstantPool, Error, Instruction};
use std::ops::Range;

/// In front of its bytecode, a `Code` attribute has its length, two limits and the length of that.
const CODE_HEADER: usize = 12;
const FULL_FRAME: u8 = 255;
const INTEGER_ITEM: u8 = 1;
const OBJECT_ITEM: u8 = 7;
/// The tail pushes so many more values than the call takes.
const EXTRA_STACK: u16 = 2;

/// The class that tails call. Names are ASCII.
pub struct Hook<'a> {
    pub class: &'a str,
    /// That of its static method `watch`.
    pub watch: &'a str,
    pub marker: &'a str,
}

/// The one call of `callee` in the instance methods named `method`. None of their parameters is a long or a float.
pub struct Redirect<'a> {
    pub method: &'a str,
    pub callee: &'a str,
    /// That of the hook's static method of the callee's name, which takes the receiver first.
    pub descriptor: &'a str,
    /// How many arguments follow the source. They are the method's own last ones.
    pub after_source: usize,
    /// Whether `watch` gets the method's first argument.
    pub passes_first: bool,
}

/// The one virtual call of `callee` in the methods named `method`, which is to call the hook's static method instead.
pub struct Replacement<'a> {
    pub method: &'a str,
    pub callee: &'a str,
    /// See [`Redirect::descriptor`].
    pub descriptor: &'a str,
}

/// No method may have both a redirect and a replacement.
pub fn redirect_calls(
    class_file: &[u8],
    hook: &Hook,
    redirects: &[Redirect],
    replacements: &[Replacement],
) -> Result<Vec<u8>, Error> {
    let class = ClassFile::parse(class_file)?;
    let mut patcher = Patcher { pool: &class.pool, hook, this: class.this, edits: Edits::new(&class) };
    for redirect in redirects {
        let (descriptor, body, call) = only_call(&class, redirect.method, redirect.callee, |call| call.is_returned)?;
        let attribute = patcher.code_attribute(descriptor, body, &call, redirect)?;
        patcher.edits.replace(body.attribute.clone(), attribute);
    }
    for replacement in replacements {
        let is_virtual = |call: &Call| call.instruction.len() == 3;
        let (_, body, call) = only_call(&class, replacement.method, replacement.callee, is_virtual)?;
        let start = body.attribute.start + CODE_HEADER + call.instruction.start;
        let callee = patcher.method(replacement.callee, replacement.descriptor);
        patcher.edits.replace(start..start + 3, instruction(opcode::INVOKESTATIC, callee).into());
    }
    patcher.edits.apply(class_file)
}

struct Call {
    instruction: Range<usize>,
    /// Whether a return follows, or a jump to one.
    is_returned: bool,
    /// Where the next instruction ends.
    end: usize,
}

/// Also gives its method's descriptor and body.
fn only_call<'a>(
    class: &'a ClassFile,
    method: &str,
    callee: &str,
    is_wanted: impl Fn(&Call) -> bool,
) -> Result<(&'a str, &'a Body, Call), Error> {
    let mut found = Vec::new();
    for declared in class.methods.iter().filter(|declared| &*declared.name == method) {
        let Some(body) = &declared.body else { continue };
        let wanted = calls(body, &class.pool, callee)?.into_iter().filter(&is_wanted);
        found.extend(wanted.map(|call| (&*declared.descriptor, body, call)));
    }
    match <[_; 1]>::try_from(found) {
        Ok([only]) => Ok(only),
        Err(found) => Err(Error::Calls { method: method.into(), callee: callee.into(), found: found.len() }),
    }
}

fn calls(body: &Body, pool: &ConstantPool, callee: &str) -> Result<Vec<Call>, Error> {
    let code = Code::decode(&body.bytecode, 0, Vec::new())?;
    let is_return = |bci: u32| matches!(code.at(bci), Instruction::Return(_));
    let mut calls = Vec::new();
    for window in code.instructions.windows(3) {
        let [(start, Instruction::Invoke(_, index)), (next, after), (end, _)] = window else { continue };
        let is_returned = is_return(*next) || matches!(*after, Instruction::Goto(target) if is_return(target));
        if pool.member(*index)?.name == callee {
            calls.push(Call { instruction: *start as usize..*next as usize, is_returned, end: *end as usize });
        }
    }
    Ok(calls)
}

struct Patcher<'a> {
    pool: &'a ConstantPool,
    hook: &'a Hook<'a>,
    this: u16,
    edits: Edits,
}

impl Patcher<'_> {
    fn code_attribute(
        &mut self,
        descriptor: &str,
        body: &Body,
        call: &Call,
        redirect: &Redirect,
    ) -> Result<Vec<u8>, Error> {
        let locals = parameters(descriptor)?;
        let arguments = parameters(redirect.descriptor)?;
        let mut code = body.bytecode.clone();
        let tail = code.len();
        let jump = call.end - 3;
        code[call.instruction.start..jump].fill(opcode::NOP);
        code[jump..call.end].copy_from_slice(&instruction(opcode::GOTO, (tail - jump) as u16));

        let load =
            |local: usize| [if locals[local - 1].len() > 1 { opcode::ALOAD } else { opcode::ILOAD }, local as u8];
        let reload = Vec::from_iter((locals.len() + 1 - redirect.after_source..=locals.len()).flat_map(load));
        let hook_call = instruction(opcode::INVOKESTATIC, self.method(redirect.callee, redirect.descriptor));
        let hooked = [&reload[..], &hook_call, &[opcode::ARETURN]].concat();
        code.extend(vec![opcode::POP; redirect.after_source]);
        code.extend([opcode::ALOAD, 0]);
        code.extend(if redirect.passes_first { load(1).to_vec() } else { vec![opcode::ACONST_NULL] });
        code.extend(instruction(opcode::INVOKESTATIC, self.method("watch", self.hook.watch)));
        code.push(opcode::DUP);
        code.extend(instruction(opcode::INSTANCEOF, self.edits.class(self.hook.marker)));
        code.extend(instruction(opcode::IFEQ, 3 + hooked.len() as u16));
        code.extend(hooked);
        let plain = code.len();
        code.extend([&reload[..], &body.bytecode[call.instruction.clone()], &[opcode::ARETURN]].concat());

        let frames = [(tail, &arguments[..]), (plain, &arguments[..arguments.len() - redirect.after_source])];
        let mut attribute = Vec::new();
        put(&mut attribute, &[body.max_stack + EXTRA_STACK, body.max_locals]);
        attribute.extend(with_length(code));
        attribute.extend(self.tables(body, call, &locals, frames)?);
        Ok(with_length(attribute))
    }

    /// Gives the tail the call's line, and its frames, each of which has an offset and the types on the stack.
    fn tables(
        &mut self,
        body: &Body,
        call: &Call,
        locals: &[&str],
        frames: [(usize, &[&str]); 2],
    ) -> Result<Vec<u8>, Error> {
        let mut bytes = Bytes::new(&body.tables);
        let handlers = bytes.u16()?;
        bytes.take(8 * usize::from(handlers))?;
        let attributes = bytes.u16()?;
        let mut tables = body.tables[..bytes.position].to_vec();
        for _ in 0..attributes {
            let name = bytes.u16()?;
            let length = bytes.u32()?;
            let mut content = bytes.take(length as usize)?.to_vec();
            match self.pool.utf8(name)? {
                "LineNumberTable" => {
                    let line = body.line(call.instruction.start as u32).unwrap_or(0);
                    put(&mut content, &[frames[0].0 as u16, line]);
                    add_to_count(&mut content, 1);
                }
                "StackMapTable" => {
                    let mut last = last_frame(&content)?;
                    for (offset, stack) in frames {
                        content.push(FULL_FRAME);
                        put(&mut content, &[(offset - last - 1) as u16, 1 + locals.len() as u16]);
                        content.extend(instruction(OBJECT_ITEM, self.this));
                        locals.iter().for_each(|local| self.put_type(&mut content, local));
                        put(&mut content, &[stack.len() as u16]);
                        stack.iter().for_each(|value| self.put_type(&mut content, value));
                        last = offset;
                    }
                    add_to_count(&mut content, frames.len() as u16);
                }
                _ => {}
            }
            put(&mut tables, &[name]);
            tables.extend(with_length(content));
        }
        Ok(tables)
    }

    fn put_type(&mut self, frame: &mut Vec<u8>, descriptor: &str) {
        match descriptor.strip_prefix('L').and_then(|name| name.strip_suffix(';')) {
            Some(class) => frame.extend(instruction(OBJECT_ITEM, self.edits.class(class))),
            None => frame.push(INTEGER_ITEM),
        }
    }

    fn method(&mut self, name: &str, descriptor: &str) -> u16 {
        self.edits.method(self.hook.class, name, descriptor)
    }
}

/// A table starts with its count, which has been read.
fn add_to_count(table: &mut [u8], more: u16) {
    let count = u16::from_be_bytes([table[0], table[1]]) + more;
    table[..2].copy_from_slice(&count.to_be_bytes());
}

/// The offset of the last frame in a `StackMapTable`, which is laid out as in JVMS 4.7.4.
fn last_frame(table: &[u8]) -> Result<usize, Error> {
    let skip_types = |bytes: &mut Bytes, count: u16| {
        (0..count).try_for_each(|_| if bytes.u8()? >= OBJECT_ITEM { bytes.u16().map(drop) } else { Ok(()) })
    };
    let mut bytes = Bytes::new(table);
    let mut next = 0;
    for _ in 0..bytes.u16()? {
        let kind = bytes.u8()?;
        next += 1 + usize::from(if kind < 128 { u16::from(kind % 64) } else { bytes.u16()? });
        match kind {
            64..128 | 247 => skip_types(&mut bytes, 1)?,
            252..FULL_FRAME => skip_types(&mut bytes, u16::from(kind) - 251)?,
            FULL_FRAME => (0..2).try_for_each(|_| bytes.u16().and_then(|count| skip_types(&mut bytes, count)))?,
            _ => {}
        }
    }
    next.checked_sub(1).ok_or(Error::Cut)
}
