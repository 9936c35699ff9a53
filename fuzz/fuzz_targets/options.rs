//! The agent's options. What is accepted must survive the trip from the command line.
#![no_main]

use sunda_options::Options;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    if let Ok(options) = Options::parse(text) {
        assert_eq!(Options::parse(options.to_string().as_bytes()).ok(), Some(options));
    }
});
