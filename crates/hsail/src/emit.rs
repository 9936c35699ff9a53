//! Item code as the text of an HSAIL module. Operands that are in no register go through registers 0 to 2 of their
//! class, and results through register 3. Registers 4 and 5 are for the steps between.

use crate::ENTRY;
use crate::arithmetic;
use crate::registers::{Allocation, Home, class};
use std::fmt::{Display, Write};
use sunda_ir::{BinaryOp, Kind};
use sunda_items::{Address, Atomic, End, Loading, Program, Stmt, Var};

const RESULT: u32 = 3;

struct Emitter<'a> {
    program: &'a Program,
    allocation: &'a Allocation,
    text: String,
}

pub fn module(program: &Program, allocation: &Allocation) -> String {
    let mut this = Emitter { program, allocation, text: String::new() };
    for &label in &allocation.order {
        _ = writeln!(this.text, "@{label}:");
        program.blocks[label].stmts.iter().for_each(|stmt| this.statement(stmt));
        match program.blocks[label].end {
            End::Jump(target) => this.line(format_args!("br @{target}")),
            End::Return => this.line("ret"),
            End::Branch { condition, targets: [yes, no], .. } => {
                let condition = this.operand(condition, 0);
                this.line(format_args!("cbr_b1 {condition}, @{yes}; br @{no}"));
            }
        }
    }
    let slots = allocation.slots.max(1);
    let body = this.text;
    format!(
        "module &sunda:1:0:$full:$large:$default;\n\
         prog kernel &{ENTRY}(kernarg_u64 %launch)\n{{\n  spill_u64 %slots[{slots}];\n{body}}};\n"
    )
}

fn register(kind: Kind, number: u32) -> String {
    format!("${}{number}", ['c', 's', 'd'][class(kind)])
}

impl Emitter<'_> {
    fn line(&mut self, line: impl Display) {
        _ = writeln!(self.text, "  {line};");
    }

    fn kind(&self, var: Var) -> Kind {
        self.program.vars[var].kind
    }

    /// The register that holds the variable, which is `spare` unless it has its own.
    fn operand(&mut self, var: Var, spare: u32) -> String {
        let kind = self.kind(var);
        let bits = self.kind(var).bits();
        let name = register(kind, spare);
        match (self.allocation.homes[var], self.program.vars[var].constant) {
            (Some(Home::Register(number)), _) => return register(kind, number),
            (Some(Home::Slot(slot)), _) if kind == Kind::Bool => {
                self.line(format_args!("ld_spill_u32 $s4, [%slots][{}]; cvt_b1_u32 {name}, $s4", 8 * slot));
            }
            (Some(Home::Slot(slot)), _) => self.line(format_args!("ld_spill_u{bits} {name}, [%slots][{}]", 8 * slot)),
            (None, constant) => {
                self.line(format_args!("mov_b{bits} {name}, {}", constant.unwrap_or(0) & u64::MAX >> (64 - bits)))
            }
        }
        name
    }

    /// `instructions` gets the register to assign, which is no operand's unless it is the variable's own.
    fn assign(&mut self, var: Var, instructions: impl FnOnce(&str) -> String) {
        let kind = self.kind(var);
        let home = self.allocation.homes[var];
        let name = register(kind, if let Some(Home::Register(number)) = home { number } else { RESULT });
        self.line(instructions(&name));
        match home {
            Some(Home::Slot(slot)) if kind == Kind::Bool => {
                self.line(format_args!("cvt_u32_b1 $s4, {name}; st_spill_u32 $s4, [%slots][{}]", 8 * slot));
            }
            Some(Home::Slot(slot)) => {
                self.line(format_args!("st_spill_u{} {name}, [%slots][{}]", kind.bits(), 8 * slot))
            }
            _ => {}
        }
    }

    fn address(&mut self, Address { base, index, offset, bytes }: Address) -> String {
        let base = self.operand(base, 4);
        let index = index.map(|index| self.operand(index, 5));
        let Some(index) = index else { return format!("[{base}+{offset}]") };
        self.line(format_args!("mad_u64 $d4, {index}, {bytes}, {base}"));
        format!("[$d4+{offset}]")
    }

    fn statement(&mut self, stmt: &Stmt) {
        match *stmt {
            Stmt::Launch(result) => self.assign(result, |to| format!("ld_kernarg_u64 {to}, [%launch]")),
            Stmt::Item(result) => self.assign(result, |to| format!("workitemabsid_u32 {to}, 0")),
            Stmt::Copy(result, from) => {
                let bits = self.kind(from).bits();
                let from = self.operand(from, 0);
                self.assign(result, |to| format!("mov_b{bits} {to}, {from}"));
            }
            Stmt::Compute(result, op, ref args) => {
                let kinds = [self.kind(args[args.len() - 1]), self.kind(result)];
                let args: Vec<String> = args.iter().zip(0..).map(|(&arg, spare)| self.operand(arg, spare)).collect();
                self.assign(result, |to| arithmetic::compute(op, kinds, to, &args));
            }
            Stmt::Load { result, address, signed, loading } => {
                let bits = 8 * address.bytes;
                let widens = self.kind(result).bits() == 64 && address.bytes < 8;
                let at = self.address(address);
                self.assign(result, |to| match loading {
                    // GCC's finalizer would move an `atomic_ld` out of its loop.
                    Loading::Fresh => format!("atomic_or_global_scacq_system_b{bits} {to}, {at}, 0"),
                    _ if widens => format!("ld_global_u{bits} $s4, {at}; cvt_u64_u32 {to}, $s4"),
                    _ => format!("ld_global_{}{bits} {to}, {at}", if signed { 's' } else { 'u' }),
                });
            }
            Stmt::Store(address, value) => {
                let value = self.operand(value, 0);
                let at = self.address(address);
                self.line(format_args!("st_global_u{} {value}, {at}", 8 * address.bytes));
            }
            Stmt::Atomic { result, how, address, value } => {
                let value = self.operand(value, 0);
                let (name, ty, operands) = match how {
                    Atomic::Update(op @ (BinaryOp::Add | BinaryOp::Min | BinaryOp::Max)) => {
                        (op.to_string(), 's', value)
                    }
                    Atomic::Update(op) => (op.to_string(), 'b', value),
                    Atomic::Swap => ("exch".into(), 'b', value),
                    Atomic::SwapIf(old) => ("cas".into(), 'b', format!("{}, {value}", self.operand(old, 1))),
                };
                let bits = 8 * address.bytes;
                let at = self.address(address);
                self.assign(result, |to| format!("atomic_{name}_global_scar_system_{ty}{bits} {to}, {at}, {operands}"));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect_file;
    use sunda_ir::interpret::{Heap, Mode};
    use sunda_items::Plan;
    use sunda_kernel::{Dump, Memory};

    const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/lanes");

    #[test]
    fn functions_become_the_expected_text() {
        let heap = Heap::new(Mode::WideRefs, 8);
        for name in ["saxpy", "guards"] {
            let func = sunda_ir::text::parse(&std::fs::read_to_string(format!("{FOLDER}/{name}.ir")).unwrap()).unwrap();
            let plan = Plan { layout: heap.layout(), memory: Memory::Heap, unproven: &[], least_width: None };
            let (program, _) = sunda_items::from_lowered(&func, plan, Dump::default()).unwrap();
            let text = super::module(&program, &crate::registers::allocate(&program));
            expect_file![format!("{FOLDER}/hsail/{name}.hsail")].assert_eq(&text);
        }
    }
}
