//! What users get: an archive for each processor, with the programs, the documentation, the examples and the licences, and one [`jar`].

mod jar;
mod licences;

use crate::java::{beside, root, run};
use anyhow::{Result, ensure};
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSegment};
use std::fs;
use std::path::Path;
use std::process::Command;
use sunda_platform::{ALL, HOST, Platform};

const NAME: &str = concat!("sunda-", env!("CARGO_PKG_VERSION"));
const COPIED: [&str; 7] =
    ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "LICENSE-APACHE", "LICENSE-MIT", "docs", "examples"];
/// All that the agent may need beside the loader. The other names of glibc's are libraries of their own before 2.34.
const LIBRARIES: [&str; 5] = ["libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0", "libgcc_s.so.1"];
/// Each with whether it is linked statically.
const PROGRAMS: [(&str, bool); 5] =
    [("sunda", true), ("sunda-compiler", true), ("sunda-cuda", false), ("sunda-opencl", false), ("libsunda.so", false)];
const THIRD_PARTIES: &str = "THIRD-PARTY-LICENSES.txt";
/// Those of RHEL 8 and Debian 10.
const NEWEST_VERSIONS: [(&str, [u32; 2]); 2] = [("GLIBC", [2, 28]), ("GCC", [7, 0])];

pub fn make() -> Result<()> {
    let (staging, licences) = (tempfile::tempdir()?, licences::text()?);
    let folders = ALL.each_ref().map(|platform| staging.path().join(platform.name).join(NAME));
    ALL.iter().zip(&folders).try_for_each(|(platform, folder)| fill(folder, platform, &licences))?;
    std::thread::scope(|scope| {
        let archives =
            scope.spawn(|| ALL.iter().zip(&folders).try_for_each(|(platform, folder)| pack(folder, platform)));
        jar::make(&folders)?;
        archives.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn fill(folder: &Path, platform: &Platform, licences: &str) -> Result<()> {
    fs::create_dir_all(folder)?;
    let libraries = [&LIBRARIES[..], &[platform.loader]].concat();
    for (program, is_static) in PROGRAMS {
        let built = match platform.name == HOST.name {
            true => beside(program)?,
            false => root().join(format!("target/{}-unknown-linux-gnu/release/{program}", platform.name)),
        };
        run(Command::new(format!("{}-linux-gnu-strip", platform.name)).arg(built).arg("-o").arg(folder.join(program)))?;
        check_needs(&folder.join(program), platform, if is_static { &[] } else { &libraries })?;
    }
    run(Command::new("cp").arg("-R").args(COPIED).arg(folder).current_dir(root()))?;
    Ok(fs::write(folder.join(THIRD_PARTIES), licences)?)
}

fn pack(folder: &Path, platform: &Platform) -> Result<()> {
    let name = format!("target/{NAME}-linux-{}.tar.gz", platform.name);
    let mut tar = Command::new("tar");
    tar.args(["--owner=0", "--group=0", "--sort=name", "--exclude=target", "-czf"]).arg(root().join(&name));
    run(tar.arg("-C").arg(folder.with_file_name("")).arg(NAME))?;
    println!("{name} has {} MiB.", root().join(&name).metadata()?.len() >> 20);
    Ok(())
}

fn check_needs(program: &Path, platform: &Platform, libraries: &[&str]) -> Result<()> {
    let bytes = fs::read(program)?;
    let file = ElfFile64::<Endianness>::parse(&*bytes)?;
    let (endian, sections) = (file.endian(), file.elf_section_table());
    ensure!(!libraries.is_empty() || file.imports()?.is_empty(), "{program:?} is not linked statically; use ./x dist");
    ensure!(file.segments().all(|segment| segment.align() >= platform.max_page_bytes), "{program:?} needs small pages");
    let Some((mut needs, link)) = sections.gnu_verneed(endian, &*bytes)? else { return Ok(()) };
    let strings = sections.strings(endian, &*bytes, link)?;
    while let Some((need, mut versions)) = needs.next()? {
        let library = str::from_utf8(need.file(endian, strings)?)?;
        ensure!(libraries.contains(&library), "{program:?} needs {library}");
        while let Some(version) = versions.next()? {
            let version = str::from_utf8(version.name(endian, strings)?)?;
            ensure!(is_old(version), "{program:?} needs {version} of {library}");
        }
    }
    Ok(())
}

fn is_old(version: &str) -> bool {
    let Some((family, number)) = version.split_once('_') else { return false };
    let number: Result<Vec<u32>, _> = number.split('.').take(2).map(str::parse).collect();
    NEWEST_VERSIONS
        .iter()
        .any(|(known, newest)| *known == family && number.as_ref().is_ok_and(|it| it[..] <= newest[..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_compared_as_numbers() {
        let versions = ["GLIBC_2.3.4", "GLIBC_2.28", "GCC_4.2.0", "GLIBC_2.29", "GLIBC_PRIVATE", "GLIBCXX_3.4"];
        assert_eq!(versions.map(is_old), [true, true, true, false, false, false]);
    }

    #[test]
    fn an_ordinary_build_is_refused() {
        let error = check_needs(&std::env::current_exe().unwrap(), &HOST, &[&LIBRARIES[..], &[HOST.loader]].concat())
            .unwrap_err();
        assert!(error.to_string().contains("needs GLIBC_2."), "{error}");
    }
}
