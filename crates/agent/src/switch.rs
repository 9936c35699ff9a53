//! The agent's side of [the switch](sunda_options::switch). It has no thread: whoever is about to run a slice in a kernel looks at it.

use memmap2::MmapRaw;
use parking_lot::Mutex;
use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, memfd_create};
use std::fs::File;
use std::io;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use sunda_options::switch::{FILE_BYTES, FILE_NAME, Switch, TEXT};

/// The file stays open, since it is found by its descriptor.
static SHARED: OnceLock<(File, MmapRaw)> = OnceLock::new();

/// If that fails, the JVM has no switch.
pub fn install() {
    let open = || {
        let file = File::from(memfd_create(FILE_NAME, MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?);
        file.set_len(FILE_BYTES as u64)?;
        // Reading a file that has been cut short would crash the JVM.
        fcntl_add_seals(&file, SealFlags::SHRINK | SealFlags::GROW)?;
        let memory = MmapRaw::map_raw(&file)?;
        io::Result::Ok((file, memory))
    };
    _ = open().map(|shared| SHARED.set(shared)).inspect_err(|error| log::debug!("there is no switch: {error}"));
}

/// How often it has been turned.
pub fn changes() -> u64 {
    // SAFETY: the mapping begins with that word, and lasts.
    SHARED
        .get()
        .map_or(0, |(_, memory)| unsafe { AtomicU64::from_ptr(memory.as_mut_ptr().cast()) }.load(Ordering::Acquire))
}

pub fn is_turned() -> bool {
    changes() > 0
}

pub fn stops_all() -> bool {
    is_turned() && with(Switch::stops_all)
}

/// A text that is read while it changes may be wrong, and is read again as soon as that change has been counted.
pub fn with<T>(look: impl FnOnce(&Switch) -> T) -> T {
    static KNOWN: Mutex<Option<(u64, Switch)>> = Mutex::new(None);
    let (changes, mut known) = (changes(), KNOWN.lock());
    known.take_if(|(seen, _)| *seen != changes);
    let read = || {
        // SAFETY: the mapping has so many bytes.
        let text = SHARED
            .get()
            .map(|(_, memory)| unsafe { memory.as_ptr().add(TEXT).cast::<[u8; FILE_BYTES - TEXT]>().read_volatile() });
        (changes, text.map(|text| Switch::read(&text)).unwrap_or_default())
    };
    look(&known.get_or_insert_with(read).1)
}
