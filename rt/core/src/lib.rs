//! What every mode of the runtime needs in place of a C library. See `docs/internals/runtime.md`.
//!
//! The runtime can be entered from any instruction of the program, in `malloc` or a signal handler
//! too. So it makes its own system calls, never allocates from the C library, leaves `errno` alone,
//! and blocks signals while it holds a lock. Each mode links a private copy of this crate.
#![no_std]

pub mod arch;
pub mod environment;
pub mod images;
pub mod lock;
pub mod process;
pub mod shared;
pub mod sys;
pub mod text;
pub mod thread;

/// 2^64 over the golden ratio, for multiplicative hashing.
pub const HASH_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// Gives functions or statics the names that instrumented code uses. The symbols are hidden, which
/// Rust cannot express, so that a library exports none of them.
#[macro_export]
macro_rules! export {
    ($($name:ident = $item:path),* $(,)?) => {$(
        core::arch::global_asm!(
            concat!(".globl ", pathprof_abi::symbol!($name)),
            concat!(".hidden ", pathprof_abi::symbol!($name)),
            concat!(".set ", pathprof_abi::symbol!($name), ", {0}"),
            ".hidden {0}",
            sym $item,
        );
    )*};
}

/// The address of a hidden symbol, or null if the image lacks it. Rust cannot declare a weak symbol.
#[macro_export]
macro_rules! weak_address {
    ($name:expr) => {{
        mod weak {
            core::arch::global_asm!(
                concat!(".weak ", $name),
                concat!(".hidden ", $name),
                concat!(".hidden ", $name, "_address"),
                ".pushsection .data.rel.ro, \"aw\", %progbits",
                ".p2align 3",
                concat!($name, "_address:"),
                concat!(".quad ", $name),
                ".popsection",
            );
        }
        unsafe extern "C" {
            #[link_name = concat!($name, "_address")]
            safe static ADDRESS: *mut u8;
        }
        ADDRESS
    }};
}

/// Defines this copy's thread-local word, which starts as 0 or as a symbol's address.
#[macro_export]
macro_rules! thread_word {
    ($first_value:expr) => {
        core::arch::global_asm!(
            ".pushsection .tdata, \"awT\", %progbits",
            ".type __pathprof_own_word, %tls_object",
            ".p2align 3",
            concat!("__pathprof_own_word: .quad ", $first_value),
            ".popsection",
        );
    };
}

/// Lets instrumented code use this copy's thread-local word: by its name in an executable, and by
/// its offset anywhere.
#[macro_export]
macro_rules! export_thread_word {
    ($word:ident, $offset:ident) => {
        core::arch::global_asm!(
            concat!(".globl ", pathprof_abi::symbol!($word)),
            concat!(".hidden ", pathprof_abi::symbol!($word)),
            concat!(".set ", pathprof_abi::symbol!($word), ", __pathprof_own_word"),
        );
        $crate::export!($offset = $crate::thread::WORD_OFFSET);
    };
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    arch::trap()
}
