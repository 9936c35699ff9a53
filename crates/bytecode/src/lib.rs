//! Java bytecode, decoded once for both of its readers: the compiler's front end, and the interpreter that finishes
//! elements which gave up. Input is what a JVM has already verified.
#![forbid(unsafe_code)]

mod bytes;
mod class_file;
mod code;
mod descriptor;
mod edits;
mod effect;
mod hooks;
mod instruction;
mod opcode;
mod patch;
mod pool;
mod stack_map;

pub use class_file::{Body, ClassFile, Declaration};
pub use code::{Code, Handler};
pub use descriptor::{Signature, field_type};
pub use effect::{Effect, words};
pub use hooks::{
    Exit, Gate, HookedClass, HookedLoop, HookedMethod, LOOPS_CLASS, Local, Selection, Way, hook_loops,
    without_constants,
};
pub use instruction::{Instruction, Invoke, Test};
pub use patch::{Hook, Redirect, Replacement, redirect_calls};
pub use pool::{Constant, ConstantPool, MemberRef};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the class file is cut short")]
    Cut,
    #[error("constant {0} is missing or of the wrong kind")]
    Constant(u16),
    #[error("it uses opcode {0}, which Sunda does not read")]
    Opcode(u8),
    #[error("a jump leads to bytecode index {0}, where no instruction starts")]
    Target(u32),
    #[error("`{0}` is no descriptor")]
    Descriptor(String),
    #[error("a stack map is malformed")]
    StackMap,
    #[error("the patch would pass a limit of class files")]
    TooLarge,
    #[error("`{method}` has {found} calls of `{callee}`, not one")]
    Calls { method: String, callee: String, found: usize },
}
