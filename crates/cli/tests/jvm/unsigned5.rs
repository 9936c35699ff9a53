//! The compressed stream against the reader of HotSpot's Serviceability Agent, which JDK 21 and later have.

use crate::harness::{JDKS, root, succeed};
use std::process::Command;
use sunda_deopt::Writer;

#[test]
fn hotspot_reads_what_we_write() {
    let mut random = fastrand::Rng::with_seed(5);
    // Where the length changes, and numbers of every size.
    let edges = [0u32, 191, 12_415, 794_751, 50_864_255].into_iter().flat_map(|edge| [edge.wrapping_sub(1), edge]);
    let numbers: Vec<u32> = edges.chain((0..2000).map(|_| random.u32(..) >> random.u32(..32))).collect();
    let mut writer = Writer::default();
    for &number in &numbers {
        writer.unsigned(number);
        writer.signed(number as i32);
    }
    let hex: String = writer.into_bytes().iter().map(|byte| format!("{byte:02x}")).collect();
    for java in JDKS.range(21..).map(|(_, java)| java) {
        let module = [
            "--add-modules=jdk.hotspot.agent",
            "--add-exports=jdk.hotspot.agent/sun.jvm.hotspot.utilities=ALL-UNNAMED",
        ];
        let read = succeed(Command::new(java).args(module).arg(root().join("tests/ReadUnsigned5.java")).arg(&hex));
        let words: Vec<i64> = read.split_whitespace().map(|word| word.parse().unwrap()).collect();
        let theirs: Vec<_> = words.chunks(4).map(|four| (four[0], four[3])).collect();
        assert_eq!(theirs, numbers.iter().map(|&number| (number.into(), (number as i32).into())).collect::<Vec<_>>());
    }
}
