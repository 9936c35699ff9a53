//! The compiler's program, which the agent starts. It is in this package so that `cargo install` installs it too.

fn main() -> std::io::Result<()> {
    // SAFETY: nothing has been opened yet.
    unsafe { sunda_compiler::serve() }
}
