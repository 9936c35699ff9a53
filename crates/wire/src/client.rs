//! The end that asks: it starts the compiler's process, and kills it when it is dropped.

use crate::{Answer, COMPILER_TIME, Request, receive, send};
use rustix::io::Errno;
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use sunda_kernel::{Job, Reply};
use sunda_reason::Reason;

/// Gets the name and the text of each form that a kernel goes through.
pub type FormReader<'a> = &'a mut dyn FnMut(String, String);

/// The process also ends with the thread that started it.
pub struct Compiler {
    process: Child,
    socket: UnixStream,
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
        // It keeps to its time limit by itself, unless it has been stopped.
        let patience = Some(COMPILER_TIME + COMPILER_TIME / 4);
        socket.set_read_timeout(patience)?;
        socket.set_write_timeout(patience)?;
        let process = Command::new(program)
            // In a group of its own, it does not get the signals that a terminal sends the program.
            .process_group(0)
            .stdin(OwnedFd::from(theirs.try_clone()?))
            .stdout(OwnedFd::from(theirs))
            .stderr(errors)
            .spawn()?;
        Ok(Compiler { process, socket })
    }

    /// After an error the process may have ended, so the next job needs a new one.
    pub fn compile(&mut self, job: &Job, reader: Option<FormReader>) -> Reply {
        self.ask(job, reader).unwrap_or_else(|_| Err(Reason::compiler_fault("its process gave no answer")))
    }

    fn ask(&mut self, job: &Job, mut reader: Option<FormReader>) -> io::Result<Reply> {
        send(&Request { job, wants_forms: reader.is_some() }, &mut self.socket)?;
        loop {
            match (receive(&mut self.socket)?, &mut reader) {
                (Answer::Reply(reply), _) => return Ok(*reply),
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
