//! Whether a `java` can load the agent. A JVM that cannot load an agent does not start at all.

use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, FileKind, ReadCache, elf};
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use sunda_reason::Reason;

const UNWINDER: &str = "libgcc_s.so.1";

/// What starts a program.
pub enum Loader {
    Dynamic(PathBuf),
    Narrow,
    /// It may be a script.
    Unknown,
}

impl Loader {
    pub fn of(program: &Path) -> Loader {
        let read = || {
            let file = &ReadCache::new(File::open(program).ok()?);
            if FileKind::parse(file).ok()? == FileKind::Elf32 {
                return Some(Loader::Narrow);
            }
            let header = elf::FileHeader64::<Endianness>::parse(file).ok()?;
            let endian = header.endian().ok()?;
            let name = header
                .program_headers(endian, file)
                .ok()?
                .iter()
                .find_map(|one| one.interpreter(endian, file).ok()?)?;
            Some(Loader::Dynamic(OsStr::from_bytes(name).into()))
        };
        read().unwrap_or(Loader::Unknown)
    }

    /// Why it cannot load the library.
    pub fn obstacle(&self, library: &Path) -> Option<Reason> {
        let loader = match self {
            Loader::Dynamic(loader) => loader,
            Loader::Narrow => return Some(Reason::ForeignJdk { kind: "for 32 bits".into(), needed: "for 64".into() }),
            Loader::Unknown => return None,
        };
        if loader.file_name()?.as_bytes().starts_with(b"ld-musl") {
            return Some(Reason::ForeignJdk {
                kind: "built for musl, as on Alpine".into(),
                needed: "for glibc".into(),
            });
        }
        // To ask the loader takes a millisecond or two.
        let real = loader.canonicalize().ok()?;
        if real.ends_with(sunda_platform::HOST.loader) && real.with_file_name(UNWINDER).exists() {
            return None;
        }
        let output = Command::new(loader).arg("--list").arg(library).output().ok()?;
        let said = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
        let complaint = said.lines().find(|line| line.contains("not found") || !output.status.success())?;
        Some(Reason::OldSystem(complaint.trim().into()))
    }
}
