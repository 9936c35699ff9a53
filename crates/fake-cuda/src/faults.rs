//! What the environment asks to go wrong.

use crate::Error;
use std::env;
use std::process::Command;
use std::str::FromStr;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

pub fn setting<T: FromStr>(name: &str) -> Option<T> {
    Some(env::var(name).ok()?.parse().unwrap_or_else(|_| panic!("{name} is wrong")))
}

/// The kind of each: `usual`, `old`, `display`, `exclusive`, or `taken` by another process in exclusive mode.
pub fn devices() -> Vec<String> {
    setting("FAKE_CUDA_DEVICES").unwrap_or_else(|| String::from("usual")).split(',').map(String::from).collect()
}

/// Fails if `FAKE_CUDA_FAIL` names the function, once `FAKE_CUDA_FAIL_AFTER` calls of it have succeeded.
pub fn check(function: &str) -> Result<(), Error> {
    static FAILING: LazyLock<Option<String>> = LazyLock::new(|| setting("FAKE_CUDA_FAIL"));
    static CALLS: AtomicU64 = AtomicU64::new(0);
    let is_due = || CALLS.fetch_add(1, Ordering::Relaxed) >= setting("FAKE_CUDA_FAIL_AFTER").unwrap_or(0);
    match function {
        _ if FAILING.as_deref() != Some(function) || !is_due() => Ok(()),
        "cuInit" => Err(Error::NoDevice),
        _ => Err(Error::LaunchFailed),
    }
}

/// As `FAKE_CUDA_COMPILER` says.
pub fn break_compiler() {
    match setting::<String>("FAKE_CUDA_COMPILER").as_deref() {
        None => {}
        Some("crash") => std::process::abort(),
        Some("hang") => loop {
            std::thread::park();
        },
        Some(other) => panic!("no compiler can {other}"),
    }
}

/// NVIDIA's assembler must accept the text too, if `FAKE_CUDA_PTXAS` says where it is.
pub fn assemble(ptx: &str) -> Result<(), String> {
    let Some(ptxas) = env::var_os("FAKE_CUDA_PTXAS") else { return Ok(()) };
    let run = || {
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("k.ptx"), ptx)?;
        Command::new(ptxas).args(["-arch=sm_90", "-O0", "--warning-as-error", "k.ptx"]).current_dir(&folder).output()
    };
    let output = run().map_err(|error| format!("cannot run ptxas: {error}"))?;
    output.status.success().then_some(()).ok_or(String::from_utf8_lossy(&output.stderr).into())
}
