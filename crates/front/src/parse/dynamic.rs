//! `invokedynamic`: lambdas, switches over types, and the methods of records.

use super::stack::{slot_count, value_of};
use super::{Parsed, Parser};
use crate::library::{self, Bootstrap, Meaning};
use crate::{Argument, Lambda};
use sunda_bytecode::{Constant, ConstantPool, Signature};
use sunda_ir::{Condition, JavaType, MethodId, Slot};
use sunda_reason::Construct;

/// Its name and its descriptor.
fn call_site(pool: &ConstantPool, index: u16) -> Option<(&str, &str)> {
    let Constant::InvokeDynamic { name_and_type, .. } = *pool.get(index) else { return None };
    pool.name_and_type(name_and_type).ok()
}

fn call_site_signature(pool: &ConstantPool, index: u16) -> Option<Signature> {
    Signature::parse(call_site(pool, index)?.1).ok()
}

impl Parser<'_> {
    pub(super) fn invoke_dynamic(&mut self, index: u16) -> Parsed {
        let method = self.scope().method;
        let pool = self.method().pool;
        let constants = self.vm.bootstrap(method, index);
        let labels = constants.get(1..).unwrap_or_default();
        let are_classes = labels.iter().all(|&label| matches!(pool.get(label), Constant::Class(_)));
        match self.bootstrap_of(method, index).zip(call_site_signature(&pool, index)) {
            Some((Bootstrap::Lambda, signature)) => self.new_lambda(&signature),
            Some((Bootstrap::TypeSwitch, signature)) if signature.params[0] == JavaType::Object && are_classes => {
                self.with_resolved(1, &|this| this.type_switch(labels))
            }
            Some((Bootstrap::Concatenation, _)) => self.give_up(Construct::StringConcatenation),
            Some((Bootstrap::RecordMethod, _)) => {
                self.record_method(call_site(&pool, index).unwrap_or_default().0, &constants)
            }
            _ => self.give_up(Construct::DynamicCall),
        }
    }

    /// For a call site's constant, if the library knows the method that links it.
    pub(super) fn bootstrap_of(&mut self, method: MethodId, index: u16) -> Option<Bootstrap> {
        let pool = self.vm.method(method).pool;
        let handle = *self.vm.bootstrap(method, index).first()?;
        let Constant::MethodHandle { member, .. } = *pool.get(handle) else { return None };
        let member = pool.member(member).ok()?;
        match library::meaning(pool.class_name(member.class).ok()?, member.name, member.descriptor)? {
            Meaning::Bootstrap(bootstrap) => Some(*bootstrap),
            _ => None,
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
        let mut captured = Vec::new();
        let mut above = signature.slots();
        for ty in &signature.params {
            captured.push(self.peek(above - 1));
            above -= slot_count(ty.kind());
        }
        let lambda = self.new_virtual(class, captured);
        self.replace_top(signature.slots(), lambda);
        Ok(())
    }

    /// The number of the first label, from the restart on, that the selector is an instance of; -1 for null.
    fn type_switch(&mut self, labels: &[u16]) -> Parsed {
        let selector = self.peek(1);
        let restart = value_of(self.peek(0));
        let mut chosen = self.int(labels.len() as i32);
        for (number, &label) in labels.iter().enumerate().rev() {
            let class = self.loaded_class(label)?;
            let number = self.int(number as i32);
            let matches = self.is_instance(selector, class, false)?;
            let is_reached = self.compare(Condition::Le, restart, number);
            let applies = self.all(&[matches, is_reached]);
            chosen = self.select(applies, number, chosen);
        }
        let null = Slot::Value(self.func.null());
        let is_null = self.same(selector, null);
        let for_null = self.int(-1);
        let chosen = self.select(is_null, for_null, chosen);
        self.replace_top(2, Slot::Value(chosen));
        Ok(())
    }
}
