//! Which devices this machine has.

use std::sync::{LazyLock, Once, OnceLock};
use sunda_devices::Target;
use sunda_kernel::Memory;
use sunda_options::{DeviceChoice, Options, OptionsError};
use sunda_reason::Reason;

struct Search {
    target: Target,
    started: Once,
    result: OnceLock<Result<(), Reason>>,
}

fn search_for(target: Target) -> &'static Search {
    static ALL: LazyLock<Vec<Search>> = LazyLock::new(|| {
        Target::all().map(|target| Search { target, started: Once::new(), result: OnceLock::new() }).collect()
    });
    ALL.iter().find(|search| search.target == target).expect("each device has one")
}

pub fn processors() -> u32 {
    static COUNT: LazyLock<u32> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, |count| count.get() as u32));
    *COUNT
}

pub fn has_own_memory(target: Target) -> bool {
    target.capabilities().memory == Memory::Own
}

/// The one that the user has named, if it has its own memory.
pub fn named_gpu(options: &Options) -> Option<Target> {
    if let DeviceChoice::Named(target) = options.device {
        Some(target).filter(|&target| has_own_memory(target))
    } else {
        None
    }
}

/// A device that the user names must be there. One whose driver is too old is left for the report.
pub fn require(choice: DeviceChoice) -> Result<(), OptionsError> {
    let DeviceChoice::Named(target) = choice else { return Ok(()) };
    match search_for(target).result.get_or_init(|| target.find()) {
        Ok(()) | Err(Reason::OldDriver { .. }) => Ok(()),
        Err(reason) => Err(OptionsError::Missing(target, reason.clone())),
    }
}

/// A driver is slow to start, so the first call starts a search in the background.
pub fn is_found(target: Target) -> bool {
    let search = search_for(target);
    if search.result.get().is_none() {
        let find = move || search.result.set(target.find());
        search.started.call_once(|| _ = std::thread::Builder::new().name("sunda".into()).spawn(find));
    }
    matches!(search.result.get(), Some(Ok(())))
}

/// Why it is not there, if it has been looked for.
pub fn why_missing(target: Target) -> Option<Reason> {
    search_for(target).result.get()?.clone().err()
}
