//! Code, constant pools and descriptors.
#![no_main]

use sunda_bytecode::{Code, ConstantPool, Signature};

libfuzzer_sys::fuzz_target!(|input: (u8, &[u8], &str)| {
    let (count, bytes, descriptor) = input;
    _ = Code::decode(bytes, count.into(), Vec::new());
    _ = Signature::parse(descriptor);
    if let Ok(pool) = ConstantPool::parse(count.into(), bytes) {
        (0..=count.into()).for_each(|index| _ = (pool.class_name(index), pool.member(index)));
    }
});
