//! The compiler process. It serves one agent, and ends when that closes its input or a job takes too much time or
//! memory.

use anyhow::Result;
use std::cell::RefCell;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, process, thread};
use sunda_kernel::dump::section;
use sunda_kernel::{
    COMPILER_BYTES, COMPILER_TIME, Compiled, DUMP_VARIABLE, Dump, Failure, Job, Reply, Target, receive, send,
};

const STACK_BYTES: usize = 256 << 20;
/// Its memory is looked at this often, and is taken to grow by no more than this in between.
const WATCH: Duration = Duration::from_millis(5);
const GROWTH_BYTES: u64 = 16 << 20;

pub fn serve() -> Result<()> {
    // The JVM's files and sockets are inherited, and must not stay open here after the program has closed them.
    // SAFETY: this process has opened nothing yet.
    unsafe { close_fds::close_open_fds(3, &[]) };
    // It must not outlive a JVM that ends during a job. The thread that started it lasts as long as that JVM.
    rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
    // If memory runs out all the same, this process should go and not the JVM.
    _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    while let Ok(job) = receive::<Job>(&mut io::stdin().lock()) {
        let ((sender, receiver), start) = (mpsc::channel(), Instant::now());
        let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || _ = sender.send(compile(job)))?;
        let reply = loop {
            match (receiver.recv_timeout(WATCH), excess(start)) {
                (Ok(reply), _) => break reply,
                (Err(mpsc::RecvTimeoutError::Disconnected), _) => {
                    break Err(Failure::Fault(sunda_kernel::panic_text(&*worker.join().err().unwrap_or(Box::new(())))));
                }
                (_, Some(excess)) => {
                    send(&Reply::Err(Failure::Fault(excess)), &mut io::stdout().lock())?;
                    process::exit(1);
                }
                (_, None) => {}
            }
        };
        send(&reply, &mut io::stdout().lock())?;
    }
    Ok(())
}

/// The limit that the job which began at `start` has reached.
fn excess(start: Instant) -> Option<String> {
    // The peak that `getrusage` gives is inherited from the JVM.
    let pages = std::fs::read_to_string("/proc/self/statm").ok().and_then(|text| text.split(' ').nth(1)?.parse().ok());
    if pages.unwrap_or(0u64) * rustix::param::page_size() as u64 + GROWTH_BYTES > COMPILER_BYTES {
        return Some(format!("it needed more than {} MiB", COMPILER_BYTES >> 20));
    }
    (start.elapsed() > COMPILER_TIME).then(|| format!("it took more than {COMPILER_TIME:?}"))
}

fn compile(job: Job) -> Reply {
    let file = env::var_os(DUMP_VARIABLE).map(|path| File::options().append(true).create(true).open(path));
    let file = file
        .transpose()
        .map_err(|error| Failure::Fault(format!("cannot open the file that {DUMP_VARIABLE} names: {error}")))?;
    let write = |step: &str, text: &dyn Display| {
        _ = file.as_ref().map(|mut file| file.write_all(section(step, text).as_bytes()))
    };
    for_target(job, Dump(file.is_some().then_some(&write)))
}

/// The name and the text of each form that a kernel goes through.
pub fn forms(job: Job) -> Result<(Vec<(String, String)>, Compiled)> {
    let work = || {
        let forms = RefCell::new(Vec::new());
        let keep = |step: &str, text: &dyn Display| forms.borrow_mut().push((step.into(), text.to_string()));
        for_target(job, Dump(Some(&keep))).map(|compiled| (forms.take(), compiled))
    };
    let done = thread::Builder::new().stack_size(STACK_BYTES).spawn(work)?.join();
    Ok(done.map_err(|panic| Failure::Fault(sunda_kernel::panic_text(&*panic)))??)
}

fn for_target(job: Job, dump: Dump) -> Reply {
    match job.target {
        Target::Cpu => sunda_llvm::compile_for_cpu(job, dump),
        Target::Cuda => sunda_llvm::compile_for_cuda(job, dump),
        Target::Hsail => sunda_hsail::compile(job, dump),
    }
}
