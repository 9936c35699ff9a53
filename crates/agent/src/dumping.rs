//! The agent's part of a dump: each kernel's heading and its tables. The compiler process writes what lies between.

use crate::agent;
use std::fs::File;
use std::io::Write;
use sunda_kernel::dump::{self, FAILURE, HEADING, printable, section};
use sunda_kernel::{Origin, Reply};

pub fn around(origin: &Origin, compile: impl FnOnce() -> Reply) -> Reply {
    // The compiler says so if the file cannot be opened.
    let file = agent().options.dump.as_ref().and_then(|path| File::options().append(true).create(true).open(path).ok());
    let Some(mut file) = file else { return compile() };
    // Several JVMs may share it.
    _ = file.lock();
    _ = file.write_all(section(HEADING, &dump::heading(origin)).as_bytes());
    let reply = compile();
    let sections = match &reply {
        Ok(compiled) => dump::tables(&compiled.tables, &origin.names).into_iter().flatten().collect(),
        Err(failure) => vec![(FAILURE, printable(&failure.to_string()))],
    };
    _ = file.write_all(String::from_iter(sections.iter().map(|(name, text)| section(name, text))).as_bytes());
    reply
}
