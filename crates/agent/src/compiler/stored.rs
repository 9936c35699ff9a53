//! This JVM's view of the kernel cache: where it is, and what beside the job decides a kernel.

use crate::state::agent;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};
use sunda_cache::{Cache, Key, MAX_BYTES, build_id};
use sunda_kernel::{Budget, Job, Reply};
use sunda_options::CachePlace;
use sunda_reason::{Forecast, Reason};
use sunda_wire::{receive, send};

const VERDICT_LIFE: Duration = Duration::from_secs(7 * 24 * 3600);

static STORE: OnceLock<Result<Store, Reason>> = OnceLock::new();

struct Store {
    cache: Cache,
    /// The compiler's build, and the processor that it compiles for.
    maker: Vec<u8>,
}

/// The places of one job's kernel, and of the verdicts on it.
#[derive(Clone, Copy)]
pub struct Entry {
    cache: &'static Cache,
    kernel: Key,
    /// Why it was not compiled.
    refusal: Key,
    /// Whether it has lost against Java.
    race: Key,
}

/// With the time at which it was given. A later one may say that there is none.
type Verdict = Option<(Reason, SystemTime)>;

impl Entry {
    pub fn of(job: &Job, size_class: u32, compiler: &Path) -> Option<Entry> {
        let Store { cache, maker } = STORE.get_or_init(|| open(compiler)).as_ref().ok()?;
        let mut bytes = Vec::new();
        send(job, &mut bytes).ok()?;
        Some(Entry {
            cache,
            kernel: Key::of(&[maker, &bytes]),
            refusal: Key::of(&[maker, &bytes, b"refusal"]),
            race: Key::of(&[maker, &bytes, b"race", &size_class.to_le_bytes()]),
        })
    }

    /// Without a budget, no verdict counts.
    pub fn get(&self, budget: Option<Budget>) -> Option<Reply> {
        let obstacle = |key| budget.and_then(|budget| in_force(self.read(key)?, budget, SystemTime::now()));
        obstacle(self.race)
            .map(Err)
            .or_else(|| self.read(self.kernel).map(Ok))
            .or_else(|| obstacle(self.refusal).map(Err))
    }

    pub fn put(&self, reply: &Reply) {
        match reply {
            Ok(compiled) => self.write(self.kernel, compiled),
            // The next run may have another share.
            Err(Reason::CompilerShare(_)) => {}
            Err(reason) if reason.forecast().is_some() || matches!(reason, Reason::CompilerLimit(_)) => {
                self.write(self.refusal, &Some((reason, SystemTime::now())));
            }
            Err(_) => {}
        }
    }

    /// The kernel has lost with this speed, or has won.
    pub fn note_race(&self, loss: Option<Forecast>) {
        if loss.is_some() || self.read::<Verdict>(self.race).flatten().is_some() {
            self.write(self.race, &loss.map(|forecast| (Reason::LostBefore(forecast), SystemTime::now())));
        }
    }

    fn read<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        receive(&mut self.cache.get(key)?.as_slice()).ok()
    }

    /// The cache may be read-only or full.
    fn write(&self, key: Key, payload: &impl Serialize) {
        let mut bytes = Vec::new();
        _ = send(payload, &mut bytes).and_then(|()| self.cache.put(key, &bytes));
    }
}

/// The reason, unless it has expired or the region can pay its way past it.
fn in_force(verdict: Verdict, budget: Budget, now: SystemTime) -> Option<Reason> {
    let (reason, given) = verdict?;
    let is_fresh = now.duration_since(given).is_ok_and(|age| age < VERDICT_LIFE);
    let is_paid = reason.forecast().is_some_and(|forecast| budget.covers(forecast));
    if is_fresh && !is_paid { Some(reason) } else { None }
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
    let lines = File::open("/proc/cpuinfo").into_iter().flat_map(|file| BufReader::new(file).lines());
    let first = lines.map_while(Result::ok).take_while(|line| !line.is_empty());
    first
        .filter(|line| sunda_platform::HOST.model_lines.iter().any(|name| line.starts_with(name)))
        .flat_map(String::into_bytes)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verdict_expires_and_yields_to_a_region_that_can_pay() {
        let given = SystemTime::UNIX_EPOCH + VERDICT_LIFE;
        let reason =
            Reason::LostBefore(Forecast { speed: 80, cost: Duration::from_millis(150), ..Forecast::default() });
        let holds = |so_far, now| {
            in_force(Some((reason.clone(), given)), Budget { so_far, ..Budget::default() }, now).is_some()
        };
        assert!(holds(1.0, given + VERDICT_LIFE / 2));
        assert!(!holds(100.0, given + VERDICT_LIFE / 2));
        assert!(!holds(1.0, given + VERDICT_LIFE));
        // The clock has been set back.
        assert!(!holds(1.0, SystemTime::UNIX_EPOCH));
    }
}
