//! The ELF notes by which copies of the runtime find each other and the causal profiler.
//!
//! Each note holds the 64-bit distance from itself to its subject. A changed layout takes a new type.

pub const OWNER: &[u8; 12] = b"pathprof\0\0\0\0";

/// Its subject is a [`crate::sample::Observer`].
pub const OBSERVER: u32 = 2;
/// The subjects of these are a copy's pointers to the state that all copies share in each mode.
pub const SAMPLER: u32 = 3;
pub const TRACER: u32 = 4;
pub const PROFILE: u32 = 5;

/// Defines a note of the given type whose subject is the given static.
#[macro_export]
macro_rules! note {
    ($kind:expr, $subject:path) => {
        ::core::arch::global_asm!(
            ".pushsection .note.pathprof, \"a\", %note",
            ".balign 4",
            ".long 9, 8, {kind}",
            ".asciz \"pathprof\"",
            ".balign 4",
            ".hidden {subject}",
            ".quad {subject} - .",
            ".popsection",
            kind = const $kind,
            subject = sym $subject,
        );
    };
}
