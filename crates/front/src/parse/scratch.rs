//! The element's own memory, which holds its new arrays of numbers and the stack of a recursion.

use super::Parser;
use sunda_ir::{Arena, JavaType, Kind, Op, Place, Value};

/// The most words that an element has in one arena.
const MAX_WORDS: u32 = 1 << 16;

impl Parser<'_> {
    /// Gives the first of so many new words, if there is room.
    pub(super) fn reserve(&mut self, arena: Arena, words: u32) -> Option<u32> {
        let first = self.func.scratch.0[arena as usize];
        if first + words > MAX_WORDS {
            return None;
        }
        self.func.scratch.0[arena as usize] += words;
        Some(first)
    }

    pub(super) fn load_scratch(&mut self, kind: Kind, word: Value) -> Value {
        let null = self.func.null();
        self.build(Op::Load(Place::Scratch(JavaType::of(kind))), &[null, word])
    }

    pub(super) fn store_scratch(&mut self, word: Value, value: Value) {
        let null = self.func.null();
        self.build(Op::Store(Place::Scratch(JavaType::of(self.func.kind(value)))), &[null, word, value]);
    }
}
