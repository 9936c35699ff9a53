//! The stubs for AArch64.

use sunda_host::Abandoned;
use sunda_kernel::Context;

/// # Safety
/// The entry must be a kernel's, and the context what it needs.
#[unsafe(naked)]
pub unsafe extern "C" fn call(context: *mut Context, entry: *const u8, caller: *mut u64) -> u64 {
    std::arch::naked_asm!(
        "sub sp, sp, #160",
        ".irp n, 8,9,10,11,12,13,14,15",
        "str d\\n, [sp, #8 * (\\n - 8)]",
        ".endr",
        ".irp n, 19,20,21,22,23,24,25,26,27,28,29,30",
        "str x\\n, [sp, #8 * (\\n - 11)]",
        ".endr",
        "mov x3, sp",
        "str x3, [x2]",
        // Another kernel may have lain at this address when the processor last fetched from it.
        "isb",
        "blr x1",
        "mov x0, sp",
        "mov x1, #0",
        "b {unwind}",
        unwind = sym unwind,
    )
}

/// Returns from [`call`] with `result`.
#[unsafe(naked)]
unsafe extern "C" fn unwind(stack: u64, result: u64) -> ! {
    std::arch::naked_asm!(
        "mov sp, x0",
        ".irp n, 8,9,10,11,12,13,14,15",
        "ldr d\\n, [sp, #8 * (\\n - 8)]",
        ".endr",
        ".irp n, 19,20,21,22,23,24,25,26,27,28,29,30",
        "ldr x\\n, [sp, #8 * (\\n - 11)]",
        ".endr",
        "add sp, sp, #160",
        "mov x0, x1",
        "ret",
    )
}

pub fn pc(registers: &libc::mcontext_t) -> usize {
    registers.pc as usize
}

pub fn abandon_from(registers: &mut libc::mcontext_t, stack: u64, why: Abandoned) {
    registers.regs[0] = stack;
    registers.regs[1] = why as u64;
    registers.pc = unwind as *const () as u64;
}

/// Only a kernel may call it, with the context that it was given.
pub fn pause() -> unsafe extern "C" fn(*mut Context) {
    save_and_pause
}

/// # Safety
/// Only a kernel calls this, with the context that it was given.
#[unsafe(naked)]
unsafe extern "C" fn save_and_pause(context: *mut Context) {
    std::arch::naked_asm!(
        "stp x29, x30, [sp, #-16]!",
        "mov x29, sp",
        "sub sp, sp, #672",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18",
        "str x\\n, [sp, #512 + 8 * \\n]",
        ".endr",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
        "str q\\n, [sp, #16 * \\n]",
        ".endr",
        "bl {paused}",
        "cbnz x0, 2f",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
        "ldr q\\n, [sp, #16 * \\n]",
        ".endr",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18",
        "ldr x\\n, [sp, #512 + 8 * \\n]",
        ".endr",
        "mov sp, x29",
        "ldp x29, x30, [sp], #16",
        "ret",
        "2:",
        "mov x1, #{interrupted}",
        "b {unwind}",
        interrupted = const Abandoned::Interrupted as u64,
        unwind = sym unwind,
        paused = sym crate::launch::paused,
    )
}
