//! `invokedynamic`: lambdas, and switches over types.

use super::stack::{primitive, size};
use super::{Parsed, Parser};
use crate::{Argument, Lambda};
use sunda_bytecode::{Constant, Signature};
use sunda_ir::{Condition, JavaType, Op, Slot};
use sunda_reason::Construct;

impl Parser<'_> {
    pub(super) fn invoke_dynamic(&mut self, index: u16) -> Parsed {
        let (pool, constants) = (self.method().pool, self.vm.bootstrap(self.scope().method, index));
        let described = || {
            let (&Constant::MethodHandle { member, .. }, &Constant::InvokeDynamic { name_and_type, .. }) =
                (pool.get(*constants.first()?), pool.get(index))
            else {
                return None;
            };
            Some((pool.member(member).ok()?.name, Signature::parse(pool.name_and_type(name_and_type).ok()?.1).ok()?))
        };
        let are_classes = |labels: &[u16]| labels.iter().all(|&label| matches!(pool.get(label), Constant::Class(_)));
        match described() {
            Some(("metafactory" | "altMetafactory", signature)) => self.new_lambda(&signature),
            Some(("typeSwitch", signature))
                if signature.params[0] == JavaType::Object && are_classes(&constants[1..]) =>
            {
                self.resolved(1, &|this| this.type_switch(&constants[1..]))
            }
            Some(("makeConcatWithConstants" | "makeConcat", _)) => self.give_up(Construct::StringConcatenation),
            Some(("bootstrap", _)) => self.give_up(Construct::RecordMethod),
            _ => self.give_up(Construct::DynamicCall),
        }
    }

    fn new_lambda(&mut self, signature: &Signature) -> Parsed {
        let class = match self.vm.lambda(self.scope().method, self.scope().bci, signature) {
            None => return self.give_up(Construct::LambdaNotLinked),
            Some(Lambda::Captures(class)) => class,
            Some(Lambda::Constant(index, sample)) => {
                let lambda = self.sampled_argument(Argument::Lambda(index), sample);
                self.push_value(lambda);
                return Ok(());
            }
        };
        let mut above = signature.slots();
        let captured = signature.params.iter().map(|ty| {
            above -= size(ty.kind());
            self.peek(above + size(ty.kind()) - 1)
        });
        let captured: Vec<Slot> = captured.collect();
        let lambda = self.new_virtual(class, captured);
        self.replace_top(signature.slots(), lambda);
        Ok(())
    }

    /// The number of the first label, from the restart on, that the selector is an instance of; -1 for null.
    fn type_switch(&mut self, labels: &[u16]) -> Parsed {
        let (selector, restart) = (self.peek(1), primitive(self.peek(0)));
        let mut chosen = self.int(labels.len() as i32);
        for (number, &label) in labels.iter().enumerate().rev() {
            let (class, number) = (self.loaded_class(label)?, self.int(number as i32));
            let applies = [self.is_instance(selector, class, false)?, self.compare(Condition::Le, restart, number)];
            let applies = self.all(&applies);
            chosen = self.build(Op::Select, &[applies, number, chosen]);
        }
        let null = Slot::Value(self.func.null());
        let choice = [self.same(selector, null), self.int(-1), chosen];
        let chosen = self.build(Op::Select, &choice);
        self.replace_top(2, Slot::Value(chosen));
        Ok(())
    }
}
