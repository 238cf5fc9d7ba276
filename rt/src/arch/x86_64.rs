//! Thread-local access and the entry points for x86-64.

use core::arch::{asm, global_asm};
use core::mem::offset_of;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicIsize, AtomicU64};

use pathprof_abi::file::OverflowRecord;
use pathprof_abi::link::RED_ZONE;
use pathprof_abi::{symbol, table};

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

/// A field of glibc's thread header that is never used, and so is 0 in every thread.
const ALWAYS_ZERO: isize = 0x38;

global_asm!(
    ".section .tbss, \"awT\", @nobits",
    ".type __pathprof_thread_word, @tls_object",
    ".p2align 3",
    "__pathprof_thread_word: .zero 8",
    ".data",
    concat!(".globl ", symbol!(thread_word_offset)),
    concat!(".hidden ", symbol!(thread_word_offset)),
    ".p2align 3",
    concat!(symbol!(thread_word_offset), ": .quad {}"),
    ".text",
    const ALWAYS_ZERO,
);

unsafe extern "C" {
    #[link_name = symbol!(thread_word_offset)]
    safe static THREAD_WORD_OFFSET: AtomicIsize;
}

/// Tells instrumented code where this library's thread-local word is, if the loader could put it at
/// a fixed offset. A TLS descriptor asks for that without insisting.
pub fn publish_thread_word() {
    let descriptor: isize;
    // SAFETY: it only takes an address. In an executable the linker puts the offset itself there.
    unsafe { asm!("lea rax, [rip + __pathprof_thread_word@TLSDESC]", out("rax") descriptor) };
    // SAFETY: a descriptor is a function and its argument: an offset, or else a pointer.
    let offset =
        if descriptor < 0 { descriptor } else { unsafe { *(descriptor as *const isize).add(1) } };
    if offset < 0 {
        THREAD_WORD_OFFSET.store(offset, Relaxed);
    }
}

pub fn thread_word() -> Option<*mut usize> {
    let offset = THREAD_WORD_OFFSET.load(Relaxed);
    (offset != ALWAYS_ZERO).then(|| thread_pointer().wrapping_add_signed(offset) as *mut usize)
}

global_asm!(
    include_str!("x86_64_entry.s"),
    concat!("pathprof_entry ", symbol!(attach), ", 2"),
    "pathprof_forward {attach}",
    ".cfi_endproc",
    // Finds a key that is already in the table or its overflow without saving every register.
    // The arguments of `count_new_path` are in r10 and r11, and only r11 may change.
    concat!("pathprof_function ", symbol!(count_missed)),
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
    red_zone = const RED_ZONE,
    probes = const table::PROBES,
    table_multiplier = const table::MULTIPLIER,
    multiplier = const crate::overflow::MULTIPLIER,
    slots = const offset_of!(OverflowRecord, slots),
    first_pair = const size_of::<OverflowRecord>(),
    attach = sym crate::thread::attach,
    count_new_path = sym crate::overflow::count_new_path,
    mapping = sym crate::file::MAPPING,
    mapped_bytes = sym crate::file::MAPPED_BYTES,
);
