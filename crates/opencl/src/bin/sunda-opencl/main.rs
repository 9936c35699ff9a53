//! The process that has the OpenCL runtime. The agent starts it, and [the protocol](sunda_opencl::protocol) says how they talk.

mod launching;
mod probe;
mod runtime;

use runtime::Runtime;
use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::OnceLock;
use sunda_opencl::protocol::{Answer, Building, Failure};
use sunda_wire::{receive, send};

static RUNTIME: OnceLock<Runtime> = OnceLock::new();

fn main() -> io::Result<()> {
    // SAFETY: nothing here has opened a file yet. The program's own would otherwise stay open as long as this process lives.
    unsafe { close_fds::close_open_fds(3, &[]) };
    let building = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let launching = UnixStream::from(io::stdout().as_fd().try_clone_to_owned()?);
    // Drivers print.
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    rustix::stdio::dup2_stdout(io::stderr())?;

    // The JVM may end while the driver builds or runs a kernel. Then the other thread is free to notice.
    std::thread::spawn(|| end_after(|| launching::serve(launching)));
    end_after(|| serve_building(building))
}

/// A driver's own handlers might wait for its work, so none is run.
fn end_after(serve: impl FnOnce() -> io::Result<()> + std::panic::UnwindSafe) -> ! {
    _ = std::panic::catch_unwind(serve);
    // SAFETY: it only ends the process.
    unsafe { libc::_exit(0) }
}

fn serve_building(mut socket: UnixStream) -> io::Result<()> {
    let mut devices = Vec::new();
    loop {
        match receive(&mut socket)? {
            Building::List => {
                devices = runtime::devices();
                let models = Vec::from_iter(devices.iter().map(|(_, model)| model));
                send(&if models.is_empty() { Err(Failure::NoRuntime) } else { Ok(models) }, &mut socket)?
            }
            Building::Open(position) => {
                let abilities = Runtime::open(devices[position].0).map(|mut runtime| {
                    let abilities = probe::abilities(&mut runtime);
                    RUNTIME.get_or_init(|| runtime);
                    abilities
                });
                send(&abilities, &mut socket)?
            }
            Building::Build(source) => {
                let number: Answer<u64> = opened().load(&source);
                send(&number, &mut socket)?
            }
        }
    }
}

fn opened() -> &'static Runtime {
    RUNTIME.get().expect("a device is opened first")
}
