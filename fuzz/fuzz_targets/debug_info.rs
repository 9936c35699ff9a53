//! Debug information, oop maps and frames.
#![no_main]

use sunda_deopt::{DebugInfo, Frame, OopMap};

libfuzzer_sys::fuzz_target!(|input: (Vec<u8>, Vec<i32>, Vec<u8>)| {
    let (stream, words, frame) = input;
    if let Ok(info) = DebugInfo::from_bytes(stream) {
        for (pc, deopt) in (-2..8).filter_map(|pc| Some((pc, info.at(pc).ok()?))) {
            let again = DebugInfo::from_bytes(DebugInfo::encode([(pc, &deopt)])).and_then(|info| info.at(pc));
            assert_eq!(again.ok(), Some(deopt));
        }
    }
    if let (Ok(map), Ok(mut frame)) = (OopMap::from_words(words), Frame::from_bytes(frame)) {
        _ = map.update(&mut frame, |reference| !reference);
    }
});
