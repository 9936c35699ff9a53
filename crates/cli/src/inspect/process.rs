//! Reads the agent's [`Directory`] from another process, which neither stops nor helps.

use crate::agent::{self, LIBRARY};
use anyhow::{Context, Result, anyhow, bail, ensure};
use object::{Object, ObjectSymbol, ReadCache};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::mem::offset_of;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::Duration;
use sunda_cache::build_id;
use sunda_dump::{Directory, DirectoryEntry, Record};
use sunda_wire::receive;

const MAX_TRIES: u32 = 100;
/// No record is as long. A length that was read during a change may be anything.
const MAX_BYTES: u64 = 64 << 20;

pub fn records(pid: u32) -> Result<Vec<Record>> {
    let denied = |error: io::Error| match error.kind() {
        ErrorKind::NotFound => anyhow!("there is no process {pid}"),
        ErrorKind::PermissionDenied => anyhow!(
            "you may not read the memory of process {pid}: it is another user's, or kernel.yama.ptrace_scope forbids it; \
             use sudo, or `sunda run --dump`"
        ),
        _ => anyhow!("cannot read process {pid}: {error}"),
    };
    let directory = find_directory(pid, &fs::read(format!("/proc/{pid}/maps")).map_err(denied)?)?;
    let memory = Memory(File::open(format!("/proc/{pid}/mem")).map_err(denied)?);
    let sequence = || memory.word(directory + offset_of!(Directory, sequence) as u64).map_err(denied);
    for _ in 0..MAX_TRIES {
        let (before, records) = (sequence()?, memory.records(directory));
        if before % 2 == 0 && sequence()? == before {
            return records.with_context(|| format!("the kernels of process {pid} cannot be read"));
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    bail!("the kernels of process {pid} keep changing")
}

/// Its address there.
fn find_directory(pid: u32, maps: &[u8]) -> Result<u64> {
    let library = |line: &[u8]| {
        let fields: Vec<&[u8]> = line.splitn(6, |&byte| byte == b' ').collect();
        let path = PathBuf::from(OsStr::from_bytes(fields.get(5)?.trim_ascii_start()));
        path.file_name().filter(|name| name.as_bytes().starts_with(LIBRARY.as_bytes()))?;
        Some((u64::from_str_radix(str::from_utf8(fields[0]).ok()?.split('-').next()?, 16).ok()?, path))
    };
    let found = maps.split(|&byte| byte == b'\n').find_map(library);
    let (base, path) =
        found.with_context(|| format!("process {pid} has not loaded Sunda; start it with `sunda run`"))?;
    // It may be in a container.
    let seen_from_here = PathBuf::from(format!("/proc/{pid}/root")).join(path.strip_prefix("/")?);
    let theirs =
        File::open(seen_from_here).with_context(|| format!("cannot read {path:?}, the agent of process {pid}"))?;
    let ours = File::open(agent::library()?)?;
    ensure!(
        build_id(theirs) == build_id(ours.try_clone()?),
        "process {pid} has another build of Sunda; use {:?}",
        path.with_file_name("sunda")
    );
    let file = ReadCache::new(ours);
    let file = object::File::parse(&file)?;
    let symbol = file.dynamic_symbols().find(|symbol| symbol.name() == Ok(Directory::SYMBOL));
    Ok(base + symbol.context("the agent lists no kernels")?.address())
}

struct Memory(File);

impl Memory {
    fn word(&self, address: u64) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.0.read_exact_at(&mut bytes, address).map(|()| u64::from_ne_bytes(bytes))
    }

    fn records(&self, directory: u64) -> io::Result<Vec<Record>> {
        let entries = self.word(directory + offset_of!(Directory, entries) as u64)?;
        let record = |index: u64| {
            let entry = entries.wrapping_add(size_of::<DirectoryEntry>() as u64 * index);
            let field = |offset: usize| self.word(entry.wrapping_add(offset as u64));
            let mut bytes = vec![0; field(offset_of!(DirectoryEntry, length))?.min(MAX_BYTES) as usize];
            self.0.read_exact_at(&mut bytes, field(offset_of!(DirectoryEntry, address))?)?;
            receive(&mut bytes.as_slice())
        };
        (0..self.word(directory + offset_of!(Directory, count) as u64)?).map(record).collect()
    }
}
