//! What the agent does first, whoever has loaded it.

use crate::regions::devices;
use crate::report::saving;
use crate::state::{Agent, beside_agent};
use crate::{archives, events, switch};
use jvmti_bindings::sys::jni::JavaVM;
use sunda_hotspot::{Env, Tool};
use sunda_options::{Options, OptionsError};
use sunda_reason::Reason;
use sunda_report::Report;

/// There is an environment if the JVM is running already. After an error, the JVM is as it was.
///
/// # Safety
/// `vm` must be the JVM's, which is loading this library.
pub unsafe fn load(vm: *mut JavaVM, options: &[u8], running: Option<Env>) -> Result<(), OptionsError> {
    // The program's standard error is its own.
    std::panic::set_hook(Box::new(|_| {}));
    sunda_wire::start_log();
    let options = Options::from_environment()?.with_text(options)?;
    options.check()?;
    let options = options.in_effect();
    options.set_up_devices(&beside_agent(""));
    devices::require(options.device)?;
    // SAFETY: the caller vouches for `vm`, and the callbacks contain their panics.
    let Some(tool) = (unsafe { Tool::new(vm, &events::callbacks(), running.is_some()) }) else {
        let reason = Reason::UnexpectedJvm("this JVM lacks the JVMTI that Sunda needs".into());
        saving::finish(&options, &Report::stood_down(&reason));
        return Ok(());
    };
    switch::install();
    events::listen(Agent::install(options, tool));
    match running {
        Some(env) => events::start(env),
        None => archives::restore_library_path(tool),
    }
    Ok(())
}
