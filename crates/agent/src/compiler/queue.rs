//! The jobs that wait for the compiler, and the agent's thread that serves them.

use super::stored::Entry;
use super::{cgroup, dumping};
use crate::faults::contained;
use crate::state::beside_agent;
use std::path::Path;
use std::process::Stdio;
use std::sync::mpsc::{self, Receiver, SendError, Sender};
use std::time::{Duration, Instant};
use sunda_dump::Origin;
use sunda_kernel::Reply;
use sunda_reason::Reason;
use sunda_wire::{COMPILER_BYTES, Compiler};

/// The process ends when it has had no work for this long.
const IDLE: Duration = Duration::from_secs(10);

pub struct Finished {
    pub origin: Origin,
    pub reply: Reply,
    /// The compiler's time, unless the cache had the kernel.
    pub took: Option<Duration>,
}

struct Task {
    origin: Origin,
    done: Box<dyn FnOnce(Finished) + Send>,
}

/// Calls `done` on the agent's own thread, which the JVM does not know.
pub fn submit(origin: Origin, done: impl FnOnce(Finished) + Send + 'static) {
    static QUEUE: parking_lot::Mutex<Option<Sender<Task>>> = parking_lot::Mutex::new(None);
    let mut queue = QUEUE.lock();
    let sender = queue.get_or_insert_with(|| {
        let (sender, tasks) = mpsc::channel();
        _ = std::thread::Builder::new().name("sunda".into()).spawn(move || serve(&tasks));
        sender
    });
    if let Err(SendError(Task { origin, done })) = sender.send(Task { origin, done: Box::new(done) }) {
        // The next job tries again to start the thread.
        *queue = None;
        drop(queue);
        let reply = Err(Reason::NoResources("no thread can be started".into()));
        done(Finished { origin, reply, took: Some(Duration::ZERO) });
    }
}

fn serve(tasks: &Receiver<Task>) {
    let program = beside_agent(sunda_wire::PROGRAM);
    let mut compiler = None;
    loop {
        let task = tasks.recv_timeout(IDLE).or_else(|_| {
            compiler = None;
            tasks.recv()
        });
        let Ok(Task { origin, done }) = task else { return };
        let (reply, took) = contained(|| fetch(&origin, &program, &mut compiler))
            .unwrap_or_else(|fault| (Err(fault), Some(Duration::ZERO)));
        _ = contained(|| done(Finished { origin, reply, took }));
    }
}

/// See [`Finished`].
fn fetch(origin: &Origin, program: &Path, compiler: &mut Option<Compiler>) -> (Reply, Option<Duration>) {
    let entry = Entry::of(&origin.job, program);
    if let Some(compiled) = entry.as_ref().and_then(Entry::get) {
        return (Ok(compiled), None);
    }
    let began = Instant::now();
    let reply = dumping::around(origin, |reader| {
        let mut running = compiler.take().map_or_else(|| start(program), Ok)?;
        let compiled = running.compile(&origin.job, reader)?;
        // After an error it may have ended, so only now is it kept.
        *compiler = Some(running);
        Ok(compiled)
    });
    if let (Ok(compiled), Some(entry)) = (&reply, entry) {
        entry.put(compiled);
    }
    (reply, Some(began.elapsed()))
}

fn start(program: &Path) -> Result<Compiler, Reason> {
    if cgroup::free_memory().is_some_and(|free| free < COMPILER_BYTES) {
        return Err(Reason::MemoryLimit(COMPILER_BYTES >> 20));
    }
    let is_logging = log::max_level() != log::LevelFilter::Off;
    Compiler::start(program, if is_logging { Stdio::inherit() } else { Stdio::null() })
}
