//! The compiler process. It serves one agent, and ends when that closes its input or a job takes too long.

use anyhow::Result;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, process, thread};
use sunda_kernel::{Dump, Failure, Job, Reply, Target, receive, send};

const TIME_LIMIT: Duration = Duration::from_secs(30);
const STACK_BYTES: usize = 256 << 20;
/// Names a file to which each kernel's forms are appended, from the IR to the assembly.
const DUMP_VARIABLE: &str = "SUNDA_DUMP";

pub fn serve() -> Result<()> {
    // The JVM's files and sockets are inherited, and must not stay open here after the program has closed them.
    // SAFETY: this process has opened nothing yet.
    unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0) };
    while let Ok(job) = receive::<Job>(&mut io::stdin().lock()) {
        let (sender, receiver) = mpsc::channel();
        let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(move || _ = sender.send(compile(job)))?;
        let reply = match receiver.recv_timeout(TIME_LIMIT) {
            Ok(reply) => reply,
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                Err(Failure::Fault(sunda_kernel::panic_text(&*worker.join().err().unwrap_or(Box::new(())))))
            }
            Err(mpsc::RecvTimeoutError::Timeout) => {
                send(
                    &Reply::Err(Failure::Fault(format!("it took more than {TIME_LIMIT:?}"))),
                    &mut io::stdout().lock(),
                )?;
                process::exit(1);
            }
        };
        send(&reply, &mut io::stdout().lock())?;
    }
    Ok(())
}

fn compile(job: Job) -> Reply {
    let file = env::var_os(DUMP_VARIABLE).map(|path| File::options().append(true).create(true).open(path));
    let file = file
        .transpose()
        .map_err(|error| Failure::Fault(format!("cannot open the file that {DUMP_VARIABLE} names: {error}")))?;
    let write =
        |step: &str, text: &dyn Display| _ = file.as_ref().map(|mut file| write!(file, "; ---- {step}\n{text}\n"));
    let dump = Dump(file.is_some().then_some(&write));
    match job.target {
        Target::Cpu => sunda_llvm::compile_for_cpu(job, dump),
        Target::Cuda => sunda_llvm::compile_for_cuda(job, dump),
        Target::Hsail => sunda_hsail::compile(job, dump),
    }
}
