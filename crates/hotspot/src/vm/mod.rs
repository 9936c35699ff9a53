//! All that Sunda knows of JVMs, and the probes that check it.
//!
//! Updates change a JDK's insides as releases do, so nothing here asks for a version. Each module chooses among the
//! layouts that it knows by what the JVM exports, and then compares its choice with what the JVM really does.
//!
//! No kernel can run without threads, objects, fields and the JDK's private members, so Sunda stands down if one of
//! those fails. Any other [`Capability`] drops out alone.

mod allocation;
mod archives;
mod call_sites;
mod cards;
mod fields;
mod math;
pub(crate) mod members;
mod methods;
mod objects;
mod profiles;
mod releases;
mod structs;
mod threads;
mod virtual_threads;

pub use archives::is_dumping_archive;
pub use math::on_stub;
pub(crate) use methods::MethodKey;
pub(crate) use profiles::Counts;
pub(crate) use structs::Checked;
pub(crate) use structs::peek;
pub(crate) use threads::Thread;
pub(crate) use virtual_threads::Notifications;

use crate::jni::{Env, Java};
use crate::jvmti::Tool;
use crate::known::describe;
use releases::Release;
use structs::Structs;
use sunda_reason::{Capability, Reason};
use threads::ThreadLayout;

/// What must be learned about the VM before the program starts. It takes under a millisecond.
pub struct Survey {
    pub(crate) tool: Tool,
    release: Release,
    structs: Structs,
    threads: ThreadLayout,
}

impl Survey {
    /// On the main thread, when the VM has been initialized.
    pub fn new(tool: Tool, env: Env, any_jdk: bool) -> Result<Survey, Reason> {
        let release = Release::accept(&tool.property("java.vm.specification.version").unwrap_or_default(), any_jdk)?;
        let structs = Structs::read().map_err(Reason::UnexpectedJvm)?;
        if structs::symbol(c"libjdwp.so", "Agent_OnLoad").is_some() {
            return Err(Reason::Debugger);
        } else if structs.is_on("UseJVMCICompiler") {
            return Err(Reason::Graal);
        }
        Env::limit_frames(structs.number("MaxJNILocalCapacity").unwrap_or(0));
        crate::interruption::prepare(env).map_err(|thrown| Reason::UnexpectedJvm(describe(env, thrown)))?;
        let threads = ThreadLayout::find(env, &structs).map_err(Reason::UnexpectedJvm)?;
        Ok(Survey { tool, release, threads, structs })
    }

    pub fn collector(&self) -> Option<&'static str> {
        let is_used = |name: &&str| self.structs.is_on(&format!("Use{}GC", name.trim_end_matches("GC")));
        ["G1", "Parallel", "Serial", "ZGC", "Shenandoah", "Epsilon"].into_iter().find(is_used)
    }

    /// The bytes of this thread's stack that are still unused, guard pages included.
    pub fn free_stack(&self, env: Env) -> u64 {
        self.threads.of(env).free_stack()
    }
}

/// What has passed its probe.
pub(crate) struct Facts {
    pub threads: ThreadLayout,
    pub objects: objects::ObjectLayout,
    pub fields: fields::Fields,
    pub pools: members::Pools,
    pub math: math::MathRoutines,
    pub allocation: Option<allocation::Buffers>,
    pub cards: Option<cards::Cards>,
    pub methods: Option<methods::Methods>,
    pub profiles: Option<profiles::Profiles>,
    pub call_sites: Option<call_sites::CallSites>,
    /// Whether Sunda may handle the signal for a page of a file that has been cut short.
    pub may_catch_bad_pages: bool,
    /// Whether a `NullPointerException` says what was null.
    pub explains_nulls: bool,
    /// The most frames in a stack trace. Zero stands for no limit.
    pub max_trace_depth: u32,
    /// The capabilities that have not, and why.
    pub dropped: Vec<(Capability, String)>,
}

impl Facts {
    /// The helper classes must have been defined. The capability `without` is not even tried.
    pub fn find(survey: &Survey, env: Env, without: Option<Capability>) -> Checked<Facts> {
        let Survey { tool, release, ref structs, threads } = *survey;
        let thread = threads.of(env);
        let pools = members::find(env)?;
        let fields = fields::Fields::find(env, structs)?;
        let objects = objects::ObjectLayout::find(thread, structs, &fields)?;

        let mut optional = Optional { without, dropped: Vec::new() };
        let allocation = optional.find(Capability::Allocation, || allocation::Buffers::find(thread, structs, &objects));
        // The other collectors have barriers of another kind.
        let has_cards = matches!(survey.collector(), Some("G1" | "Parallel" | "Serial"));
        let find_cards = || cards::Cards::find(thread, structs, &objects, release);
        let cards = has_cards.then(|| optional.find(Capability::CardMarks, find_cards)).flatten();
        let methods = optional.find(Capability::Interpreter, || methods::Methods::find(thread, structs, &fields));
        let call_sites = optional.find(Capability::CallSites, || {
            let methods = methods.as_ref().ok_or("it needs the interpreter")?;
            call_sites::CallSites::find(thread, tool, structs, &fields, methods)
        });
        let profiles = optional.find(Capability::Profile, || {
            profiles::Profiles::find(structs, methods.ok_or("it needs the interpreter")?)
        });
        let bad_pages = optional.find(Capability::Segments, || {
            methods.as_ref().ok_or("it needs the interpreter")?;
            if structs.is_on("CheckJNICalls") {
                return Err("-Xcheck:jni would warn of Sunda's handler for SIGBUS".into());
            }
            Ok(())
        });
        Ok(Facts {
            threads,
            objects,
            fields,
            pools,
            math: math::MathRoutines::find(env, tool),
            allocation,
            cards,
            methods,
            profiles,
            call_sites,
            may_catch_bad_pages: bad_pages.is_some(),
            explains_nulls: structs.is_on("ShowCodeDetailsInExceptionMessages"),
            max_trace_depth: structs.number("MaxJavaStackTraceDepth").unwrap_or(0),
            dropped: optional.dropped,
        })
    }
}

struct Optional {
    without: Option<Capability>,
    dropped: Vec<(Capability, String)>,
}

impl Optional {
    fn find<T>(&mut self, capability: Capability, find: impl FnOnce() -> Checked<T>) -> Option<T> {
        let found = if self.without == Some(capability) { Err("the option without names it".into()) } else { find() };
        found.map_err(|why| self.dropped.push((capability, why))).ok()
    }
}

/// A collection, or a buffer that has just become full, spoils a probe. So each gets this many tries.
const TRIES: usize = 8;

/// What an experiment on the JVM's `subject` finds. The experiment gives `None` if it sees what it did not expect.
fn probe<T>(env: Env, subject: &str, mut experiment: impl FnMut() -> Java<Option<T>>) -> Checked<T> {
    for _ in 0..TRIES {
        match env.frame(&mut experiment) {
            Ok(Some(found)) => return Ok(found),
            Ok(None) => {}
            Err(thrown) => return Err(format!("Sunda's probe of the JVM's {subject} threw {}", describe(env, thrown))),
        }
    }
    Err(format!("the JVM's {subject} are not as Sunda expects"))
}
