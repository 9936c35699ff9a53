//! How a [`Job`](sunda_kernel::Job) gets to the compiler's process, and its kernel back. LLVM runs there, so that its
//! faults cannot take a JVM down.
//!
//! A message is its length and then postcard. Both ends are of one build, so the format may change freely.
#![forbid(unsafe_code)]

mod client;

pub use client::{Compiler, FormReader};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{self, Read, Write};
use std::time::Duration;
use sunda_kernel::{Budget, Permit, Reply};
use sunda_reason::Reason;

/// The compiler's program. It lies beside the agent.
pub const PROGRAM: &str = "sunda-compiler";
/// The compiler's process ends rather than take more processor time for a job, or more memory, than this.
pub const COMPILER_TIME: Duration = Duration::from_secs(30);
pub const COMPILER_BYTES: u64 = 200 << 20;

/// The sender lends its job, and the receiver owns it.
#[derive(Serialize, Deserialize)]
pub struct Request<Job> {
    pub job: Job,
    pub wants_forms: bool,
    /// With none, the kernel is compiled whatever it costs.
    pub budget: Option<Budget>,
    pub permit: Permit,
}

/// A request is answered by any number of forms and bills, and then by its reply.
#[derive(Serialize, Deserialize)]
pub enum Answer {
    /// The kernel after one step of the compiler. Each is sent at once, so a crash loses none.
    Form {
        name: String,
        text: String,
    },
    /// The processor time that the job has taken since the last. They also show that the process is alive.
    Bill(Duration),
    Reply(Box<Reply>),
    /// In place of the reply, if the job has reached a limit. The process ends.
    Ending(Reason),
}

pub fn send(message: &impl Serialize, to: &mut impl Write) -> io::Result<()> {
    let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
    to.write_all(&(bytes.len() as u64).to_le_bytes())?;
    to.write_all(&bytes)?;
    to.flush()
}

pub fn receive<T: DeserializeOwned>(from: &mut impl Read) -> io::Result<T> {
    let mut length = [0; 8];
    from.read_exact(&mut length)?;
    let mut bytes = Vec::new();
    from.take(u64::from_le_bytes(length)).read_to_end(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}

/// The message of a panic, for a report.
pub fn panic_text(payload: &(dyn std::any::Any + Send)) -> String {
    let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    text.unwrap_or("an unknown fault").into()
}

/// Turns on the debug log if `SUNDA_LOG` asks for it, as in `SUNDA_LOG=debug` or `SUNDA_LOG=sunda_opt=debug`. It goes
/// to standard error. The agent and the compiler's process both call this.
pub fn start_log() {
    if let Ok(filters) = std::env::var("SUNDA_LOG") {
        _ = env_logger::Builder::new().parse_filters(&filters).try_init();
    }
}
