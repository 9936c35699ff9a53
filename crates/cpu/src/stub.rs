//! The routine through which a kernel pauses. It preserves every register, so that polling costs a loop nothing.

use sunda_kernel::Context;

/// # Safety
/// Only a kernel calls this, with the context that it was given.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
pub unsafe extern "C" fn pause(context: *mut Context) {
    /// The x87, SSE, AVX and AVX-512 state, which ends at byte 2,688 of the save area.
    const COMPONENTS: u32 = 0b1110_0111;
    const SAVE_AREA: usize = 2752;
    std::arch::naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        ".irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11",
        "push \\register",
        ".endr",
        "sub rsp, {area}",
        "and rsp, -64",
        // `xrstor` faults unless the rest of the header is zero.
        ".irp offset, 512, 520, 528, 536, 544, 552, 560, 568",
        "mov qword ptr [rsp + \\offset], 0",
        ".endr",
        "mov eax, {components}",
        "xor edx, edx",
        "xsave64 [rsp]",
        "vzeroupper",
        "call {paused}",
        "mov eax, {components}",
        "xor edx, edx",
        "xrstor64 [rsp]",
        "lea rsp, [rbp - 72]",
        ".irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax",
        "pop \\register",
        ".endr",
        "pop rbp",
        "ret",
        area = const SAVE_AREA,
        components = const COMPONENTS,
        paused = sym crate::launch::paused,
    )
}

/// # Safety
/// As above.
#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
pub unsafe extern "C" fn pause(context: *mut Context) {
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
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
        "ldr q\\n, [sp, #16 * \\n]",
        ".endr",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18",
        "ldr x\\n, [sp, #512 + 8 * \\n]",
        ".endr",
        "mov sp, x29",
        "ldp x29, x30, [sp], #16",
        "ret",
        paused = sym crate::launch::paused,
    )
}
