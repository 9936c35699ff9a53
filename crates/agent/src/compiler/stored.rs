//! This JVM's view of the kernel cache: where it is, and what beside the job decides a kernel.

use crate::state::agent;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::sync::OnceLock;
use sunda_cache::{Cache, Key, MAX_BYTES, build_id};
use sunda_kernel::{Compiled, Job};
use sunda_options::CachePlace;
use sunda_reason::Reason;
use sunda_wire::{receive, send};

static STORE: OnceLock<Result<Store, Reason>> = OnceLock::new();

struct Store {
    cache: Cache,
    /// The compiler's build, and the processor that it compiles for.
    maker: Vec<u8>,
}

/// The place of one job's kernel.
pub struct Entry(&'static Cache, Key);

impl Entry {
    pub fn of(job: &Job, compiler: &Path) -> Option<Entry> {
        let Store { cache, maker } = STORE.get_or_init(|| open(compiler)).as_ref().ok()?;
        let mut bytes = Vec::new();
        send(job, &mut bytes).ok().map(|()| Entry(cache, Key::of(&[maker, &bytes])))
    }

    pub fn get(&self) -> Option<Compiled> {
        receive(&mut self.0.get(self.1)?.as_slice()).ok()
    }

    /// The cache may be read-only or full.
    pub fn put(&self, compiled: &Compiled) {
        let mut bytes = Vec::new();
        _ = send(compiled, &mut bytes).and_then(|()| self.0.put(self.1, &bytes));
    }
}

/// Why the cache is not used, once a kernel has been looked for.
pub fn reason() -> Option<&'static Reason> {
    STORE.get()?.as_ref().err()
}

fn open(compiler: &Path) -> Result<Store, Reason> {
    let options = &agent().options;
    if options.dump.is_some() {
        return Err(Reason::Dumping);
    }
    let folder = options.cache.folder()?;
    // Root may fill a folder that is named, for the users of an image.
    let mode = if options.cache == CachePlace::Usual { 0o700 } else { 0o755 };
    let missing =
        |error: io::Error| Reason::CompilerMissing { program: format!("{compiler:?}"), cause: error.to_string() };
    let build = build_id(File::open(compiler).map_err(missing)?)
        .ok_or(Reason::UnusableCache(format!("cannot read the build ID of {compiler:?}")))?;
    let cache = Cache::open(&folder, mode, MAX_BYTES).map_err(|error| match error {
        sunda_cache::Error::Shared(path) => Reason::SharedCache(format!("{path:?}")),
        sunda_cache::Error::Folder(..) => Reason::UnusableCache(error.to_string()),
    })?;
    Ok(Store { cache, maker: [build, processor()].concat() })
}

/// The lines that give its model and its features.
fn processor() -> Vec<u8> {
    const NAMES: [&str; 4] = ["vendor_id", "cpu family", "model\t", "flags"];
    let lines = File::open("/proc/cpuinfo").into_iter().flat_map(|file| BufReader::new(file).lines());
    let first = lines.map_while(Result::ok).take_while(|line| !line.is_empty());
    first.filter(|line| NAMES.iter().any(|name| line.starts_with(name))).flat_map(String::into_bytes).collect()
}
