//! `libsunda.so`, the JVMTI agent. It hooks the stream library, decides for each slice of a stream whether Java or a
//! kernel runs it, has kernels compiled, and writes the report. No panic leaves it.

mod archives;
mod cgroup;
mod chain;
mod compiler;
mod directory;
mod driver;
mod dumping;
mod eviction;
mod faults;
mod figures;
mod hook;
mod kernels;
mod leaf;
mod loaded;
mod meter;
mod naming;
mod natives;
mod nesting;
mod offload;
mod perf;
mod policy;
mod prepared;
mod report;
mod saving;
mod scopes;
mod site;
mod slice;
mod stored;
mod why;

use jvmti_bindings::sys::jni::JavaVM;
use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::time::Instant;
use sunda_hotspot::{Checked, Env, Jvm, Survey, Tool, Unwound};
use sunda_kernel::{Options, panic_text};

struct Agent {
    options: Options,
    tool: Tool,
    started: Instant,
    /// The main class or the jar, and the JDK's version.
    identity: [Option<String>; 2],
    survey: OnceLock<Survey>,
    /// Tested when it is first needed.
    jvm: OnceLock<Option<&'static Jvm>>,
    /// Why Sunda does nothing in this JVM.
    stood_down: OnceLock<String>,
    has_seen_redefinition: AtomicBool,
}

static AGENT: OnceLock<Agent> = OnceLock::new();

fn agent() -> &'static Agent {
    AGENT.get().expect("the JVM calls nothing before the agent is loaded")
}

impl Agent {
    fn or_stand_down<T>(&self, result: Checked<T>) -> Option<T> {
        result.map_err(|why| self.stood_down.set(why)).ok()
    }

    fn jvm(&'static self, env: Env) -> Option<&'static Jvm> {
        *self.jvm.get_or_init(|| {
            let survey = self.survey.get()?;
            let probe = || Jvm::new(survey, env, self.options.without, &self.has_seen_redefinition);
            let tested = env.frame(|| Ok(contained(probe).flatten()));
            self.or_stand_down(tested.ok()?)
        })
    }

    fn free_stack(&self, env: Env) -> u64 {
        self.survey.get().map_or(0, |survey| survey.free_stack(env))
    }
}

/// Turns a panic into its message, which the report gets too.
fn contained<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| match payload.downcast_ref::<Unwound>() {
        Some(Unwound) => "the JVM threw an exception at the compiler".into(),
        None => faults::note(&panic_text(&*payload)),
    })
}

/// # Safety
/// Only the JVM calls this.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn Agent_OnLoad(vm: *mut JavaVM, options: *const c_char, _: *mut c_void) -> i32 {
    if AGENT.get().is_some() {
        return 0;
    }
    // The program's standard error is its own.
    std::panic::set_hook(Box::new(|_| {}));
    // SAFETY: the JVM passes a string or null.
    let text = if options.is_null() { c"" } else { unsafe { CStr::from_ptr(options) } };
    let load = || {
        let options = Options::from_environment().and_then(|options| options.with_text(text.to_bytes()));
        let options =
            options.and_then(|options| options.check().and_then(|()| offload::check(options.device)).map(|()| options));
        let options = options.map_err(|error| error.to_string())?;
        // SAFETY: the JVM passed `vm`, and the callbacks contain their panics.
        let Some(tool) = (unsafe { Tool::new(vm, &hook::callbacks()) }) else {
            saving::finish(&options, &sunda_report::Report::stood_down("this JVM lacks the JVMTI that Sunda needs"));
            return Ok(());
        };
        archives::restore_library_path(tool);
        let (started, identity) = (Instant::now(), report::identity(tool));
        let (survey, jvm, stood_down, has_seen_redefinition) = Default::default();
        let new = Agent { options, tool, started, identity, survey, jvm, stood_down, has_seen_redefinition };
        hook::listen(AGENT.get_or_init(|| new));
        Ok(())
    };
    contained(load).flatten().map_or_else(
        |why| {
            eprintln!("sunda: {why}");
            std::process::exit(2)
        },
        |()| 0,
    )
}
