//! The back end: HSAIL 1.0 from item code. `HSAILasm` assembles it, and GCC's BRIG front end finalizes it.

use crate::{TOOLS, emit, registers};
use std::process::{Command, Output};
use std::{fs, io};
use sunda_device::Llvm;
use sunda_kernel::{Compiled, Dump, Job, Reply};
use sunda_reason::Reason;

/// Java's arithmetic wraps around, and rounds each operation.
const FINALIZER_FLAGS: [&str; 6] = ["-O2", "-fwrapv", "-ffp-contract=off", "-fno-strict-aliasing", "-fPIC", "-shared"];

/// The object is a shared library.
pub fn compile(job: Job, _: &dyn Llvm, dump: Dump) -> Reply {
    let (program, mut tables) = sunda_items::compile(job, dump)?;
    let allocation = registers::allocate(&program);
    tables.grid.iter_mut().for_each(|grid| grid.private_bytes = 8 * allocation.slots.max(1));
    let text = emit::module(&program, &allocation);
    dump.show("hsail", &text);
    Ok(Compiled { object: finalize(&text).map_err(Reason::compiler_fault)?, tables })
}

fn finalize(text: &str) -> io::Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("k.hsail"), text)?;
    let link = [&FINALIZER_FLAGS[..], &["k.brig", "-o", "k.so", "-lm"]].concat();
    for (tool, args) in TOOLS.into_iter().zip([&["k.hsail", "-o", "k.brig"], &link[..]]) {
        let Output { status, stdout, stderr } = Command::new(tool).args(args).current_dir(&folder).output()?;
        if !status.success() {
            return Err(io::Error::other(format!(
                "{tool} says: {}",
                String::from_utf8_lossy(&[stdout, stderr].concat()).trim()
            )));
        }
    }
    fs::read(folder.path().join("k.so"))
}
