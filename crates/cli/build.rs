//! Compiles the doctor's self-test, builds the agent where it must lie inside the program, and says how to link.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() -> Result<()> {
    // At a fixed address the compiler need not relocate LLVM's tables before it starts, and a program can be static.
    println!("cargo::rustc-link-arg=-no-pie");
    println!("cargo::rerun-if-changed=java");
    // For the archive: a folder that has every library in its static form only.
    if let Some(folder) = setting("SUNDA_STATIC_LIBRARIES") {
        println!("cargo::rustc-link-search=native={folder}");
        println!("cargo::rustc-link-arg=-static");
        // GNU's linker, which links for AArch64, reads each library once, and these need each other.
        println!("cargo::rustc-link-arg=-Wl,--start-group,-lc,-lgcc,-lgcc_eh,--end-group");
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    // An old JDK must get as far as to say that it is too old.
    run(Command::new("javac")
        .args(["--release", "8", "-nowarn", "-Xlint:-options", "java/SelfTest.java", "-d"])
        .arg(&out))?;
    let built = if setting("SUNDA_AGENT_LIES_BESIDE").is_some() { None } else { Some(build_agent(&out)?) };
    for name in ["libsunda.so", "sunda-cuda", "sunda-opencl"] {
        let bytes = built.as_ref().map_or(Ok(Vec::new()), |folder| fs::read(folder.join(name)))?;
        fs::write(out.join(name), bytes)?;
    }
    Ok(())
}

fn setting(name: &str) -> Option<String> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).ok()
}

fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {:?}", command.get_program()))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}

/// Cargo cannot make one package's library a part of another's program. Gives the folder of the agent and of the programs
/// that have a GPU's driver.
fn build_agent(out: &Path) -> Result<PathBuf> {
    println!("cargo::rerun-if-changed=..");
    let (profile, target) = (env::var("PROFILE")?, env::var("TARGET")?);
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args([
        "build",
        "--locked",
        "--package",
        "sunda-agent",
        "--package",
        "sunda-cuda",
        "--package",
        "sunda-opencl",
    ]);
    cargo.args(["--target", &target, "--target-dir"]).arg(out);
    cargo.args((profile == "release").then_some("--release"));
    run(cargo.args(["--config", "profile.dev.debug=false", "--config", "profile.release.debug=false"]))?;
    Ok(out.join(target).join(profile))
}
