//! What every part of the runtime needs on x86-64 in place of a C library.

use core::arch::{asm, global_asm};

/// # Safety
/// The arguments must be what the system call expects.
pub unsafe fn syscall(number: i64, arguments: [usize; 6]) -> isize {
    let [a, b, c, d, e, f] = arguments;
    let result;
    // SAFETY: this is the kernel's calling convention, and the caller vouches for the rest.
    unsafe {
        asm!("syscall", inlateout("rax") number as isize => result, in("rdi") a, in("rsi") b,
             in("rdx") c, in("r10") d, in("r8") e, in("r9") f, lateout("rcx") _, lateout("r11") _,
             options(nostack));
    }
    result
}

pub fn trap() -> ! {
    // SAFETY: it does not return.
    unsafe { asm!("ud2", options(noreturn)) }
}

// The compiler calls these unasked. The C library's use AVX registers that are not saved, and may
// be intercepted or instrumented. These are local symbols, so they replace nobody else's.
global_asm!(
    r#"
    memmove:
        mov rax, rdi
        sub rax, rsi
        cmp rax, rdx
        jae memcpy
    2:
        mov al, [rsi + rdx - 1]
        mov [rdi + rdx - 1], al
        dec rdx
        jnz 2b
    memcpy:
        mov rax, rdi
        mov rcx, rdx
        rep movsb
        ret
    memset:
        mov r8, rdi
        mov eax, esi
        mov rcx, rdx
        rep stosb
        mov rax, r8
        ret
    bcmp:
    memcmp:
        mov rcx, rdx
        xor eax, eax
        repe cmpsb
        seta al
        sbb eax, 0
        ret
    strlen:
        mov rax, -1
    2:
        inc rax
        cmp byte ptr [rdi + rax], 0
        jne 2b
        ret
    "#
);
