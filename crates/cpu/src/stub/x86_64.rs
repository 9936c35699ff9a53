//! The stubs for x86-64.

use sunda_host::Abandoned;
use sunda_kernel::{Context, Isa};

/// # Safety
/// The entry must be a kernel's, and the context what it needs.
#[unsafe(naked)]
pub unsafe extern "C" fn call(context: *mut Context, entry: *const u8, caller: *mut u64) -> u64 {
    std::arch::naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        // The last one only aligns the stack.
        ".irp register, rbx, r12, r13, r14, r15, rax",
        "push \\register",
        ".endr",
        "mov [rdx], rsp",
        "call rsi",
        "mov rdi, rsp",
        "xor esi, esi",
        "jmp {unwind}",
        unwind = sym unwind,
    )
}

/// Returns from [`call`] with `result`.
#[unsafe(naked)]
unsafe extern "C" fn unwind(stack: u64, result: u64) -> ! {
    std::arch::naked_asm!(
        "vzeroupper",
        "mov rsp, rdi",
        ".irp register, rax, r15, r14, r13, r12, rbx, rbp",
        "pop \\register",
        ".endr",
        "mov rax, rsi",
        "ret",
    )
}

pub fn pc(registers: &libc::mcontext_t) -> usize {
    registers.gregs[libc::REG_RIP as usize] as usize
}

pub fn abandon_from(registers: &mut libc::mcontext_t, stack: u64, why: Abandoned) {
    registers.gregs[libc::REG_RDI as usize] = stack as i64;
    registers.gregs[libc::REG_RSI as usize] = why as i64;
    registers.gregs[libc::REG_RIP as usize] = unwind as *const () as i64;
}

/// A pause that saves and restores the vector registers with these instructions, in so many bytes at the stack pointer.
macro_rules! pause {
    ($name:ident, $bytes:expr, [$($save:literal),*], [$($restore:literal),*]) => {
        #[unsafe(naked)]
        unsafe extern "C" fn $name(context: *mut Context) {
            std::arch::naked_asm!(
                "push rbp",
                "mov rbp, rsp",
                ".irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11",
                "push \\register",
                ".endr",
                "sub rsp, {area}",
                "and rsp, -64",
                $($save,)*
                "vzeroupper",
                "call {paused}",
                "test rax, rax",
                "jnz 2f",
                $($restore,)*
                "lea rsp, [rbp - 72]",
                ".irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax",
                "pop \\register",
                ".endr",
                "pop rbp",
                "ret",
                "2:",
                "mov rdi, rax",
                "mov esi, {interrupted}",
                "jmp {unwind}",
                interrupted = const Abandoned::Interrupted as u64,
                unwind = sym unwind,
                area = const $bytes,
                paused = sym crate::launch::paused,
            )
        }
    };
}

// A kernel that allocates pauses for each vector, and plain moves take a fraction of the time of `xsave`.
pause!(
    pause_with_avx512,
    32 * 64 + 8 * 8,
    [
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
        "vmovdqa64 [rsp + 64 * \\n], zmm\\n",
        ".endr",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "kmovq [rsp + 32 * 64 + 8 * \\n], k\\n",
        ".endr"
    ],
    [
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
        "vmovdqa64 zmm\\n, [rsp + 64 * \\n]",
        ".endr",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "kmovq k\\n, [rsp + 32 * 64 + 8 * \\n]",
        ".endr"
    ]
);

pause!(
    pause_with_avx2,
    16 * 32,
    [".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15", "vmovdqa [rsp + 32 * \\n], ymm\\n", ".endr"],
    [".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15", "vmovdqa ymm\\n, [rsp + 32 * \\n]", ".endr"]
);

/// Only a kernel may call it, with the context that it was given.
pub fn pause() -> unsafe extern "C" fn(*mut Context) {
    if Isa::of_host() == Ok(Isa::Avx512) { pause_with_avx512 } else { pause_with_avx2 }
}
