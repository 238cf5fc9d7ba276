//! Recognises the files that people are likely to give in place of a profile.

use crate::{Error, legacy};

const SIGNATURES: &[(&[u8], &str)] = &[
    (b"\x81rforpl\xff", "a .profraw file from clang's own instrumentation, for llvm-profdata"),
    (b"\x81Rforpl\xff", "a .profraw file from clang's own instrumentation, for llvm-profdata"),
    (b"\xfflprofi\x81", "a .profdata file, for llvm-profdata and llvm-cov"),
    (b"adcg", "a .gcda file, for gcov"),
    (b"oncg", "a .gcno file, for gcov"),
    (b"gmon", "a gmon.out file, for gprof"),
    (b"PERFILE2", "a perf.data file, for perf"),
    (b"\x7fELF", "an executable or other ELF file; run the program, then read its llvmprof.out"),
    (b"BC\xc0\xde", "LLVM bitcode; run the program, then read its llvmprof.out"),
    (b"startup\t", "a causal profile, for `pathprof causal report`"),
    (b"\x1f\x8b", "compressed with gzip"),
    (b"\xfd7zXZ\0", "compressed with xz"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd"),
];

/// Says what a file that lacks the magic number is, from its first bytes.
pub(super) fn identify(start: &[u8]) -> Error {
    if legacy::is_legacy(start) {
        return Error::Legacy;
    }
    let known = SIGNATURES.iter().find(|(signature, _)| start.starts_with(signature));
    let is_text = start.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace())
        && start[0].is_ascii();
    Error::Foreign(known.map(|&(_, kind)| kind).or(is_text.then_some("text")))
}
