//! The manual's table of what each device runs, and the constructs of later JDKs.

use crate::gpus::stand_in;
use crate::harness::{CLASSES, JDKS, Setup, newest, offloaded, pipelines, root, succeed};
use std::path::Path;
use std::process::Command;

#[test]
fn the_table_of_devices_is_true() {
    let manual = std::fs::read_to_string(root().join("docs/reference.md")).unwrap();
    let table =
        manual.lines().skip_while(|line| !line.starts_with("| Construct |")).take_while(|line| !line.is_empty());
    let table: Vec<Vec<&str>> = table.map(|line| line.trim_matches(['|', ' ']).split(" | ").collect()).collect();
    let program = std::fs::read_to_string(root().join("tests/programs/special/Constructs.java")).unwrap();
    assert_eq!(program.matches(" // ").count(), table.len() - 2, "each row has one stream");
    for (column, device) in table[0].iter().map(|name| name.trim_matches('`')).enumerate().skip(1) {
        let setup = Setup { jdk: newest(), jvm: &[], sunda: &["--eager", "--device", device], env: &[stand_in()] };
        let report = setup.compare(&CLASSES, "Constructs");
        for row in &table[2..] {
            let names_row = |line: &str| line.split_once(" // ").is_some_and(|(_, start)| row[0].starts_with(start));
            let source = format!("Constructs.java:{}", 1 + program.lines().position(names_row).expect(row[0]));
            let pipeline = pipelines(&report).iter().find(|pipeline| pipeline["source"] == source).expect(row[0]);
            assert_eq!(pipeline["device"] == device, row[column] == "yes", "{} on {device}: {pipeline:#}", row[0]);
        }
    }
}

#[test]
fn patterns_segments_and_the_vector_api() {
    assert!(newest() >= 25, "these programs need JDK 25 or later");
    JDKS.range(25..).for_each(|(&jdk, java)| check_newer(jdk, java));
}

fn check_newer(jdk: u32, java: &Path) {
    let classes = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("newer-{jdk}"));
    let module = "--add-modules=jdk.incubator.vector";
    let sources = root().join("tests/newer").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut javac = Command::new(java.with_file_name("javac"));
    succeed(javac.args([module, "-g", "-d"]).arg(&classes).arg(root().join("tests/programs/Show.java")).args(sources));

    let setup = Setup { jdk, jvm: &[module], sunda: &["--eager"], env: &[] };
    assert_eq!(offloaded(&setup.compare(&classes, "HalfFloatNaNs"), "cpu"), 4);
    assert_eq!(offloaded(&setup.compare(&classes, "SegmentLoop"), "cpu"), 1);
    assert_eq!(offloaded(&setup.compare(&classes, "CutShort"), "cpu"), 2);
    let widest = Setup { sunda: &["--eager", "--lanes", "64"], ..setup };
    assert_eq!(offloaded(&widest.compare(&classes, "OverlappingSegments"), "cpu"), 2);
    let without = Setup { sunda: &["--eager", "--without", "segments"], ..setup };
    assert_eq!(offloaded(&without.compare(&classes, "CutShort"), "cpu"), 0);
    assert_eq!(offloaded(&setup.compare(&classes, "Patterns"), "cpu"), 2);
    let segments = setup.compare(&classes, "Segments");
    assert!(offloaded(&segments, "cpu") == 5 && segments.to_string().contains("whose arena is closed"), "{segments:#}");
    let vectors = setup.compare(&classes, "Vectors");
    assert!(pipelines(&vectors)[0]["reason"].as_str().unwrap().contains("Vector API"), "{vectors:#}");
}
