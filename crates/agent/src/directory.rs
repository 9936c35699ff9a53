//! The records of the kernels that this JVM holds, where another process can find them.

use parking_lot::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use sunda_dump::{Directory, DirectoryEntry, Record};
use sunda_wire::send;

/// Its name is [`Directory::SYMBOL`].
#[unsafe(no_mangle)]
static gSundaKernels: Directory =
    Directory { sequence: AtomicU64::new(0), entries: AtomicU64::new(0), count: AtomicU64::new(0) };

static ENTRIES: Mutex<Vec<DirectoryEntry>> = Mutex::new(Vec::new());

/// A record that is listed for as long as this lives.
pub struct Listed(Box<[u8]>);

impl Listed {
    pub fn new(record: &Record) -> Listed {
        let mut bytes = Vec::new();
        _ = send(record, &mut bytes);
        let listed = Listed(bytes.into());
        change(|entries| entries.push(listed.entry()));
        listed
    }

    fn entry(&self) -> DirectoryEntry {
        DirectoryEntry { address: self.0.as_ptr() as u64, length: self.0.len() as u64 }
    }
}

impl Drop for Listed {
    fn drop(&mut self) {
        change(|entries| entries.retain(|entry| *entry != self.entry()));
    }
}

fn change(edit: impl FnOnce(&mut Vec<DirectoryEntry>)) {
    let mut entries = ENTRIES.lock();
    gSundaKernels.sequence.fetch_add(1, SeqCst);
    edit(&mut entries);
    gSundaKernels.entries.store(entries.as_ptr() as u64, SeqCst);
    gSundaKernels.count.store(entries.len() as u64, SeqCst);
    gSundaKernels.sequence.fetch_add(1, SeqCst);
}
