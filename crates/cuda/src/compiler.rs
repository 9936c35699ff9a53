//! The driver compiles PTX for its GPU in a process of its own, so that it can neither crash the JVM nor hang in it. Each kernel
//! gets a new one, which has a context only for that long.

use crate::DEVICE;
use crate::api::call;
use crate::driver::Current;
use cudarc::driver::sys::CUjitInputType::CU_JIT_INPUT_PTX;
use std::io::{self, ErrorKind, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::ptr::null_mut;
use std::time::Duration;
use sunda_device::{Device, Settings};
use sunda_reason::Reason;

/// It lies beside the agent.
const PROGRAM: &str = "sunda-cuda";
/// The driver is taken to hang if it needs longer.
const PATIENCE: Duration = Duration::from_secs(60);

/// Gives the machine code for a text that ends in zero.
pub(crate) fn compile(ptx: &[u8], settings: &Settings) -> Result<Vec<u8>, Reason> {
    let program = settings.folder.join(PROGRAM);
    let start = || {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(PATIENCE))?;
        socket.set_write_timeout(Some(PATIENCE))?;
        // In a group of its own, it does not get the signals that a terminal sends the program.
        let child = Command::new(&program)
            .process_group(0)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        io::Result::Ok((socket, child))
    };
    let (mut socket, mut child) = start()
        .map_err(|error| Reason::CompilerMissing { program: format!("{program:?}"), cause: error.to_string() })?;
    let answer =
        sunda_wire::send(&(settings.is_named, ptx), &mut socket).and_then(|()| sunda_wire::receive(&mut socket));
    _ = child.kill();
    _ = child.wait();
    answer.map_err(|error| match error.kind() {
        ErrorKind::WouldBlock | ErrorKind::TimedOut => Reason::DriverLost(format!("gave no answer in {PATIENCE:?}")),
        _ => Reason::DriverLost("crashed".into()),
    })?
}

/// What that process does.
pub fn serve() -> io::Result<()> {
    let mut socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let (is_named, ptx) = sunda_wire::receive(&mut socket)?;
    let mut watched = socket.try_clone()?;
    // The JVM may end while the driver compiles.
    std::thread::spawn(move || {
        _ = watched.read(&mut [0]);
        // SAFETY: it only ends the process, and runs none of the driver's handlers, which might wait for its work.
        unsafe { libc::_exit(0) }
    });
    DEVICE.set_up(&Settings { is_named, ..Settings::default() });
    sunda_wire::send(&link(ptx), &mut socket)
}

fn link(mut ptx: Vec<u8>) -> Result<Vec<u8>, Reason> {
    let _current = Current::new()?;
    let (mut state, mut code, mut bytes) = (null_mut(), null_mut(), 0);
    // SAFETY: each call gets a place for its result. The code belongs to the state, which is never destroyed.
    unsafe {
        call!(cuLinkCreate_v2(0, null_mut(), null_mut(), &mut state))?;
        call!(cuLinkAddData_v2(
            state,
            CU_JIT_INPUT_PTX,
            ptx.as_mut_ptr().cast(),
            ptx.len(),
            c"kernel".as_ptr(),
            0,
            null_mut(),
            null_mut()
        ))?;
        call!(cuLinkComplete(state, &mut code, &mut bytes))?;
        Ok(std::slice::from_raw_parts(code.cast(), bytes).into())
    }
}
