//! For the archive, links the agent against an old glibc, so that it asks for no newer symbol.

fn main() {
    // A JVM closes a library that fails to load for the jar, while threads that it has started may still run.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    println!("cargo::rerun-if-env-changed=SUNDA_SYSROOT");
    if let Ok(root) = std::env::var("SUNDA_SYSROOT") {
        println!("cargo::rustc-link-arg-cdylib=-L{root}/usr/lib64");
        println!("cargo::rustc-link-arg-cdylib=--sysroot={root}");
        println!("cargo::rustc-link-arg-cdylib=-B{root}/usr/lib64");
    }
}
