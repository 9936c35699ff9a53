//! A model of x86-64 that runs a routine once, and records what it computes. It knows the instructions that such routines
//! have, as Intel's Software Developer's Manual defines them, and stops at any other.

mod integers;
mod operands;
mod vectors;

use crate::Error;
use crate::graph::{Graph, Node};
use crate::memory::Memory;
use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind, Register};
use integers::Flags;
use rustc_hash::FxHashMap;
use sunda_ir::{BinaryOp, Kind, MathFn, Op, Path};

const MAX_INSTRUCTIONS: usize = 1000;
const MAX_INSTRUCTION_BYTES: usize = 15;
/// The model's own stack. No real memory has such an address.
const STACK: u64 = 0x8000_0000_0000_0000;
const STACK_BYTES: u64 = 4096;

#[derive(PartialEq)]
pub(crate) struct Run {
    /// The `start` of each of its lookups is a position in `tables`.
    pub path: Path,
    /// The addresses to which offsets are added.
    pub tables: Vec<u64>,
}

/// The low and the high 64 bits of a vector register.
type Vector = [Node; 2];

struct Machine<'a, 'b> {
    function: MathFn,
    graph: Graph,
    memory: &'a mut Memory<'b>,
    general: [Node; 16],
    vectors: [Vector; 16],
    flags: Flags,
    /// By address, which is a multiple of eight.
    stack: FxHashMap<u64, Node>,
    tables: Vec<u64>,
    instruction: Instruction,
}

pub(crate) fn run(function: MathFn, mut address: u64, operands: [f64; 2], memory: &mut Memory) -> Result<Run, Error> {
    let mut machine = Machine::entering(function, operands, memory);
    for _ in 0..MAX_INSTRUCTIONS {
        let mut bytes = [0; MAX_INSTRUCTION_BYTES];
        machine.memory.fill(address, &mut bytes)?;
        machine.instruction = Decoder::with_ip(64, &bytes, address, DecoderOptions::NONE).decode();
        if machine.instruction.mnemonic() == Mnemonic::Ret {
            return machine.leave();
        }
        address = machine.step().ok_or(Error::Instruction(address))?;
    }
    Err(Error::Size)
}

impl<'a, 'b> Machine<'a, 'b> {
    fn entering(function: MathFn, operands: [f64; 2], memory: &'a mut Memory<'b>) -> Self {
        let mut graph = Graph::default();
        let unset = graph.unset();
        let (mut general, mut vectors) = ([unset; 16], [[unset; 2]; 16]);
        general[Register::RSP.number()] = graph.constant(Kind::I64, STACK + STACK_BYTES);
        for nth in 0..function.arity() {
            vectors[nth][0] = graph.given(Op::Arg(nth as u32), Kind::F64, &[], operands[nth].to_bits());
        }
        let (flags, stack, tables, instruction) = Default::default();
        Machine { function, graph, memory, general, vectors, flags, stack, tables, instruction }
    }

    fn leave(mut self) -> Result<Run, Error> {
        if self.graph.as_constant(self.general[Register::RSP.number()]) != Some(STACK + STACK_BYTES) {
            return Err(Error::Instruction(self.instruction.ip()));
        }
        let result = self.graph.cast(self.vectors[0][0], Kind::F64);
        Ok(Run { path: self.graph.into_path(result).ok_or(Error::Unset)?, tables: self.tables })
    }

    /// Gives the address of the next instruction.
    fn step(&mut self) -> Option<u64> {
        let instruction = self.instruction;
        let (rsp, rbp) = (Register::RSP.number(), Register::RBP.number());
        match instruction.mnemonic() {
            Mnemonic::Jmp if instruction.op0_kind() == OpKind::NearBranch64 => {
                return Some(instruction.near_branch64());
            }
            _ if instruction.is_jcc_short_or_near() => {
                let test = self.test(instruction.condition_code())?;
                return Some(if self.graph.assume(test) { instruction.near_branch64() } else { instruction.next_ip() });
            }
            Mnemonic::Nop => {}
            Mnemonic::Push if instruction.op0_register().is_gpr64() => {
                let value = self.integer(0)?;
                self.general[rsp] = self.graph.with(BinaryOp::Sub, self.general[rsp], 8);
                self.store_word(self.general[rsp], value)?;
            }
            Mnemonic::Leave => {
                let frame = self.general[rbp];
                self.general[rbp] = *self.stack.get(&self.graph.as_constant(frame)?)?;
                self.general[rsp] = self.graph.with(BinaryOp::Add, frame, 8);
            }
            _ if (0..instruction.op_count()).any(|nth| instruction.op_register(nth).is_xmm()) => self.on_vectors()?,
            _ => self.on_integers()?,
        }
        Some(instruction.next_ip())
    }
}
