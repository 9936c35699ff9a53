//! For the archive, links a program that has a GPU's driver against an old glibc, so that it asks for no newer symbol.

fn main() {
    println!("cargo::rerun-if-env-changed=SUNDA_SYSROOT");
    if let Ok(root) = std::env::var("SUNDA_SYSROOT") {
        println!("cargo::rustc-link-arg-bins=-L{root}/usr/lib64");
        println!("cargo::rustc-link-arg-bins=--sysroot={root}");
        println!("cargo::rustc-link-arg-bins=-B{root}/usr/lib64");
        // This machine's libgcc_s needs this machine's glibc. The user's will need the user's.
        println!("cargo::rustc-link-arg-bins=-Wl,--allow-shlib-undefined");
    }
}
