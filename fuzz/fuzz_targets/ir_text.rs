//! The IR's text form. What the verifier accepts must survive being printed.
#![no_main]

use sunda_ir::{text, verify};

libfuzzer_sys::fuzz_target!(|source: &str| {
    if let Some(func) = text::parse(source).ok().filter(|func| verify(func).is_ok()) {
        assert_eq!(text::parse(&func.to_string()).map(|again| verify(&again)).ok(), Some(Ok(())));
    }
});
