//! The jobs that wait for the compiler, and the agent's threads that serve them. Each thread has a process of its own,
//! so a slow job holds up no other.

use super::stored::Entry;
use super::{cgroup, dumping, permit};
use crate::faults::contained;
use crate::state::{agent, beside_agent};
use parking_lot::{Condvar, Mutex};
use std::cell::Cell;
use std::collections::VecDeque;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;
use sunda_dump::Origin;
use sunda_kernel::{Budget, Reply};
use sunda_reason::Reason;
use sunda_wire::{COMPILER_BYTES, Compiler};

/// A thread and its process end when they have had no work for this long.
const IDLE: Duration = Duration::from_secs(10);
const MAX_THREADS: usize = 4;

/// It is called on a thread that the JVM does not know.
pub trait Client: Send {
    /// The compiler has had so much more time on a processor.
    fn pay(&self, time: Duration);

    /// Not so if a GPU's driver loads the kernel, which may take long or hang.
    fn receives_at_once(&self) -> bool;

    fn receive(self: Box<Self>, finished: Finished);
}

pub struct Task {
    pub origin: Origin,
    pub budget: Option<Budget>,
    /// That of the region. A race that was lost for other sizes says nothing.
    pub size_class: u32,
    pub client: Box<dyn Client>,
}

pub struct Finished {
    pub origin: Origin,
    pub reply: Reply,
    /// The compiler's time on a processor, unless the cache had the answer.
    pub took: Option<Duration>,
    pub entry: Option<Entry>,
}

struct Queue {
    tasks: VecDeque<Task>,
    threads: usize,
    idle: usize,
}

static QUEUE: Mutex<Queue> = Mutex::new(Queue { tasks: VecDeque::new(), threads: 0, idle: 0 });
static ARRIVED: Condvar = Condvar::new();

pub fn submit(task: Task) {
    let mut queue = QUEUE.lock();
    // Two jobs at once would both count on the same share.
    let most = if agent().options.compiler_share.is_some() { 1 } else { MAX_THREADS };
    if queue.tasks.len() >= queue.idle && queue.threads < most && in_background(serve) {
        queue.threads += 1;
    }
    if queue.threads == 0 {
        drop(queue);
        let reply = Err(Reason::NoResources("no thread can be started".into()));
        return task.client.receive(Finished { origin: task.origin, reply, took: Some(Duration::ZERO), entry: None });
    }
    queue.tasks.push_back(task);
    ARRIVED.notify_one();
}

/// Says whether a thread has started.
pub fn in_background(work: impl FnOnce() + Send + 'static) -> bool {
    std::thread::Builder::new().name("sunda".into()).spawn(|| _ = contained(work)).is_ok()
}

fn serve() {
    let program = beside_agent(sunda_wire::PROGRAM);
    let mut compiler = None;
    let mut next = next_task(false);
    while let Some(task) = next {
        let find_entry = || contained(|| Entry::of(&task.origin.job, task.size_class, &program)).ok().flatten();
        let entry = if agent().options.observe { None } else { find_entry() };
        let (reply, took) = contained(|| fetch(&task, entry, &program, &mut compiler))
            .unwrap_or_else(|fault| (Err(fault), Some(Duration::ZERO)));
        // The client may ask for its next kernel as soon as it has this one, and that needs no further process.
        let counts_as_idle = task.client.receives_at_once();
        QUEUE.lock().idle += usize::from(counts_as_idle);
        _ = contained(|| task.client.receive(Finished { origin: task.origin, reply, took, entry }));
        next = next_task(counts_as_idle);
    }
}

/// `None` if the thread is to end.
fn next_task(counts_as_idle: bool) -> Option<Task> {
    let mut queue = QUEUE.lock();
    queue.idle += usize::from(!counts_as_idle);
    ARRIVED.wait_while_for(&mut queue, |queue| queue.tasks.is_empty(), IDLE);
    queue.idle -= 1;
    let task = queue.tasks.pop_front();
    queue.threads -= usize::from(task.is_none());
    task
}

/// See [`Finished`].
fn fetch(
    task: &Task,
    entry: Option<Entry>,
    program: &Path,
    compiler: &mut Option<Compiler>,
) -> (Reply, Option<Duration>) {
    if let Some(reply) = entry.and_then(|entry| entry.get(task.budget)) {
        return (reply, None);
    }
    let took = Cell::new(Duration::ZERO);
    let pay = |time| {
        took.set(took.get() + time);
        task.client.pay(time);
    };
    let reply = dumping::around(&task.origin, |reader| {
        let mut running = compiler.take().map_or_else(|| start(program), Ok)?;
        let reply = running.compile_within(&task.origin.job, task.budget, permit::now(), reader, &pay);
        // After a fault, nothing in the process can be trusted.
        if !running.has_ended() && !reply.as_ref().is_err_and(Reason::is_fault) {
            *compiler = Some(running);
        }
        reply
    });
    entry.inspect(|entry| entry.put(&reply));
    (reply, Some(took.get()))
}

fn start(program: &Path) -> Result<Compiler, Reason> {
    if cgroup::free_memory().is_some_and(|free| free < COMPILER_BYTES) {
        return Err(Reason::MemoryLimit(COMPILER_BYTES >> 20));
    }
    let is_logging = log::max_level() != log::LevelFilter::Off;
    Compiler::start(program, if is_logging { Stdio::inherit() } else { Stdio::null() })
}
