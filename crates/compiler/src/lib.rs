//! The compiler's process. It serves one client on its standard streams, and ends when that closes them, or when a job
//! takes too much time or memory. This is the only crate that links LLVM.

mod limits;
mod llvm;

use limits::{Limits, processor_time};
use std::fmt::Display;
use std::io;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{process, thread};
use sunda_devices::Target;
use sunda_kernel::{Dump, Job, Reply};
use sunda_reason::Reason;
use sunda_wire::{Answer, Request, panic_text, receive, send};

const STACK_BYTES: usize = 256 << 20;
/// The limits are looked at this often, and the client gets a bill this often.
const WATCH: Duration = Duration::from_millis(5);
const BILLING: Duration = Duration::from_millis(50);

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
    // The first job pays for starting the process.
    let mut billed = Duration::ZERO;
    while let Ok(request) = receive(&mut io::stdin().lock()) {
        answer(request, &mut billed)?;
    }
    Ok(())
}

/// A worker compiles, while this thread watches the limits. The client has paid for so much of the process's time.
fn answer(request: Request<Job>, billed: &mut Duration) -> io::Result<()> {
    let limits = Arc::new(Limits::new(request.budget, request.permit));
    let llvm = llvm::Linked(limits.clone());
    let (sender, receiver) = mpsc::channel();
    let work = move || _ = sender.send(compile(request, &llvm));
    let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(work)?;
    let mut bill = || {
        let before = std::mem::replace(billed, processor_time());
        send(&Answer::Bill(billed.saturating_sub(before)), &mut io::stdout().lock())
    };
    let mut last_bill = Instant::now();
    let reply = loop {
        match (receiver.recv_timeout(WATCH), limits.excess()) {
            (Ok(reply), _) => break reply,
            (Err(RecvTimeoutError::Disconnected), _) => {
                break Err(Reason::CompilerFault(panic_text(&*worker.join().err().unwrap_or(Box::new(())))));
            }
            (Err(RecvTimeoutError::Timeout), Some(excess)) => {
                bill()?;
                // The lock is kept, so that the worker sends no form behind the reply.
                let mut output = io::stdout().lock();
                send(&Answer::Ending(excess), &mut output)?;
                process::exit(1);
            }
            (Err(RecvTimeoutError::Timeout), None) if last_bill.elapsed() >= BILLING => {
                bill()?;
                last_bill = Instant::now();
            }
            (Err(RecvTimeoutError::Timeout), None) => {}
        }
    };
    bill()?;
    send(&Answer::Reply(Box::new(reply)), &mut io::stdout().lock())
}

fn compile(Request { job, wants_forms, .. }: Request<Job>, llvm: &llvm::Linked) -> Reply {
    let target = Target::named(&job.device).ok_or(Reason::compiler_fault("it does not know the device"))?;
    let send_form = |name: &str, form: &dyn Display| {
        let form = Answer::Form { name: name.into(), text: form.to_string() };
        _ = send(&form, &mut io::stdout().lock());
    };
    target.back_end()(job, llvm, Dump(wants_forms.then_some(&send_form)))
}
