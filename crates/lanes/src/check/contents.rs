//! What each variable may hold, as far as the collector is concerned, judged by all statements that assign it.

use crate::{Program, Stmt, Var};
use cranelift_entity::SecondaryMap;
use std::ops::Index;
use sunda_ir::{Condition, Kind, Op};
use sunda_kernel::Service;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Content {
    /// It stays right when objects move.
    #[default]
    Plain,
    /// Null or the start of an object, in every lane. The collector can update it.
    Reference,
    /// It depends on where objects lie, and the collector cannot update it.
    Derived,
}

pub(super) struct Contents(SecondaryMap<Var, Content>);

impl Contents {
    /// Takes variables for what their kinds say, until a statement shows otherwise.
    pub fn of(program: &Program) -> Contents {
        let mut contents = Contents(SecondaryMap::new());
        for (var, data) in program.vars.iter().filter(|(_, data)| data.kind == Kind::Ref) {
            contents.0[var] = if data.constant.unwrap_or(0) == 0 { Content::Reference } else { Content::Derived };
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for stmt in program.blocks.values().flat_map(|block| &block.stmts) {
                let Some(result) = contents.result_of(stmt) else { continue };
                for &var in stmt.assigned() {
                    if contents[var] != result && contents[var] != Content::Derived {
                        contents.0[var] = Content::Derived;
                        changed = true;
                    }
                }
            }
        }
        contents
    }

    /// `None` if the result is whatever its variable is meant for.
    fn result_of(&self, stmt: &Stmt) -> Option<Content> {
        let has = |content: Content| stmt.operands().into_iter().any(|var| self[var] == content);
        Some(match stmt {
            Stmt::Arg(..) | Stmt::Clear(_) => return None,
            Stmt::Read { address, .. } if address.access.stamp.widened().kind() == Kind::Ref => Content::Reference,
            Stmt::Serve { service: Service::Allocate | Service::Load, .. } => Content::Reference,
            Stmt::Read { .. } | Stmt::ReadRows { .. } | Stmt::Serve { .. } => Content::Plain,
            _ if has(Content::Derived) => Content::Derived,
            Stmt::Copy(_, from) => self[*from],
            Stmt::Compute(_, Op::Select, args) if args.len() == 3 && self[args[1]] == self[args[2]] => self[args[1]],
            // Whether two references are the same does not change when their objects move.
            Stmt::Compute(_, Op::Compare(Condition::Eq), args) if args.iter().all(|&x| self[x] == self[args[0]]) => {
                Content::Plain
            }
            Stmt::FirstAt { .. } => Content::Plain,
            _ if has(Content::Reference) => Content::Derived,
            _ => Content::Plain,
        })
    }
}

impl Index<Var> for Contents {
    type Output = Content;

    fn index(&self, var: Var) -> &Content {
        &self.0[var]
    }
}
