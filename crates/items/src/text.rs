//! Prints item code, in the manner of lane code.

use crate::{Address, Atomic, End, Loading, Program, Stmt, Var, VarData};
use std::fmt::{self, Display, Formatter};
use sunda_ir::Kind;

impl Display for Program {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for label in self.reverse_postorder() {
            writeln!(f, "{label}:")?;
            for stmt in &self.blocks[label].stmts {
                writeln!(f, "  {}", self.statement(stmt))?;
            }
            match self.blocks[label].end {
                End::Jump(target) => writeln!(f, "  jump {target}"),
                End::Branch { condition, targets: [yes, no], rare } => {
                    let rare = rare.map_or(String::new(), |outcome| format!(" rarely {outcome}"));
                    writeln!(f, "  branch {} {yes} {no}{rare}", self.operand(condition))
                }
                End::Return => writeln!(f, "  return"),
            }?;
        }
        Ok(())
    }
}

impl Program {
    fn operand(&self, var: Var) -> String {
        let VarData { kind, constant, .. } = self.vars[var];
        match (constant, kind) {
            (None, _) => var.to_string(),
            (Some(bits), Kind::F32) => format!("f32/{:?}", f32::from_bits(bits as u32)),
            (Some(bits), Kind::F64) => format!("f64/{:?}", f64::from_bits(bits)),
            (Some(bits), _) => format!("{kind}/{}", bits as i64),
        }
    }

    fn address(&self, Address { base, index, offset, bytes }: Address) -> String {
        let index = index.map_or(String::new(), |index| format!(" + {bytes} * {}", self.operand(index)));
        format!("{bytes} [{}{index} + {offset}]", self.operand(base))
    }

    fn statement(&self, stmt: &Stmt) -> String {
        let operation = match *stmt {
            Stmt::Launch(_) => "launch".into(),
            Stmt::Item(_) => "item".into(),
            Stmt::Copy(_, from) => format!("copy {}", self.operand(from)),
            Stmt::Compute(_, op, ref args) => {
                format!("{op} {}", args.iter().map(|&arg| self.operand(arg)).collect::<Vec<_>>().join(" "))
            }
            Stmt::Load { address, signed, loading, .. } => {
                let loading = match loading {
                    Loading::Plain => "",
                    Loading::Constant => " constant",
                    Loading::Fresh => " fresh",
                };
                format!("load {}{}{loading}", self.address(address), if signed { " signed" } else { "" })
            }
            Stmt::Store(address, value) => format!("store {} {}", self.address(address), self.operand(value)),
            Stmt::Atomic { how, address, value, .. } => {
                let how = match how {
                    Atomic::Update(op) => op.to_string(),
                    Atomic::Swap => "swap".into(),
                    Atomic::SwapIf(old) => format!("swap_if {}", self.operand(old)),
                };
                format!("atomic {how} {} {}", self.address(address), self.operand(value))
            }
        };
        let Some(result) = stmt.assigned() else { return operation };
        let VarData { kind, is_reference, .. } = self.vars[result];
        format!("{result}: {} = {operation}", if is_reference { Kind::Ref } else { kind })
    }
}
