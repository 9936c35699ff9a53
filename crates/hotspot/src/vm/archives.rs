//! Archives of classes. A JVM that is going to write one refuses to start if it has a native agent.

use super::structs::{Structs, peek, text_at};

/// It may be asked as soon as the JVM has read its flags.
pub fn is_dumping_archive() -> bool {
    let Ok(structs) = Structs::read() else { return false };
    // With `-XX:+AutoCreateSharedArchive` the JVM sets the first of these itself, if it finds no archive.
    structs.has_text("ArchiveClassesAtExit")
        || structs.is_on("RecordDynamicDumpInfo")
        || structs.is_on("DumpSharedSpaces")
        // A run that trains an AOT cache does take an agent, and then leaves the stream library out with warnings.
        || structs.has_text("AOTConfiguration")
        || structs.has_text("AOTCacheOutput")
        || arguments(&structs).is_some_and(|arguments| arguments.contains(&"-Xshare:dump"))
}

/// From all their sources, files included.
fn arguments(structs: &Structs) -> Option<Vec<&'static str>> {
    let array = structs.field("Arguments", "_jvm_args_array").ok()?;
    let count = structs.field("Arguments", "_num_jvm_args").ok()?;
    // SAFETY: they are an array of strings that are never freed, and its length.
    unsafe {
        let indexes = 0..u64::from(peek::<u32>(count));
        Some(indexes.filter_map(|index| text_at(peek::<u64>(array) + 8 * index)).collect())
    }
}
