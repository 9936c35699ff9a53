//! The licences of all that is linked into Sunda's programs.

use crate::java::{root, run};
use anyhow::{Context, Result};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

const PACKAGES: [&str; 6] = ["llvm-22-dev", "libc6-dev", "libstdc++6", "libffi-dev", "libzstd-dev", "zlib1g-dev"];
/// Debian's copyright files point to these.
const COMMON: [&str; 6] = ["Apache-2.0", "LGPL-2.1", "GPL-2", "GPL-3", "BSD", "MPL-2.0"];

const PREFACE: &str = "\
The native programs here contain the works below, which keep their own licences.

sunda is linked statically with Debian's GNU C Library, which is under the LGPL. Debian has the source of each version
that is named here. To link sunda with another, build it from Sunda's source with ./x dist.
";

pub fn text() -> Result<String> {
    // Each text stands once, under all that it covers.
    let mut texts: BTreeMap<String, Vec<String>> = BTreeMap::new();
    let mut add = |name: String, text: String| texts.entry(text).or_default().push(name);
    let read = |file: &Path| fs::read_to_string(file).with_context(|| format!("cannot read {file:?}"));
    for package in PACKAGES {
        let version = run(Command::new("dpkg-query").args(["-W", "-f", "${Version}", package]))?.printed;
        add(format!("{package} {version}"), read(&Path::new("/usr/share/doc").join(package).join("copyright"))?);
    }
    for name in COMMON {
        add(name.into(), read(&Path::new("/usr/share/common-licenses").join(name))?);
    }
    let rust = run(Command::new("rustc").arg("--version"))?.printed;
    add(
        format!("The standard library of {}", rust.trim()),
        "Copyright The Rust Project Developers. MIT OR Apache-2.0.".into(),
    );
    for package in crates()? {
        let field = |name: &str| package[name].as_str().unwrap_or_default();
        let name = format!("{} {} ({})", field("name"), field("version"), field("license"));
        let mut files = Vec::from_iter(fs::read_dir(Path::new(field("manifest_path")).with_file_name(""))?.flatten());
        files.retain(|file| {
            let name = file.file_name().display().to_string().to_uppercase();
            file.path().is_file() && ["LICEN", "COPYING", "NOTICE"].iter().any(|start| name.starts_with(start))
        });
        if files.is_empty() {
            add(name.clone(), format!("It comes with no licence file. Its authors: {}", package["authors"]));
        }
        files.iter().try_for_each(|file| read(&file.path()).map(|text| add(name.clone(), text)))?;
    }
    let rule = "=".repeat(80);
    let mut parts =
        Vec::from_iter(texts.iter().map(|(text, names)| format!("\n{rule}\n{}\n{rule}\n{text}\n", names.join("\n"))));
    parts.sort();
    Ok(PREFACE.to_owned() + &parts.concat())
}

/// Other people's crates that Sunda's programs depend on.
fn crates() -> Result<Vec<Value>> {
    let cargo =
        |words: &str| run(Command::new("cargo").args(words.split(' ')).current_dir(root())).map(|run| run.printed);
    let linked = cargo("tree --locked -p sunda -p sunda-agent --edges normal,no-proc-macro --prefix none")?;
    let mut metadata: Value = serde_json::from_str(&cargo(
        "metadata --locked --format-version 1 --filter-platform x86_64-unknown-linux-gnu",
    )?)?;
    let mut packages: Vec<Value> = serde_json::from_value(metadata["packages"].take())?;
    packages.retain(|package| {
        let name = format!(
            "{} v{}",
            package["name"].as_str().unwrap_or_default(),
            package["version"].as_str().unwrap_or_default()
        );
        !package["source"].is_null() && linked.lines().any(|line| line.trim_end_matches(" (*)") == name)
    });
    Ok(packages)
}
