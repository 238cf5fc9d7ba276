//! What sampling needs of x86-64.

use core::arch::asm;
use core::arch::x86_64::__cpuid;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU8, AtomicU32};

core::arch::global_asm!(
    include_str!("../../src/arch/x86_64_entry.s"),
    concat!("pathprof_entry ", pathprof_abi::symbol!(sample_visit), ", 7"),
    "pathprof_forward {visit}",
    ".cfi_endproc",
    red_zone = const pathprof_abi::link::RED_ZONE,
    visit = sym crate::visit,
);

/// Runs code that may use any vector register, as the C library does.
#[inline(never)]
pub fn keeping_vectors(work: &mut dyn FnMut()) {
    /// x87, SSE, AVX and AVX-512, which end at this offset in any processor's standard layout.
    const PARTS: u32 = 0xe7;
    #[repr(align(64))]
    struct Area(#[expect(dead_code, reason = "only the processor reads it")] [u8; 2688]);
    // Asked once, since CPUID traps in a virtual machine. 0 is unknown.
    static HAS_XSAVE: AtomicU8 = AtomicU8::new(0);
    if HAS_XSAVE.load(Relaxed) == 0 {
        #[allow(unused_unsafe, reason = "older compilers need it")]
        // SAFETY: every x86-64 processor has this leaf.
        HAS_XSAVE.store(1 + (unsafe { __cpuid(1) }.ecx >> 27 & 1) as u8, Relaxed);
    }
    // Without XSAVE there is no AVX, and the entry point has saved the rest.
    if HAS_XSAVE.load(Relaxed) == 1 {
        return work();
    }
    let mut area = Area([0; _]);
    // SAFETY: the area is large enough, aligned and zeroed. Restoring changes the vector
    // registers, which the compiler is told as it is of a call.
    unsafe {
        asm!("xsave64 [{}]", in(reg) &raw mut area, in("eax") PARTS, in("edx") 0, options(nostack));
        work();
        asm!("xrstor64 [rdi]", in("rdi") &raw const area, in("eax") PARTS, in("edx") 0,
             clobber_abi("C"), options(nostack));
    }
}

/// Runs `run(argument)` on a thread with its own copy of the descriptor table. `id` holds its id
/// until it has ended. Returns a negative error number if it cannot be started.
///
/// # Safety
/// The stack must be aligned and unused, and `run` must touch no thread-local storage.
pub unsafe fn start_thread<T>(
    stack_end: *mut u8,
    id: &AtomicU32,
    run: extern "C" fn(&T),
    argument: &'static T,
) -> isize {
    const FLAGS: i32 = libc::CLONE_VM
        | libc::CLONE_FS
        | libc::CLONE_SIGHAND
        | libc::CLONE_THREAD
        | libc::CLONE_SYSVSEM
        | libc::CLONE_PARENT_SETTID
        | libc::CLONE_CHILD_CLEARTID;
    let result;
    // SAFETY: the new thread never leaves this block, and the caller vouches for the rest.
    unsafe {
        asm!(
            "syscall",
            "test eax, eax",
            "jnz 2f",
            "xor ebp, ebp",
            "mov rdi, r12",
            "call r9",
            "xor edi, edi",
            "mov eax, {exit}",
            "syscall",
            "2:",
            exit = const libc::SYS_exit,
            inlateout("rax") libc::SYS_clone as isize => result,
            in("rdi") FLAGS as usize, in("rsi") stack_end, in("rdx") id, in("r10") id, in("r8") 0,
            in("r9") run, in("r12") argument, lateout("rcx") _, lateout("r11") _,
            options(nostack),
        );
    }
    result
}
