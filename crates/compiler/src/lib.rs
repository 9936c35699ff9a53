//! The compiler's process. It serves one client on its standard streams, and ends when that closes them, or when a job
//! takes too much time or memory. This is the only crate that links LLVM.

mod llvm;

use std::fmt::Display;
use std::io;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{process, thread};
use sunda_devices::Target;
use sunda_kernel::{Dump, Job, Reply};
use sunda_reason::Reason;
use sunda_wire::{Answer, COMPILER_BYTES, COMPILER_TIME, Request, panic_text, receive, send};

const STACK_BYTES: usize = 256 << 20;
/// Its memory is looked at this often, and is taken to grow by no more than this in between.
const WATCH: Duration = Duration::from_millis(5);
const GROWTH_BYTES: u64 = 16 << 20;

/// # Safety
/// The process must have opened no file yet, since this closes all but the standard streams.
pub unsafe fn serve() -> io::Result<()> {
    // The JVM's files and sockets are inherited, and must not stay open here after the program has closed them.
    // SAFETY: the caller vouches that nothing here owns them.
    unsafe { close_fds::close_open_fds(3, &[]) };
    // It must not outlive a JVM that ends during a job. The thread that started it lasts as long as that JVM.
    rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
    // If memory runs out all the same, this process should go and not the JVM.
    _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    sunda_wire::start_log();
    while let Ok(request) = receive(&mut io::stdin().lock()) {
        answer(request)?;
    }
    Ok(())
}

/// A worker compiles, while this thread watches the limits.
fn answer(request: Request<Job>) -> io::Result<()> {
    let start = Instant::now();
    let (sender, receiver) = mpsc::channel();
    let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || _ = sender.send(compile(request)))?;
    let reply = loop {
        match (receiver.recv_timeout(WATCH), excess(start)) {
            (Ok(reply), _) => break reply,
            (Err(RecvTimeoutError::Disconnected), _) => {
                break Err(Reason::CompilerFault(panic_text(&*worker.join().err().unwrap_or(Box::new(())))));
            }
            (Err(RecvTimeoutError::Timeout), Some(excess)) => {
                // The lock is kept, so that the worker sends no form behind the reply.
                let mut output = io::stdout().lock();
                send(&Answer::Reply(Box::new(Err(excess))), &mut output)?;
                process::exit(1);
            }
            (Err(RecvTimeoutError::Timeout), None) => {}
        }
    };
    send(&Answer::Reply(Box::new(reply)), &mut io::stdout().lock())
}

/// The limit that the job which began at `start` has reached.
fn excess(start: Instant) -> Option<Reason> {
    // The peak that `getrusage` gives is inherited from the JVM.
    let pages = std::fs::read_to_string("/proc/self/statm").ok().and_then(|text| text.split(' ').nth(1)?.parse().ok());
    if pages.unwrap_or(0u64) * rustix::param::page_size() as u64 + GROWTH_BYTES > COMPILER_BYTES {
        Some(Reason::CompilerLimit(format!("it needed more than {} MiB", COMPILER_BYTES >> 20)))
    } else if start.elapsed() > COMPILER_TIME {
        Some(Reason::CompilerLimit(format!("it took more than {COMPILER_TIME:?}")))
    } else {
        None
    }
}

fn compile(Request { job, wants_forms }: Request<Job>) -> Reply {
    let target = Target::named(&job.device).ok_or(Reason::compiler_fault("it does not know the device"))?;
    let send_form = |name: &str, form: &dyn Display| {
        let form = Answer::Form { name: name.into(), text: form.to_string() };
        _ = send(&form, &mut io::stdout().lock());
    };
    target.back_end()(job, &llvm::Linked, Dump(wants_forms.then_some(&send_form)))
}
