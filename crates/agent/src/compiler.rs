//! The link to the compiler process. LLVM runs there, so that its faults cannot take the JVM down.

use std::ffi::{CStr, OsStr};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::mpsc::{self, Receiver, SendError, Sender};
use std::time::Duration;
use sunda_kernel::{COMPILER_COMMAND, Failure, Job, Reply, receive, send};

/// The process ends when it has had no work for this long.
const IDLE: Duration = Duration::from_secs(10);

type Task = (Job, Box<dyn FnOnce(Reply) + Send>);

/// Calls `done` on the agent's own thread, which the JVM does not know.
pub fn submit(job: Job, done: impl FnOnce(Reply) + Send + 'static) {
    static QUEUE: LazyLock<Sender<Task>> = LazyLock::new(|| {
        let (sender, tasks) = mpsc::channel();
        _ = std::thread::Builder::new().name("sunda".into()).spawn(move || serve(&tasks));
        sender
    });
    if let Err(SendError((_, done))) = QUEUE.send((job, Box::new(done))) {
        done(Err(Failure::fault("no thread can be started")));
    }
}

fn serve(tasks: &Receiver<Task>) {
    let mut process = None;
    loop {
        let task = tasks.recv_timeout(IDLE).or_else(|_| {
            process = None;
            tasks.recv()
        });
        let Ok((job, done)) = task else { return };
        let reply =
            process.take().map_or_else(Process::start, Ok).and_then(|running| process.insert(running).compile(&job));
        // It may have ended, so the next job gets a new one.
        process.take_if(|_| !matches!(reply, Ok(Ok(_))));
        _ = crate::contained(|| done(reply.unwrap_or_else(|error| Err(Failure::fault(error)))));
    }
}

struct Process(Child);

impl Process {
    fn start() -> io::Result<Process> {
        let program = beside_agent("sunda");
        // In a group of its own, it does not get the signals that a terminal sends the program.
        let mut command = Command::new(&program);
        command
            .arg(COMPILER_COMMAND)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        command.spawn().map(Process).map_err(|error| io::Error::other(format!("cannot start {program:?}: {error}")))
    }

    fn compile(&mut self, job: &Job) -> io::Result<Reply> {
        let (input, output) = self.0.stdin.as_mut().zip(self.0.stdout.as_mut()).ok_or(io::ErrorKind::BrokenPipe)?;
        send(job, input).and_then(|()| receive(output)).map_err(|_| io::Error::other("its process ended"))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn beside_agent(name: &str) -> PathBuf {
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
