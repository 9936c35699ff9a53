//! The stubs for x86-64.

use sunda_host::Abandoned;
use sunda_kernel::Context;

/// What a pause saves with `xsave`: the x87, SSE, AVX and AVX-512 state, which ends at byte 2,688 of the save area.
const COMPONENTS: u32 = 0b1110_0111;
const SAVE_AREA: usize = 2752;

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
    ($name:ident, $bytes:expr, [$($save:literal),*], [$($restore:literal),*] $(, $constant:ident = $value:expr)?) => {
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
                $($constant = const $value,)?
            )
        }
    };
}

pause!(
    pause_with_avx512,
    SAVE_AREA,
    [
        // `xrstor` faults unless the rest of the header is zero.
        ".irp offset, 512, 520, 528, 536, 544, 552, 560, 568",
        "mov qword ptr [rsp + \\offset], 0",
        ".endr",
        "mov eax, {components}",
        "xor edx, edx",
        "xsave64 [rsp]"
    ],
    ["mov eax, {components}", "xor edx, edx", "xrstor64 [rsp]"],
    components = COMPONENTS
);

// A kernel that allocates pauses for each vector, and this takes a fraction of the time of `xsave`.
pause!(
    pause_with_avx2,
    16 * 32,
    [".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15", "vmovdqa [rsp + 32 * \\n], ymm\\n", ".endr"],
    [".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15", "vmovdqa ymm\\n, [rsp + 32 * \\n]", ".endr"]
);

/// Only a kernel may call it, with the context that it was given.
pub fn pause() -> unsafe extern "C" fn(*mut Context) {
    if is_x86_feature_detected!("avx512f") { pause_with_avx512 } else { pause_with_avx2 }
}

#[cfg(test)]
mod tests {
    use super::{COMPONENTS, SAVE_AREA};

    #[test]
    fn the_save_area_holds_what_this_processor_saves() {
        // The first two components and the header come first. The processor says where the others lie.
        let mut end = 576;
        for component in (2..32).filter(|component| COMPONENTS >> component & 1 != 0) {
            let place = std::arch::x86_64::__cpuid_count(0xD, component);
            end = end.max(place.ebx + place.eax);
        }
        assert!(end as usize <= SAVE_AREA, "the state ends at byte {end}");
    }
}
