//! The link to the compiler process. LLVM runs there, so that its faults cannot take the JVM down.

use crate::stored::Entry;
use crate::{agent, cgroup, dumping};
use std::ffi::{CStr, OsStr};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::mpsc::{self, Receiver, SendError, Sender};
use std::time::{Duration, Instant};
use sunda_kernel::{
    COMPILER_BYTES, COMPILER_COMMAND, COMPILER_TIME, DUMP_VARIABLE, Failure, Job, Origin, Reply, receive, send,
};

/// The process ends when it has had no work for this long.
const IDLE: Duration = Duration::from_secs(10);

type Task = (Origin, Box<dyn FnOnce(Origin, Reply, Option<Duration>) + Send>);

/// Calls `done` on the agent's own thread, which the JVM does not know. It also gets the time that the compiler took,
/// unless the cache had the kernel.
pub fn submit(origin: Origin, done: impl FnOnce(Origin, Reply, Option<Duration>) + Send + 'static) {
    static QUEUE: LazyLock<Sender<Task>> = LazyLock::new(|| {
        let (sender, tasks) = mpsc::channel();
        _ = std::thread::Builder::new().name("sunda".into()).spawn(move || serve(&tasks));
        sender
    });
    if let Err(SendError((origin, done))) = QUEUE.send((origin, Box::new(done))) {
        done(origin, Err(Failure::fault("no thread can be started")), None);
    }
}

fn serve(tasks: &Receiver<Task>) {
    let (program, mut process) = (beside_agent("sunda"), None);
    loop {
        let task = tasks.recv_timeout(IDLE).or_else(|_| {
            process = None;
            tasks.recv()
        });
        let Ok((origin, done)) = task else { return };
        let work = || {
            let (entry, start) = (Entry::of(&origin.job, &program), Instant::now());
            if let Some(compiled) = entry.as_ref().and_then(Entry::get) {
                return (Ok(compiled), None);
            }
            let running = process.take().map_or_else(|| Process::start(&program), Ok);
            let reply = dumping::around(&origin, || {
                let reply = running.and_then(|running| process.insert(running).compile(&origin.job));
                reply.unwrap_or_else(|error| Err(Failure::fault(error)))
            });
            match (&reply, entry) {
                (Ok(compiled), Some(entry)) => entry.put(compiled),
                // It may have ended, so the next job gets a new one.
                (Err(_), _) => process = None,
                _ => {}
            }
            (reply, Some(start.elapsed()))
        };
        let (reply, took) = crate::contained(work).unwrap_or_else(|why| (Err(Failure::Refusal(why)), None));
        _ = crate::contained(|| done(origin, reply, took));
    }
}

struct Process(Child, UnixStream);

impl Process {
    fn start(program: &Path) -> io::Result<Process> {
        if cgroup::free_memory().is_some_and(|free| free < COMPILER_BYTES) {
            let needed = COMPILER_BYTES >> 20;
            return Err(io::Error::other(format!("it may need {needed} MiB, and the cgroup's memory limit is nearer")));
        }
        // It keeps to its time limit by itself, unless it has been stopped.
        let ((ours, theirs), patience) = (UnixStream::pair()?, Some(COMPILER_TIME + COMPILER_TIME / 4));
        ours.set_read_timeout(patience).and_then(|()| ours.set_write_timeout(patience))?;
        // In a group of its own, it does not get the signals that a terminal sends the program.
        let mut command = Command::new(program);
        command
            .arg(COMPILER_COMMAND)
            .envs(agent().options.dump.iter().map(|path| (DUMP_VARIABLE, path)))
            .process_group(0)
            .stdin(OwnedFd::from(theirs.try_clone()?))
            .stdout(OwnedFd::from(theirs))
            .stderr(Stdio::null());
        command
            .spawn()
            .map(|child| Process(child, ours))
            .map_err(|error| io::Error::other(format!("cannot start {program:?}: {error}")))
    }

    fn compile(&mut self, job: &Job) -> io::Result<Reply> {
        send(job, &mut self.1)
            .and_then(|()| receive(&mut self.1))
            .map_err(|_| io::Error::other("its process gave no answer"))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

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
