//! Class files, as the agent patches them while they load.
#![no_main]

use sunda_bytecode::{Selection, hook_loops};

libfuzzer_sys::fuzz_target!(|class_file: &[u8]| {
    let mut numbers = 0..u16::MAX;
    _ = hook_loops(class_file, Selection::Numeric, &mut || numbers.next());
});
