//! Compiles the Java sources into `java.base`, and lists the class files for `include!`.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use walkdir::WalkDir;

fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries: Vec<_> = WalkDir::new(folder).into_iter().collect::<Result<_, _>>()?;
    Ok(entries.into_iter().filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect())
}

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=java");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let classes = out.join("classes");
    _ = fs::remove_dir_all(&classes);
    let status = Command::new("javac")
        .args(["--patch-module", "java.base=java", "-source", "17", "-target", "17", "-nowarn"])
        // Joining strings must not start the method handle machinery.
        .args(["-XDstringConcat=inline", "-d"])
        .arg(&classes)
        .args(files(Path::new("java"))?)
        .status()
        .context("cannot run javac; install a JDK, 17 or later")?;
    ensure!(status.success(), "javac failed");

    let (mut rows, mut files) = (String::new(), files(&classes)?);
    files.sort_by_key(|file| file.with_extension(""));
    for file in files {
        rows += &format!("({:?}, include_bytes!({file:?})),\n", file.strip_prefix(&classes)?.with_extension(""));
    }
    Ok(fs::write(out.join("classes.rs"), format!("&[{rows}]"))?)
}
