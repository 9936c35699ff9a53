//! Appends a kernel to the dump: its heading, each form that the compiler sends, and its tables.

use crate::state::agent;
use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use sunda_dump::{FAILURE, HEADING, Origin, heading, printable, section, tables};
use sunda_kernel::Reply;
use sunda_reason::Reason;
use sunda_wire::FormReader;

pub fn around(origin: &Origin, compile: impl FnOnce(Option<FormReader>) -> Reply) -> Reply {
    let Some(path) = &agent().options.dump else { return compile(None) };
    let file = File::options().append(true).create(true).open(path);
    let file = file.map_err(|error| Reason::UnwritableDump(format!("{path:?}: {error}")))?;
    // Several JVMs may share it.
    _ = file.lock();
    let write = |name: &str, text: &dyn Display| _ = (&file).write_all(section(name, text).as_bytes());
    write(HEADING, &heading(origin));
    let reply = compile(Some(&mut |name, text| write(&name, &text)));
    match &reply {
        Ok(compiled) => {
            for (name, text) in tables(&compiled.tables, &origin.names).into_iter().flatten() {
                write(name, &text);
            }
        }
        Err(reason) => write(FAILURE, &printable(&reason.to_string())),
    }
    reply
}
