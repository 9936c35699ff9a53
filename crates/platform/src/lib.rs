//! What differs between Linux on x86-64 and on AArch64. Each has a module with a [`Platform`], and [`HOST`] is this one's.
//!
//! Apart from this, only instructions are particular to a processor: those of kernels, which `sunda_kernel::Isa` chooses, the
//! ways into and out of a kernel in `sunda-cpu`, and the lanes in which the agent adds doubles.

mod aarch64;
mod x86_64;

pub use aarch64::AARCH64;
pub use x86_64::X86_64;

pub const ALL: [Platform; 2] = [X86_64, AARCH64];

#[cfg(target_arch = "x86_64")]
pub const HOST: Platform = X86_64;
#[cfg(target_arch = "aarch64")]
pub const HOST: Platform = AARCH64;

pub struct Platform {
    /// As `uname -m` gives it.
    pub name: &'static str,
    /// Since glibc 2.34 this is the loader's real name, and no longer a link to one with a version in it.
    pub loader: &'static str,
    /// The starts of the lines of `/proc/cpuinfo` that give the processor's model and its features.
    pub model_lines: &'static [&'static str],
    /// The largest page that the system may have.
    pub max_page_bytes: u64,
    /// Whether HotSpot has stubs for all of `Math`'s classic functions, which `sunda-routines` can follow. If not, it computes those
    /// that lack one as `StrictMath` does.
    pub has_all_math_stubs: bool,
    /// The displacements from which machine code loads a word, and tests its lowest bit.
    pub tested_offsets: fn(code: &[u8]) -> Vec<i64>,
    /// The addresses of the variables that machine code at an address refers to, and perhaps others.
    pub references: fn(code: &[u8], address: u64) -> Vec<u64>,
}

/// Makes instructions that have just been written visible to the instruction fetch of all processors. A thread must still drop
/// what it has fetched already before it runs them.
pub fn flush_instructions(code: &[u8]) {
    #[link(name = "gcc")]
    unsafe extern "C" {
        /// The compiler's runtime has it, and HotSpot uses it too. On x86-64 it does nothing.
        fn __clear_cache(start: *const u8, end: *const u8);
    }
    let range = code.as_ptr_range();
    // SAFETY: the range is mapped.
    unsafe { __clear_cache(range.start, range.end) }
}

/// The body of a naked function that makes its symbol an indirect one, whose value the dynamic loader gets from the resolver.
#[macro_export]
macro_rules! indirect_function {
    ($name:literal, $resolver:path) => {
        #[cfg(target_arch = "x86_64")]
        std::arch::naked_asm!(concat!(".type ", $name, ", %gnu_indirect_function"), "jmp {}", sym $resolver);
        #[cfg(target_arch = "aarch64")]
        std::arch::naked_asm!(concat!(".type ", $name, ", %gnu_indirect_function"), "b {}", sym $resolver);
    };
}
