//! Compiles the Java sources into `java.base`, and lists the class files and their constants for `include!`.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use walkdir::WalkDir;

fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries: Vec<_> = WalkDir::new(folder).into_iter().collect::<Result<_, _>>()?;
    Ok(entries.into_iter().filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect())
}

/// A class's integer constants as Rust's, from the header that `javac` writes for native methods and `@Native`.
fn constants(headers: &Path, class: &str) -> Result<String> {
    let mut items = String::new();
    for line in fs::read_to_string(headers.join(class).with_extension("h"))?.lines() {
        if let Some((name, value)) = line.strip_prefix(&format!("#define {class}_")).and_then(|it| it.split_once(' ')) {
            items += &format!("pub const {name}: i64 = {};\n", value.trim_end_matches('L'));
        }
    }
    Ok(items)
}

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=java");
    println!("cargo::rerun-if-changed=recorded");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let classes = out.join("classes");
    let headers = out.join("headers");
    _ = fs::remove_dir_all(&classes);
    _ = fs::remove_dir_all(&headers);
    let status = Command::new("javac")
        .args(["--patch-module", "java.base=java", "-source", "17", "-target", "17", "-nowarn"])
        // Joining strings must not start the method handle machinery.
        .args(["-XDstringConcat=inline", "-d"])
        .arg(&classes)
        .arg("-h")
        .arg(&headers)
        .args(files(Path::new("java"))?)
        .status()
        .context("cannot run javac; install a JDK, 17 or later")?;
    ensure!(status.success(), "javac failed");
    // These need the module `jdk.jfr`, which `java.base` cannot read.
    let status = Command::new("javac")
        .args(["--release", "17", "-d"])
        .arg(&classes)
        .args(files(Path::new("recorded"))?)
        .status()?;
    ensure!(status.success(), "javac failed");

    for (file, class) in [
        ("account.rs", "java_util_stream_SundaAccount"),
        ("sinks.rs", "java_util_stream_SundaSinks"),
        ("source.rs", "java_util_stream_SundaSource"),
        ("loops.rs", "java_lang_invoke_SundaLoops"),
    ] {
        fs::write(out.join(file), constants(&headers, class)?)?;
    }

    let mut rows = String::new();
    let mut files = files(&classes)?;
    files.sort_by_key(|file| file.with_extension(""));
    for file in files {
        rows += &format!("({:?}, include_bytes!({file:?})),\n", file.strip_prefix(&classes)?.with_extension(""));
    }
    Ok(fs::write(out.join("classes.rs"), format!("&[{rows}]"))?)
}
