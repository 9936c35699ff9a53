//! Compiled kernels on disk, one file for each. The cache is disposable, so any fault in it is only a miss.
//!
//! A file's name is the hash of its key. It holds a hash of the key and the payload together, and then the payload. So a
//! file that is cut, changed or renamed does not match. Files appear whole, by a rename, and are never written to, so
//! processes need no locks.
#![forbid(unsafe_code)]

#[cfg(test)]
mod tests;
mod trust;

use blake3::{Hash, OUT_LEN};
use object::{Object, ReadCache};
use rustix::fs::{Mode, OFlags};
use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// Beyond this size, the entries that were used least recently go.
pub const MAX_BYTES: u64 = 64 << 20;
const MAX_ENTRY_BYTES: u64 = 8 << 20;
/// That of entries, and of those that are still being written. No other file is ever removed.
const EXTENSION: &str = "kernel";
const BLOCK_BYTES: u64 = 4096;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot open the folder {0:?}: {1}")]
    Folder(PathBuf, io::Error),
    #[error("another user could change {0:?}")]
    Shared(PathBuf),
}

/// A hash of all that decides a payload.
#[derive(Clone, Copy)]
pub struct Key(Hash);

impl Key {
    pub fn of(parts: &[&[u8]]) -> Key {
        let mut hasher = blake3::Hasher::new();
        parts.iter().for_each(|part| _ = hasher.update(blake3::hash(part).as_bytes()));
        Key(hasher.finalize())
    }

    fn seal(self, payload: &[u8]) -> Hash {
        blake3::keyed_hash(self.0.as_bytes(), payload)
    }

    /// The payload of a file, if that is whole and is this key's.
    pub fn unseal(self, file: &[u8]) -> Option<&[u8]> {
        let (seal, payload) = file.split_first_chunk::<OUT_LEN>()?;
        (self.seal(payload) == *seal).then_some(payload)
    }
}

/// What tells a program or a library from every other build of it.
pub fn build_id(file: File) -> Option<Vec<u8>> {
    Some(object::File::parse(&ReadCache::new(file)).ok()?.build_id().ok()??.to_vec())
}

pub struct Cache {
    folder: PathBuf,
    max_bytes: u64,
}

impl Cache {
    /// A missing folder is made, with that mode. Entries can be read by all who can enter it.
    pub fn open(folder: &Path, mode: u32, max_bytes: u64) -> Result<Cache, Error> {
        let made = DirBuilder::new().recursive(true).mode(mode).create(folder);
        let ways = made.and_then(|()| Ok([std::path::absolute(folder)?, folder.canonicalize()?]));
        let [given, real] = ways.map_err(|error| Error::Folder(folder.into(), error))?;
        match trust::weak_step(&given).or(trust::weak_step(&real)) {
            Some(step) => Err(Error::Shared(step.into())),
            None => Ok(Cache { folder: real, max_bytes }),
        }
    }

    fn path(&self, key: Key) -> PathBuf {
        self.folder.join(key.0.to_hex().as_str()).with_extension(EXTENSION)
    }

    pub fn get(&self, key: Key) -> Option<Vec<u8>> {
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let (file, mut bytes) = (File::from(rustix::fs::open(self.path(key), flags, Mode::empty()).ok()?), Vec::new());
        file.metadata().ok().filter(|metadata| metadata.is_file() && trust::is_private(metadata))?;
        (&file).take(MAX_ENTRY_BYTES).read_to_end(&mut bytes).ok()?;
        key.unseal(&bytes).inspect(|_| _ = file.set_modified(SystemTime::now())).map(Vec::from)
    }

    pub fn put(&self, key: Key, payload: &[u8]) -> io::Result<()> {
        if (OUT_LEN + payload.len()) as u64 > MAX_ENTRY_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let mut file = tempfile::Builder::new()
            .suffix(&format!(".{EXTENSION}"))
            .permissions(Permissions::from_mode(0o644))
            .tempfile_in(&self.folder)?;
        file.write_all(&[key.seal(payload).as_bytes(), payload].concat())?;
        file.persist(self.path(key))?;
        self.trim()
    }

    /// The entries: when each was last used, the bytes that it takes, and its file. The oldest comes first.
    pub fn entries(&self) -> io::Result<Vec<(SystemTime, u64, PathBuf)>> {
        let describe = |entry: io::Result<fs::DirEntry>| {
            let path = entry.ok()?.path();
            let metadata = fs::symlink_metadata(&path).ok().filter(|_| path.extension() == Some(EXTENSION.as_ref()))?;
            Some((metadata.modified().ok()?, metadata.len().max(1).next_multiple_of(BLOCK_BYTES), path))
        };
        let mut entries: Vec<_> = fs::read_dir(&self.folder)?.filter_map(describe).collect();
        entries.sort_unstable();
        Ok(entries)
    }

    fn trim(&self) -> io::Result<()> {
        let mut kept = 0;
        for (_, bytes, path) in self.entries()?.into_iter().rev() {
            kept += bytes;
            if kept > self.max_bytes {
                // Another process may have been quicker.
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}
