//! The inlined frames, and what the library says of their methods.

use super::Parser;
use crate::library::{self, Meaning, Trait};
use sunda_ir::{ClassId, MethodId};

impl Parser<'_> {
    /// The method and the bytecode of each inlined frame, innermost first.
    pub(crate) fn frames(&self) -> impl Iterator<Item = (MethodId, u32)> {
        let frames = self.state.scopes.iter().rev().map(|scope| (scope.method, scope.bci));
        frames.filter(|&(method, _)| method != MethodId::STACKED)
    }

    /// Innermost first.
    pub(crate) fn frame_methods(&self) -> Vec<MethodId> {
        self.frames().map(|(method, _)| method).collect()
    }

    pub(crate) fn meaning(&mut self, method: MethodId) -> Option<&'static Meaning> {
        let info = self.vm.method(method);
        let class = self.vm.class(info.holder);
        library::meaning(&class.name, &info.name, &info.descriptor).filter(|_| class.is_jdk)
    }

    pub(super) fn class_has(&mut self, class: ClassId, wanted: Trait) -> bool {
        library::has(&self.vm.class(class).name, wanted)
    }

    /// For the class that declares the method.
    pub(crate) fn holder_has(&mut self, method: MethodId, wanted: Trait) -> bool {
        let holder = self.vm.method(method).holder;
        self.class_has(holder, wanted)
    }
}
