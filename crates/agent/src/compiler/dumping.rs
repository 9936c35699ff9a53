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
    let unwritable = |error| Reason::UnwritableDump(format!("{path:?}: {error}"));
    let file = File::options().append(true).create(true).open(path).map_err(unwritable)?;
    // Several JVMs may share it.
    _ = file.lock();
    let mut written = Ok(());
    let mut write = |name: &str, text: &dyn Display| {
        if written.is_ok() {
            written = (&file).write_all(section(name, text).as_bytes());
        }
    };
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
    written.map_err(unwritable).and(reply)
}
