//! `sunda.jar`, with the programs for all processors. It also goes into a Maven repository, with its POM and their checksums.

use super::{NAME, PROGRAMS, THIRD_PARTIES};
use crate::java::{jdk_tool, root, run, sources};
use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use sunda_platform::ALL;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The folders are those of the archives, in the order of [`ALL`].
pub fn make(folders: &[PathBuf]) -> Result<()> {
    let staging = tempfile::tempdir()?;
    let content = staging.path().join("content");
    compile(&content)?;
    for (platform, folder) in ALL.iter().zip(folders) {
        let parts = content.join(format!("sunda/linux-{}", platform.name));
        fs::create_dir(&parts)?;
        PROGRAMS.iter().try_for_each(|(program, _)| fs::copy(folder.join(program), parts.join(program)).map(drop))?;
    }
    fs::create_dir(content.join("META-INF"))?;
    for licence in ["LICENSE-APACHE", "LICENSE-MIT", THIRD_PARTIES] {
        fs::copy(folders[0].join(licence), content.join("META-INF").join(licence))?;
    }
    let (manifest, jar) = (staging.path().join("MANIFEST.MF"), root().join("target/sunda.jar"));
    fs::write(&manifest, with_version("MANIFEST.MF")?)?;
    run(Command::new(jdk_tool("jar")).arg("cfm").arg(&jar).arg(manifest).arg("-C").arg(&content).arg("."))?;
    publish(&jar)?;
    println!(
        "target/sunda.jar has {} MiB, and is in the Maven repository target/repository too.",
        jar.metadata()?.len() >> 20
    );
    Ok(())
}

fn with_version(file: &str) -> Result<String> {
    Ok(fs::read_to_string(root().join("jar").join(file))?.replace("@VERSION@", VERSION))
}

fn compile(classes: &Path) -> Result<()> {
    let javac = |flags: &str| {
        let mut javac = Command::new(jdk_tool("javac"));
        javac
            .args(flags.split(' '))
            .args(["-nowarn", "-XDstringConcat=inline", "-cp"])
            .arg(classes)
            .arg("-d")
            .arg(classes);
        javac
    };
    run(javac("-source 17 -target 17 --add-exports java.base/jdk.internal.loader=ALL-UNNAMED")
        .args(sources(&["jar/sunda"])?))?;
    run(javac("--release 8").args(sources(&["jar/sunda/Sunda.java", "jar/sunda/Main.java"])?)).map(drop)
}

fn publish(jar: &Path) -> Result<()> {
    let folder = root().join("target/repository/sunda/sunda").join(VERSION);
    fs::create_dir_all(&folder)?;
    fs::copy(jar, folder.join(format!("{NAME}.jar")))?;
    fs::write(folder.join(format!("{NAME}.pom")), with_version("pom.xml")?)?;
    for file in ["jar", "pom"].map(|kind| format!("{NAME}.{kind}")) {
        let said = run(Command::new("sha1sum").arg(&file).current_dir(&folder))?.printed;
        fs::write(folder.join(format!("{file}.sha1")), said.split(' ').next().context("sha1sum says nothing")?)?;
    }
    Ok(())
}
