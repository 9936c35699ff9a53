//! Where the agent and the compiler are, and the flag that loads the agent.

use crate::flags::Flags;
use anyhow::{Context, Result, ensure};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use sunda_options::{LIBRARY_PATH_PROPERTY, Options};

pub const LIBRARY: &str = "libsunda.so";
const FLAG: &str = "-agentpath:";
/// `cargo install` copies only programs, so there the agent lies inside this one. In other builds this is empty.
const EMBEDDED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libsunda.so"));
/// The same for the programs that have a GPU's driver.
const EMBEDDED_PROGRAMS: [(&str, &[u8]); 2] = [
    ("sunda-cuda", include_bytes!(concat!(env!("OUT_DIR"), "/sunda-cuda"))),
    ("sunda-opencl", include_bytes!(concat!(env!("OUT_DIR"), "/sunda-opencl"))),
];

#[derive(clap::Args)]
pub struct AgentPath {
    /// Print only the library's path
    #[arg(long)]
    library: bool,
    #[command(flatten)]
    flags: Flags,
}

impl AgentPath {
    pub fn print(self) -> Result<()> {
        let (library, options) = (library()?, self.flags.options()?);
        let line = match self.library {
            true => library.into(),
            // This leaves all options to SUNDA_OPTIONS.
            false if options == Options::default() => OsString::from_iter([FLAG.as_ref(), library.as_os_str()]),
            false => flag(&library, &options),
        };
        Ok(io::stdout().write_all(&[line.as_bytes(), b"\n"].concat())?)
    }
}

pub fn library() -> Result<PathBuf> {
    let program = std::env::current_exe()?;
    let library = if EMBEDDED.is_empty() { program.with_file_name(LIBRARY) } else { unpack(&program)? };
    ensure!(library.is_file(), "cannot find the agent {library:?}; it must lie beside this program");
    // The JVM ends the library's path at the first equals sign.
    ensure!(!library.as_os_str().as_bytes().contains(&b'='), "the JVM cannot load {library:?}, whose path has a '='");
    Ok(library)
}

pub fn compiler() -> Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name(sunda_wire::PROGRAM))
}

pub fn flag(library: &Path, options: &Options) -> OsString {
    OsString::from_iter([FLAG.as_ref(), library.as_os_str(), format!("={options}").as_ref()])
}

/// Flags that load it in a way that lets it stay out of a JVM which writes an archive of classes. Only HotSpot takes
/// them. There are none if the agent's folder cannot be part of a list of folders.
pub fn wary_flags(library: &Path, options: &Options) -> Option<Vec<OsString>> {
    let folder = library.parent()?.to_str().filter(|folder| !folder.contains(':'))?;
    Some(vec![format!("-D{LIBRARY_PATH_PROPERTY}={folder}").into(), format!("-Xrunsunda:{options}").into()])
}

/// The agent needs the compiler of its own build beside it, even after an upgrade, so that is copied too.
fn unpack(program: &Path) -> Result<PathBuf> {
    let compiler = compiler()?;
    ensure!(compiler.is_file(), "cannot find the compiler {compiler:?}; it must lie beside this program");
    let build =
        |path: &Path| sunda_cache::build_id(File::open(path)?).with_context(|| format!("{path:?} has no build ID"));
    let home =
        dirs::data_dir().context("there is no home folder to unpack the agent to; set XDG_DATA_HOME")?.join("sunda");
    let folder = home.join(hex::encode([build(program)?, build(&compiler)?].concat()));
    let write = || {
        fs::create_dir_all(&home)?;
        let staging = tempfile::tempdir_in(&home)?;
        fs::write(staging.path().join(LIBRARY), EMBEDDED)?;
        for (name, bytes) in EMBEDDED_PROGRAMS {
            File::options()
                .write(true)
                .create_new(true)
                .mode(0o755)
                .open(staging.path().join(name))?
                .write_all(bytes)?;
        }
        fs::copy(&compiler, staging.path().join(sunda_wire::PROGRAM))?;
        // Another process may have been quicker.
        fs::rename(&staging, &folder).or_else(|error| if folder.is_dir() { Ok(()) } else { Err(error) })
    };
    if !folder.is_dir() {
        write().with_context(|| format!("cannot unpack the agent to {folder:?}"))?;
    }
    Ok(folder.join(LIBRARY))
}
