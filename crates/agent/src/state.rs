//! What the agent knows about the JVM that it runs in.

use crate::faults::contained;
use jvmti_bindings::sys::jvmti::JVMTI_EVENT_CLASS_FILE_LOAD_HOOK;
use parking_lot::Mutex;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};
use sunda_bytecode::LOOPS_CLASS;
use sunda_hotspot::{Env, Jvm, Survey, Tool, describe};
use sunda_options::Options;
use sunda_reason::Reason;

pub struct Agent {
    pub options: Options,
    pub tool: Tool,
    pub started: Instant,
    /// The main class or the jar.
    pub program: Option<String>,
    pub jdk_version: Option<String>,
    pub survey: OnceLock<Survey>,
    /// Tested when it is first needed.
    pub jvm: OnceLock<Option<&'static Jvm>>,
    /// Why Sunda does nothing in this JVM.
    pub stood_down: OnceLock<Reason>,
    has_seen_redefinition: AtomicBool,
    redefinitions: AtomicU64,
    /// Whether class files are listened for.
    watches_class_files: Mutex<bool>,
    /// In nanoseconds: how long the program has waited for the agent to start and to patch the JDK.
    start_up: AtomicU64,
}

static AGENT: OnceLock<Agent> = OnceLock::new();

pub fn agent() -> &'static Agent {
    AGENT.get().expect("the JVM calls nothing before the agent is loaded")
}

impl Agent {
    pub fn is_installed() -> bool {
        AGENT.get().is_some()
    }

    pub fn install(options: Options, tool: Tool) -> &'static Agent {
        AGENT.get_or_init(|| Agent {
            options,
            tool,
            started: Instant::now(),
            program: program(tool),
            jdk_version: jdk_version(tool),
            survey: OnceLock::new(),
            jvm: OnceLock::new(),
            stood_down: OnceLock::new(),
            has_seen_redefinition: AtomicBool::new(false),
            redefinitions: AtomicU64::new(0),
            watches_class_files: Mutex::new(false),
            start_up: AtomicU64::new(0),
        })
    }

    /// Sunda stands down if the work fails or panics.
    pub fn or_stand_down<T>(&self, work: impl FnOnce() -> Result<T, Reason>) -> Option<T> {
        let stand_down = |reason| {
            log::debug!("standing down: {reason}");
            _ = self.stood_down.set(reason);
        };
        contained(work).flatten().map_err(stand_down).ok()
    }

    pub fn jvm(&'static self, env: Env) -> Option<&'static Jvm> {
        *self.jvm.get_or_init(|| {
            let survey = self.survey.get()?;
            let probe = || {
                define_helpers(env, |name| name.starts_with("java/lang/invoke/") && !name.starts_with(LOOPS_CLASS))?;
                Jvm::new(survey, env, self.options.without, &self.has_seen_redefinition)
            };
            env.frame(|| Ok(self.or_stand_down(probe))).ok()?
        })
    }

    /// The same, if it has been tested.
    pub fn probed_jvm(&self) -> Option<&'static Jvm> {
        self.jvm.get().copied().flatten()
    }

    /// A class is about to be given other code.
    pub fn note_redefinition(&self) {
        self.has_seen_redefinition.store(true, Release);
        self.redefinitions.fetch_add(1, Relaxed);
    }

    pub fn has_seen_redefinition(&self) -> bool {
        self.has_seen_redefinition.load(Acquire)
    }

    pub fn redefinitions(&self) -> u64 {
        self.redefinitions.load(Relaxed)
    }

    /// From now on. That slows the loading of every class, so it waits until it is needed.
    pub fn watch_class_files(&self) {
        let mut watches = self.watches_class_files.lock();
        if !std::mem::replace(&mut *watches, true) {
            self.tool.listen(JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, true);
        }
    }

    /// At least while `work` runs.
    pub fn watching_class_files<T>(&self, work: impl FnOnce() -> T) -> T {
        self.tool.listen(JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, true);
        let result = work();
        let watches = self.watches_class_files.lock();
        self.tool.listen(JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, *watches);
        result
    }

    /// For work that the program waits for, once.
    pub fn starting_up<T>(&self, work: impl FnOnce() -> T) -> T {
        let began = Instant::now();
        let before = self.start_up.load(Relaxed);
        let result = work();
        self.start_up.store(before + began.elapsed().as_nanos() as u64, Relaxed);
        result
    }

    pub fn start_up(&self) -> Duration {
        Duration::from_nanos(self.start_up.load(Relaxed))
    }

    pub fn free_stack(&self, env: Env) -> u64 {
        self.survey.get().map_or(0, |survey| survey.free_stack(env))
    }
}

/// Adds some of Sunda's classes to the JDK, by their names.
pub fn define_helpers(env: Env, is_wanted: fn(&str) -> bool) -> Result<(), Reason> {
    let mut classes = sunda_helpers::CLASSES.iter().filter(|(name, _)| is_wanted(name));
    let defined =
        classes.try_for_each(|(name, bytes)| env.define_boot_class(name, bytes).map(|class| env.delete(class)));
    defined
        .map_err(|thrown| Reason::UnexpectedJvm(format!("the JVM refuses Sunda's classes: {}", describe(env, thrown))))
}

fn program(tool: Tool) -> Option<String> {
    let command = tool.property("sun.java.command").unwrap_or_default();
    // A jar's path may have spaces.
    let jar = tool.property("java.class.path").filter(|path| path.ends_with(".jar") && command.starts_with(path));
    jar.or(command.split_whitespace().next().map(String::from))
}

fn jdk_version(tool: Tool) -> Option<String> {
    let release = tool.property("java.vm.specification.version")?;
    // Before JDK 9, HotSpot had numbers of its own.
    let build = tool.property("java.vm.version").filter(|build| build.starts_with(&release));
    Some(build.unwrap_or(release))
}

/// The path of a file in this library's folder.
pub fn beside_agent(name: &str) -> PathBuf {
    // SAFETY: the address is in this library, so `dladdr` gives its name.
    let library = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(beside_agent as *const libc::c_void, &mut info) == 0 {
            c"/"
        } else {
            CStr::from_ptr(info.dli_fname)
        }
    };
    Path::new(OsStr::from_bytes(library.to_bytes())).with_file_name(name)
}
