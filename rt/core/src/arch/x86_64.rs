//! x86-64: system calls, the thread pointer, and the entry points that `pass/src/target` calls.

use core::arch::x86_64::__cpuid;
use core::arch::{asm, global_asm};
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU8, AtomicU32, AtomicU64};

pub const LARGEST_PAGE: usize = 4096;

pub fn page_size() -> usize {
    LARGEST_PAGE
}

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

/// Adds in one instruction, which a signal cannot split. Only one thread writes a counter, so it
/// needs no bus lock.
pub fn add(counter: &AtomicU64, amount: u64) {
    // SAFETY: the reference is a valid word that may be changed.
    unsafe { asm!("add [{}], {}", in(reg) counter, in(reg) amount, options(nostack)) }
}

pub fn thread_pointer() -> usize {
    let pointer;
    // SAFETY: the ABI keeps the thread pointer's own value at fs:0.
    unsafe { asm!("mov {}, fs:0", out(reg) pointer, options(nostack, readonly)) }
    pointer
}

/// `ARCH_GET_FS`, since reading through a thread pointer that is not set would fault.
pub fn has_thread_pointer() -> bool {
    let mut base = 0usize;
    // SAFETY: the call writes one word.
    unsafe {
        syscall(libc::SYS_arch_prctl, [0x1003, &raw mut base as usize, 0, 0, 0, 0]) != 0
            || base != 0
    }
}

/// # Safety
/// The thread must have no thread pointer, and the memory on both sides must be unused.
pub unsafe fn set_thread_pointer(pointer: *mut usize) {
    // SAFETY: the caller vouches for the memory. The call is `ARCH_SET_FS`.
    unsafe {
        pointer.write(pointer as usize);
        syscall(libc::SYS_arch_prctl, [0x1002, pointer as usize, 0, 0, 0, 0]);
    }
}

/// The offset from the thread pointer of a word that is 0 in every thread: an unused field of
/// glibc's thread header.
pub const ZERO_WORD_OFFSET: isize = 0x38;

/// The offset from the thread pointer of this copy's thread-local word, if the loader could give it
/// a fixed one. A TLS descriptor asks for that without insisting.
pub fn thread_word_offset() -> Option<isize> {
    let descriptor = tls_descriptor();
    // SAFETY: a descriptor is a function and its argument: an offset, or else a pointer.
    let offset =
        if descriptor < 0 { descriptor } else { unsafe { *(descriptor as *const isize).add(1) } };
    (offset < 0).then_some(offset)
}

/// This needs no relocation to have been done.
pub fn is_executable() -> bool {
    tls_descriptor() < 0
}

/// In an executable the linker puts the word's offset in place of its descriptor's address.
fn tls_descriptor() -> isize {
    let descriptor;
    // SAFETY: it only takes an address.
    unsafe { asm!("lea rax, [rip + __pathprof_own_word@TLSDESC]", out("rax") descriptor) };
    descriptor
}

/// Where the calling thread keeps the site of its last call, for calling contexts. It is the other
/// unused field of glibc's thread header, so every image agrees on it and none needs static TLS for it.
pub fn site_word() -> &'static AtomicU64 {
    // SAFETY: the header outlives this entry to the runtime.
    unsafe { &*((thread_pointer() + 0x40) as *const AtomicU64) }
}

/// Runs code that may use any vector register, as the C library does.
#[inline(never)]
pub fn preserving_vector_registers(work: &mut dyn FnMut()) {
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

/// Runs `run(argument)` on a thread made by `clone`, which is given `id` as both of its thread id
/// pointers. Returns what `clone` does.
///
/// # Safety
/// The stack must be aligned and unused, and `run` must touch no thread-local storage.
pub unsafe fn start_thread<T>(
    flags: i32,
    stack_end: *mut u8,
    id: &AtomicU32,
    run: extern "C" fn(&T),
    argument: &'static T,
) -> isize {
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
            in("rdi") flags as usize, in("rsi") stack_end, in("rdx") id, in("r10") id, in("r8") 0,
            in("r9") run, in("r12") argument, lateout("rcx") _, lateout("r11") _,
            options(nostack),
        );
    }
    result
}

/// What a poll site and its module's thunk have pushed on the stack, lowest address first.
#[repr(C)]
pub struct PollFrame {
    /// The module's build id, then the key of each of its functions.
    pub keys: *const u64,
    saved_register_and_return_address: [usize; 2],
    /// The function whose path ends, with any node in the high half, or [`pathprof_abi::sample::ENTRY`].
    pub function: i64,
    pub path: u64,
    /// An address that is lower in a callee than in its caller, even if the callee was inlined.
    pub position: u64,
}

/// Defines an entry point whose caller has stepped over the 128 bytes of red zone and pushed a
/// `$frame`. It calls `$function` with that frame's address and preserves every register, so the
/// compiler can treat the caller as if it made no call.
#[macro_export]
macro_rules! entry_point {
    ($name:ident, $function:path, $frame:ty) => {
        core::arch::global_asm!(
            $crate::assembly_macros!(),
            concat!("pathprof_function ", pathprof_abi::symbol!($name)),
            ".cfi_def_cfa_offset {above}",
            ".cfi_offset rip, -{above}",
            "pathprof_forward {function}",
            ".cfi_endproc",
            above = const 8 + size_of::<$frame>() + 128,
            function = sym $function,
        );
    };
}

