//! Fetches what the next vector will read, where the processor could not foresee it.

use crate::emit::Emitter;
use crate::text::{I32, I64, Scalar, Text, Val};
use sunda_lanes::{Address, Pattern, Prefetch};

const LINE_BYTES: usize = 64;
/// Of an object.
const LINES: usize = 3;

/// Into the second-level cache. No address faults.
fn fetch_line(text: &mut Text, pointer: &Val, bytes: usize) {
    let pointer = text.offset(pointer, bytes);
    let [read, level, data] = [0, 2, 1].map(|x| I32.one().constant(x));
    text.call_void("prefetch.p0", &[&pointer, &read, &level, &data]);
}

impl Emitter<'_> {
    /// Before a read from the pointer.
    pub fn prefetch(&mut self, address: &Address, pointer: &Val) {
        let bytes = (self.program.lanes * address.access.stamp.size_in_bytes()) as usize;
        if address.pattern == Pattern::Consecutive(Some(Prefetch::Elements)) {
            (bytes..2 * bytes)
                .step_by(LINE_BYTES)
                .for_each(|ahead| fetch_line(&mut self.text, pointer, ahead + LINE_BYTES - 1));
        }
        if let (Pattern::Consecutive(Some(Prefetch::Objects)), Some(index)) = (address.pattern, address.index) {
            let lanes = self.program.lanes;
            let array = self.get(address.object);
            let index = self.get(index);
            let array = self.text.cast("inttoptr", &array, Scalar::Ptr);
            let length = self.text.offset(&array, self.layout.length_offset as usize);
            let length = self.text.load(I32.one(), &length);
            let end = self.text.with("add", &index, 2 * i64::from(lanes));
            // Lane 0 may be off, and then its index may be up to a vector below zero. The next vector's is not.
            let fits = self.text.test("icmp ule", &end, &length);
            self.only_if(&fits, Some(false), |this| this.fetch_objects(address, pointer, bytes));
        }
    }

    fn fetch_objects(&mut self, address: &Address, pointer: &Val, bytes: usize) {
        let size = address.access.stamp.size_in_bytes();
        for place in (bytes..2 * bytes).step_by(size as usize) {
            let place = self.text.offset(pointer, place);
            let stored = self.text.load(Scalar::Int(8 * size).one(), &place);
            let mut object = self.text.cast("zext", &stored, I64);
            if let Some(refs) = self.layout.narrow_refs {
                object = self.text.with("shl", &object, refs.shift.into());
                object = self.text.with("add", &object, refs.base as i64);
            }
            let object = self.text.cast("inttoptr", &object, Scalar::Ptr);
            (0..LINES).for_each(|line| fetch_line(&mut self.text, &object, line * LINE_BYTES));
        }
    }
}
