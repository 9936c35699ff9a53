//! One run of a command, with the same input as the others.

use crate::launch::TOOL_OPTIONS;
use anyhow::{Context, Result};
use std::fs::File;
use std::io::{self, BufRead, IsTerminal, Read, Seek, Write};
use std::process::{ChildStdin, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};
use sunda_report::seconds;

const TICK: Duration = Duration::from_millis(200);

/// What has been read of this process's input. It is read only as far as a run takes it, since it may never end.
#[derive(Clone)]
pub struct Input(Option<Arc<Mutex<Vec<u8>>>>);

impl Input {
    /// A terminal gives none, since the user would not see what the program asks.
    pub fn new() -> Input {
        Input((!io::stdin().is_terminal()).then(Arc::default))
    }

    fn feed(self, mut to: ChildStdin) -> io::Result<()> {
        let Some(seen) = self.0 else { return Ok(()) };
        let (seen, mut fed) = (|| seen.lock().unwrap_or_else(PoisonError::into_inner), 0);
        loop {
            if fed == seen().len() {
                // An earlier run's feeder may be waiting for input too.
                let mut input = io::stdin().lock();
                if fed == seen().len() {
                    let bytes = input.fill_buf()?;
                    let length = bytes.len();
                    seen().extend(bytes);
                    input.consume(length);
                }
            }
            let more = seen()[fed..].to_vec();
            if more.is_empty() {
                return Ok(());
            }
            to.write_all(&more)?;
            fed += more.len();
        }
    }
}

pub struct Trial {
    pub status: ExitStatus,
    /// The lines of standard output and of standard error, with their ends.
    pub streams: [Vec<Vec<u8>>; 2],
    pub time: Duration,
}

impl Trial {
    /// Its output goes to files. A daemon that it starts would keep a pipe open.
    pub fn run(what: &str, mut command: Command, input: &Input) -> Result<Trial> {
        let (files, label) = ([tempfile::tempfile()?, tempfile::tempfile()?], format!("Running {what}..."));
        command.stdin(Stdio::piped()).stdout(files[0].try_clone()?).stderr(files[1].try_clone()?);
        let start = Instant::now();
        let mut child = command.spawn().with_context(|| format!("cannot run {:?}", command.get_program()))?;
        let (input, pipe, (sender, ended)) = (input.clone(), child.stdin.take(), mpsc::channel());
        thread::spawn(move || pipe.map(|pipe| input.feed(pipe)));
        thread::spawn(move || sender.send((child.wait(), start.elapsed())));
        eprint!("{label}");
        let redraw = if io::stderr().is_terminal() { format!("\r\x1b[K{label}") } else { String::new() };
        let (status, time) = loop {
            match ended.recv_timeout(TICK) {
                Ok(end) => break end,
                Err(_) if redraw.is_empty() => {}
                Err(_) => eprint!("{redraw} {:.1} s", start.elapsed().as_secs_f64()),
            }
        };
        eprintln!("{redraw} {}", seconds(time.as_secs_f64()));
        let [printed, mut errors] = [lines(&files[0])?, lines(&files[1])?];
        errors.retain(|line| !line.starts_with(format!("Picked up {TOOL_OPTIONS}").as_bytes()));
        Ok(Trial { status: status?, streams: [printed, errors], time })
    }
}

fn lines(mut file: &File) -> io::Result<Vec<Vec<u8>>> {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes))?;
    Ok(bytes.split_inclusive(|&byte| byte == b'\n').map(Vec::from).collect())
}