/// Defines an entry point that does `r11 = $function(r11)`, and changes no other register.
#[macro_export]
macro_rules! register_entry_point {
    ($name:ident, $function:path) => {
        core::arch::global_asm!(
            $crate::assembly_macros!(),
            concat!("pathprof_function ", pathprof_abi::symbol!($name)),
            "pathprof_forward {function}, returns_r11=1",
            ".cfi_endproc",
            function = sym $function,
        );
    };
}

/// Defines the entry point for a key that is not in its home slot. A key that is already in the
/// table or its overflow is counted without saving every register, and any other goes to
/// `$count_new_path(r10, r11)`. Only r11 changes. The link to the overflow is checked, since in a
/// scratch node it may be another function's count.
#[macro_export]
macro_rules! table_miss_entry_point {
    ($count_new_path:path, $mapping:path, $mapped_bytes:path) => {
        core::arch::global_asm!(
            $crate::assembly_macros!(),
            concat!("pathprof_function ", pathprof_abi::symbol!(count_missed)),
            r#"
                pathprof_push rax, rcx
                mov ecx, r11d
                mov rax, r11
                shr rax, 3
                and rax, -8
                .rept {probes} - 1
                    add rax, 8
                    cmp [rax], r10
                    je 5f
                .endr
                pathprof_push rsi
                imul esi, r10d, {table_multiplier}
                shl rsi, cl
                shr rsi, 32
                neg rsi
                mov rsi, [rax + 8 * rsi - 8 * {probes}]
                test rsi, rsi
                jle 4f
                lea rax, [rsi + {first_pair}]
                cmp rax, [rip + {mapped_bytes}]
                jae 4f
                mov rax, [rip + {mapping}]
                cmp dword ptr [rax + rsi + {tag}], {tag_start}
                jne 4f
                mov rcx, r10
                shr rcx, 32
                xor rcx, r10
                movabs rax, {multiplier}
                imul rcx, rax
                shr rcx, 32
            2:
                mov rax, [rip + {mapping}]
                mov rax, [rax + rsi + {slots}]
                dec rax
                and rcx, rax
                lea rax, [rcx + rcx]
                lea rax, [rsi + 8 * rax + {first_pair} + 8]
                cmp rax, [rip + {mapped_bytes}]
                jae 4f
                add rax, [rip + {mapping}]
                cmp [rax - 8], r10
                je 3f
                inc rcx
                cmp qword ptr [rax - 8], 0
                jne 2b
            4:
                pathprof_pop rsi, rcx, rax
                pathprof_forward {count_new_path}, takes_registers=1
            3:
                .cfi_def_cfa_offset 32
                pathprof_pop rsi
                jmp 6f
            5:
                mov r11d, 8
                shl r11, cl
                lea rax, [rax + r11 + 8 * ({probes} - 1)]
            6:
                inc qword ptr [rax]
                pathprof_pop rcx, rax
                ret
                .cfi_endproc
            "#,
            probes = const pathprof_abi::table::PROBES,
            table_multiplier = const pathprof_abi::table::MULTIPLIER,
            multiplier = const $crate::HASH_MULTIPLIER,
            slots = const core::mem::offset_of!(pathprof_abi::file::OverflowRecord, slots),
            tag = const core::mem::offset_of!(pathprof_abi::file::OverflowRecord, tag),
            tag_start = const pathprof_abi::file::OVERFLOW_TAG as i32,
            first_pair = const size_of::<pathprof_abi::file::OverflowRecord>(),
            count_new_path = sym $count_new_path,
            mapping = sym $mapping,
            mapped_bytes = sym $mapped_bytes,
        );
    };
}

/// `pathprof_forward F` calls `F` with the address of the caller's pushed words, or with r10 and
/// r11, and then returns. The upper halves of the vector registers need no saving, as the runtime
/// uses only SSE2.
#[doc(hidden)]
#[macro_export]
macro_rules! assembly_macros {
    () => {
        r#"
        .ifndef .Lpathprof_has_macros
        .set .Lpathprof_has_macros, 1
        .macro pathprof_function name
            .globl \name
            .hidden \name
            .type \name, @function
            .p2align 4
        \name:
            .cfi_startproc
        .endm
        .macro pathprof_push registers:vararg
            .irp register, \registers
                push \register
                .cfi_adjust_cfa_offset 8
            .endr
        .endm
        .macro pathprof_pop registers:vararg
            .irp register, \registers
                pop \register
                .cfi_adjust_cfa_offset -8
            .endr
        .endm
        .macro pathprof_forward function, takes_registers=0, returns_r11=0
            pathprof_push rbp
            .cfi_rel_offset rbp, 0
            mov rbp, rsp
            .cfi_def_cfa_register rbp
            .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
                push \register
            .endr
            sub rsp, 256
            and rsp, -16
            .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
                movaps [rsp + 16 * \n], xmm\n
            .endr
            .if \takes_registers
                mov rdi, r10
                mov rsi, r11
            .elseif \returns_r11
                mov rdi, r11
            .else
                lea rdi, [rbp + 16]
            .endif
            call \function
            .if \returns_r11
                mov [rbp - 72], rax
            .endif
            .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
                movaps xmm\n, [rsp + 16 * \n]
            .endr
            lea rsp, [rbp - 72]
            .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
                pop \register
            .endr
            .cfi_def_cfa_register rsp
            pathprof_pop rbp
            .cfi_restore rbp
            ret
        .endm
        .endif
        "#
    };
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
