//! Starts the runtime's process, chooses one of its devices, and talks to it.

use crate::protocol::{Abilities, Answer, Building, Failure, Model};
use parking_lot::Mutex;
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::{self, ErrorKind, IoSlice};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;
use sunda_device::Settings;
use sunda_reason::Reason;

/// It lies beside the agent.
const PROGRAM: &str = "sunda-opencl";
/// The runtime is taken to hang if it needs longer to build a kernel, or to run one.
const PATIENCE: Duration = Duration::from_secs(60);

/// A GPU's driver needs one of these. Without any, no runtime is loaded only to find that it is for the processor.
const GPU_FILES: [&str; 4] = ["/dev/dri", "/dev/kfd", "/dev/dxg", "/dev/mali0"];

pub(crate) struct Client {
    pub building: Channel,
    pub launching: Channel,
    pub model: Model,
    pub abilities: Abilities,
}

pub(crate) struct Channel {
    socket: Mutex<UnixStream>,
    process: Arc<Process>,
}

/// It is killed once a channel has failed, or both are dropped.
struct Process {
    child: Mutex<Child>,
    /// Why it is gone. No other is started.
    failure: Mutex<Option<Reason>>,
}

pub(crate) fn models(settings: &Settings) -> Result<Vec<Model>, Reason> {
    let [building, _launching] = spawn(settings)?;
    building.ask(&Building::List)
}

impl Client {
    pub fn start(settings: &Settings) -> Result<Client, Reason> {
        if !settings.is_named && !GPU_FILES.iter().any(|file| Path::new(file).exists()) {
            return Err(no_gpu());
        }
        let [building, launching] = spawn(settings)?;
        let mut models: Vec<Model> = building.ask(&Building::List)?;
        let position = choose(&models, settings)?;
        let abilities = building.ask(&Building::Open(position))?;
        log::debug!("{:?} has {abilities:?}", models[position]);
        Ok(Client { building, launching, model: models.swap_remove(position), abilities })
    }
}

/// Unless the user has asked for OpenCL, only a GPU will do, and NVIDIA's are left to CUDA.
fn choose(models: &[Model], settings: &Settings) -> Result<usize, Reason> {
    let first = |is_wanted: &dyn Fn(&Model) -> bool| models.iter().position(is_wanted);
    let Some(wanted) = &settings.model else {
        let gpu = first(&|model| model.is_gpu && (settings.is_named || !model.is_nvidias));
        let any = first(&|_| settings.is_named);
        return gpu.or(any).ok_or_else(no_gpu);
    };
    let found = match wanted.parse::<usize>() {
        Ok(number @ 1..) if number <= models.len() => Some(number - 1),
        _ => first(&|model| model.name.to_lowercase().contains(&wanted.to_lowercase())),
    };
    let names = Vec::from_iter(models.iter().map(|model| &*model.name));
    found.ok_or_else(|| Reason::NoSuchGpu { wanted: wanted.clone(), found: names.join("; ") })
}

fn no_gpu() -> Reason {
    Reason::NoDriver("a GPU's OpenCL driver".into())
}

fn spawn(settings: &Settings) -> Result<[Channel; 2], Reason> {
    let program = settings.folder.join(PROGRAM);
    let start = || {
        let ((building, input), (launching, output)) = (UnixStream::pair()?, UnixStream::pair()?);
        for socket in [&building, &launching] {
            socket.set_read_timeout(Some(PATIENCE))?;
            socket.set_write_timeout(Some(PATIENCE))?;
        }
        let child = Command::new(&program)
            // In a group of its own, it does not get the signals that a terminal sends the program.
            .process_group(0)
            .stdin(OwnedFd::from(input))
            .stdout(OwnedFd::from(output))
            .stderr(if log::log_enabled!(log::Level::Debug) { Stdio::inherit() } else { Stdio::null() })
            .spawn()?;
        let process = Arc::new(Process { child: child.into(), failure: None.into() });
        io::Result::Ok([building, launching].map(|socket| Channel { socket: socket.into(), process: process.clone() }))
    };
    start().map_err(|error| Reason::CompilerMissing { program: format!("{program:?}"), cause: error.to_string() })
}

impl Channel {
    pub fn ask<T: DeserializeOwned>(&self, request: &impl Serialize) -> Result<T, Reason> {
        let answer: Answer<T> = self.with_socket(|socket| {
            sunda_wire::send(request, socket)?;
            sunda_wire::receive(socket)
        })?;
        answer.map_err(|failure| match failure {
            Failure::NoRuntime => Reason::NoDriver("an OpenCL driver".into()),
            Failure::NoMemory => Reason::GpuMemory,
            Failure::Call { name, answer } => Reason::DriverError { call: name, answer },
        })
    }

    /// For a request that gets no answer. The file goes behind it, with a byte of its own.
    pub fn tell(&self, request: &impl Serialize, file: Option<BorrowedFd>) -> Result<(), Reason> {
        self.with_socket(|socket| {
            sunda_wire::send(request, socket)?;
            let Some(file) = file else { return Ok(()) };
            let (files, mut space) = ([file], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))]);
            let mut control = SendAncillaryBuffer::new(&mut space);
            control.push(SendAncillaryMessage::ScmRights(&files));
            Ok(rustix::net::sendmsg(socket, &[IoSlice::new(&[0])], &mut control, SendFlags::NOSIGNAL).map(drop)?)
        })
    }

    /// After an error the process has ended, so it touches no staging memory any more.
    fn with_socket<T>(&self, talk: impl FnOnce(&mut UnixStream) -> io::Result<T>) -> Result<T, Reason> {
        let mut socket = self.socket.lock();
        if let Some(reason) = self.process.failure.lock().clone() {
            return Err(reason);
        }
        talk(&mut socket).map_err(|error| {
            let mut failure = self.process.failure.lock();
            self.process.kill();
            let words = match error.kind() {
                ErrorKind::WouldBlock | ErrorKind::TimedOut => format!("gave no answer in {PATIENCE:?}"),
                _ => "crashed".into(),
            };
            failure.get_or_insert(Reason::DriverLost(words)).clone()
        })
    }
}

impl Process {
    fn kill(&self) {
        let mut child = self.child.lock();
        _ = child.kill();
        _ = child.wait();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_gpu_is_taken_unasked() {
        let model = |name: &str, is_gpu, is_nvidias| Model { name: name.into(), is_gpu, is_nvidias, threads: 1 };
        let all = [model("Xeon", false, false), model("NVIDIA H100", true, true), model("Radeon 7900", true, false)];
        let chosen = |models: &[Model], is_named, wanted: Option<&str>| {
            choose(models, &Settings { is_named, model: wanted.map(String::from), ..Settings::default() }).ok()
        };
        assert_eq!([chosen(&all, false, None), chosen(&all, true, None)], [Some(2), Some(1)]);
        assert_eq!([chosen(&all[..2], false, None), chosen(&all[..1], true, None)], [None, Some(0)]);
        let wanted = ["1", "radeon", "7900", "Arc"].map(|wanted| chosen(&all, true, Some(wanted)));
        assert_eq!(wanted, [Some(0), Some(2), Some(2), None]);
    }
}
