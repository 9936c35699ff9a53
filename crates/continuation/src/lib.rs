//! Makes a *continuation*: a copy of part of a method, as a class of its own, which the JVM can compile as it does any
//! other. It starts at one bytecode, with the values that an interpreter has there, and hands them back at an *exit*.
//!
//! The copy has none of the original's rights, and must pass the verifier. So
//! - all references have the type `Object`, and each field and method is reached through a constant method handle;
//! - each local and each stack slot has a variable for each kind of value, so one stack map serves all jumps.
//!
//! Each copied instruction reads its variables, does its work, and only then assigns. Whatever goes wrong, the
//! variables therefore hold the state in front of some bytecode of the original. The copy has no handlers of its own,
//! and never returns from the method. All that is an exit, and the interpreter does it in the JVM's own words.
//!
//! The method is `void (long[] numbers, Object[] objects)`. The arrays carry the [variables](Variable) in and out.
#![forbid(unsafe_code)]

mod assembler;
mod exits;
mod plan;
mod translate;

pub use plan::{Slot, State};

use rustc_hash::FxHashMap;
use sunda_bytecode::{Code, ConstantPool};
use sunda_ir::Kind;

pub const DESCRIPTOR: &str = "([J[Ljava/lang/Object;)V";
/// The index in `numbers` of the exit's bytecode, and in `objects` of the exception that led there, if any.
pub const EXIT: usize = 0;
/// The class has a static final field for each constant, with this name and its number. The caller sets them.
pub const CONSTANT: &str = "constant";
/// The number of the constant that enters an object's monitor and stays in it. It is a handle for `void (Object)`.
pub const HOLD: u16 = 0;

/// How much of the method is copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    /// All from which control can come back to the start.
    Loops,
    /// What follows the start, up to a return or a jump backwards.
    Tail,
}

pub struct Request<'a> {
    pub code: &'a Code,
    pub pool: &'a ConstantPool,
    pub bci: u32,
    pub state: State,
    pub extent: Extent,
    /// What a stack trace is to show. The method is static, unless its name is that of a constructor.
    pub class: &'a str,
    pub method: &'a str,
    pub file: Option<&'a str>,
    pub line: &'a dyn Fn(u32) -> Option<u32>,
}

/// Gives the number of the constant that the instruction at a bytecode needs, or `None` to make it an exit.
///
/// | Instruction | Constant |
/// |---|---|
/// | A call, or an access to a field | A method handle in whose type all references are `Object` and all small numbers `int` |
/// | The call of a constructor | Such a handle that makes the object too |
/// | `new` | Any. The class must be initialized. |
/// | A cast, or `instanceof` | The class |
/// | A new array of references | The class of its innermost elements that are made |
/// | `ldc` of an object | The object |
pub type Linker<'a> = &'a mut dyn FnMut(u32) -> Option<u16>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Variable {
    Local(usize, Kind),
    Stack(usize, Kind),
}

pub struct Continuation {
    pub class_file: Vec<u8>,
    pub layout: Layout,
}

/// How values get in and out.
pub struct Layout {
    pub entry: State,
    /// Each one's index in `objects` if it is a reference, and else in `numbers`.
    pub variables: FxHashMap<Variable, usize>,
    pub numbers: usize,
    pub objects: usize,
    /// By the bytecode in front of which it stops. The thread holds the state's monitors as if it had entered them
    /// through JNI.
    pub exits: FxHashMap<u32, State>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it has too little to do")]
    TooShort,
    #[error("it is too long for the JVM to compile")]
    TooLong,
    #[error("paths meet with different stacks or monitors")]
    Unstructured,
    #[error(transparent)]
    Bytecode(#[from] sunda_bytecode::Error),
    #[error(transparent)]
    ClassFile(#[from] ristretto_classfile::Error),
}

/// If the loops round the start are too long, only those that begin there or later are copied.
pub fn generate(request: &Request, link: Linker) -> Result<Continuation, Error> {
    let mut constants = FxHashMap::default();
    let mut link = |bci| *constants.entry(bci).or_insert_with(|| link(bci));
    match translate::translate(request, &plan::plan(request, 0, &mut link)?) {
        Err(Error::TooLong) => translate::translate(request, &plan::plan(request, request.bci, &mut link)?),
        other => other,
    }
}

impl Variable {
    pub fn kind(self) -> Kind {
        let (Variable::Local(_, kind) | Variable::Stack(_, kind)) = self;
        kind
    }
}
