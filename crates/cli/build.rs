//! `sunda run` lies on the way to every JVM. At a fixed address it need not relocate LLVM's tables before it starts.

fn main() {
    println!("cargo::rustc-link-arg-bins=-no-pie");
    println!("cargo::rerun-if-changed=build.rs");
}
