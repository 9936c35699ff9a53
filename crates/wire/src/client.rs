//! The end that asks: it starts the compiler's process, and kills it when it is dropped.

use crate::{Answer, Request, receive, send};
use rustix::io::Errno;
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use sunda_kernel::{Budget, Job, Permit, Reply};
use sunda_reason::Reason;

/// A process that has been silent for so long has been stopped.
const PATIENCE: Duration = Duration::from_secs(40);

/// Gets the name and the text of each form that a kernel goes through.
pub type FormReader<'a> = &'a mut dyn FnMut(String, String);

/// The process also ends with the thread that started it.
pub struct Compiler {
    process: Child,
    socket: UnixStream,
    has_ended: bool,
}

impl Compiler {
    /// `errors` gets its log, and what LLVM has to say.
    pub fn start(program: &Path, errors: Stdio) -> Result<Compiler, Reason> {
        Compiler::spawn(program, errors).map_err(|error| match Errno::from_io_error(&error) {
            Some(Errno::NOMEM | Errno::AGAIN | Errno::MFILE | Errno::NFILE | Errno::NOBUFS) => {
                Reason::NoResources(format!("cannot start {program:?}: {error}"))
            }
            _ => Reason::CompilerMissing { program: format!("{program:?}"), cause: error.to_string() },
        })
    }

    fn spawn(program: &Path, errors: Stdio) -> io::Result<Compiler> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(PATIENCE))?;
        socket.set_write_timeout(Some(PATIENCE))?;
        let process = Command::new(program)
            // In a group of its own, it does not get the signals that a terminal sends the program.
            .process_group(0)
            .stdin(OwnedFd::from(theirs.try_clone()?))
            .stdout(OwnedFd::from(theirs))
            .stderr(errors)
            .spawn()?;
        Ok(Compiler { process, socket, has_ended: false })
    }

    /// After an error the process may have ended, so the next job needs a new one.
    pub fn compile(&mut self, job: &Job, reader: Option<FormReader>) -> Reply {
        self.compile_within(job, None, Permit::Any, reader, &|_| ())
    }

    /// `pay` gets the processor time that the job takes, bit by bit.
    pub fn compile_within(
        &mut self,
        job: &Job,
        budget: Option<Budget>,
        permit: Permit,
        reader: Option<FormReader>,
        pay: &dyn Fn(Duration),
    ) -> Reply {
        let request = Request { job, wants_forms: reader.is_some(), budget, permit };
        self.ask(&request, reader, pay).unwrap_or_else(|_| {
            self.has_ended = true;
            Err(Reason::compiler_fault("its process gave no answer"))
        })
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    fn ask(
        &mut self,
        request: &Request<&Job>,
        mut reader: Option<FormReader>,
        pay: &dyn Fn(Duration),
    ) -> io::Result<Reply> {
        send(request, &mut self.socket)?;
        loop {
            match (receive(&mut self.socket)?, &mut reader) {
                (Answer::Reply(reply), _) => return Ok(*reply),
                (Answer::Ending(reason), _) => {
                    self.has_ended = true;
                    return Ok(Err(reason));
                }
                (Answer::Bill(time), _) => pay(time),
                (Answer::Form { name, text }, Some(read)) => read(name, text),
                (Answer::Form { .. }, None) => return Err(ErrorKind::InvalidData.into()),
            }
        }
    }
}

impl Drop for Compiler {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
