//! Tells the code that the compiler made up from the code that someone wrote. No test is expected
//! to reach the first kind, so it does not count.

use std::collections::BTreeSet;

use pathprof_paths::EndKind;
use pathprof_profile::map::{Location, Terminator};
use pathprof_profile::names::{demangle, is_rust};
use pathprof_profile::program::Function;

use crate::source::Source;

/// What rustc's checks call when they fail.
const RUST_CHECKS: [&str; 7] = [
    "core::panicking::panic_const",
    "core::panicking::panic_bounds_check",
    "core::panicking::panic_misaligned_pointer_dereference",
    "core::panicking::panic_null_pointer_dereference",
    "core::panicking::panic_invalid_enum_construction",
    "core::panicking::panic_cannot_unwind",
    "core::panicking::panic_in_cleanup",
];

/// For each block, whether the user wrote it. The others are cleanups that only unwinding reaches,
/// the failures of rustc's checks, and `unreachable`.
pub(super) fn written_blocks(function: &Function) -> Vec<bool> {
    let (module, map) = (&*function.module, function.map());
    let callees = |block: usize| {
        map.blocks[block].calls.iter().filter_map(|call| Some(&module[call.callee?]))
    };
    let ends = map.numbering.ends().iter().filter(|end| end.kind != EndKind::NoReturn);
    let leaves = BTreeSet::from_iter(
        ends.map(|end| map.numbering.nodes()[end.node as usize].block as usize),
    );
    let is_made_up = |index: usize| {
        let block = &map.blocks[index];
        let is_check = |symbol| {
            is_rust(symbol) && RUST_CHECKS.iter().any(|it| demangle(symbol).starts_with(it))
        };
        let is_empty = block.calls.is_empty() && block.instructions <= 1;
        (block.terminator == Terminator::Exit && is_empty && !leaves.contains(&index))
            || callees(index).any(is_check)
    };
    let catches = (0..map.blocks.len())
        .filter(|&it| callees(it).any(|symbol| symbol == b"__cxa_begin_catch"));
    let (mut written, mut pending) =
        (vec![false; map.blocks.len()], Vec::from_iter(catches.chain([0])));
    while let Some(index) = pending.pop() {
        if written[index] || (index != 0 && is_made_up(index)) {
            continue;
        }
        written[index] = true;
        match &map.blocks[index].terminator {
            Terminator::Invoke { normal, .. } => pending.push(*normal as usize),
            other => pending.extend(other.targets().into_iter().map(|it| it as usize)),
        }
    }
    written
}

/// Whether a branch only chooses a cleanup, which compilers put where a scope or a statement ends.
pub(super) fn is_cleanup(source: &Source, at: &Location) -> bool {
    let byte = source.byte_index(at.line, at.column).zip(source.bytes(at.line));
    source.state.is_reliable() && byte.is_some_and(|(index, line)| b"};".contains(&line[index]))
}

/// Whether a line is an assertion, whose other way no test that passes can take.
pub(super) fn is_assertion(source: &Source, line: u32) -> bool {
    let text = source.bytes(line).filter(|_| source.state.is_reliable()).unwrap_or_default();
    let name =
        text.trim_ascii_start().split(|byte| b"(!".contains(byte)).next().unwrap_or_default();
    let name = name.strip_prefix(b"debug_").unwrap_or(name).trim_ascii_end();
    [&b"assert"[..], b"assert_eq", b"assert_ne"].contains(&name)
}

/// Whether a line holds only the ends of blocks. Its code is a jump or a cleanup, which the paths
/// that leave the block another way never reach.
pub(super) fn only_closes(source: &Source, line: u32) -> bool {
    let text = source.bytes(line).filter(|_| source.state.is_reliable()).unwrap_or_default();
    let code = text.split(|&byte| byte == b'/').next().unwrap_or_default();
    code.contains(&b'}') && code.iter().all(|byte| b"});, \t".contains(byte))
}

/// rustdoc compiles an example as if it were its library's file, but with lines of its own.
pub(super) fn is_doctest(function: &Function) -> bool {
    let name = function.name.trim_start_matches('<');
    ["rust_out::", "doctest_bundle_", "doctest_runner_"].iter().any(|it| name.starts_with(it))
}

/// Whether the line where a function is said to be declared holds no such function: an implicit
/// constructor or destructor, a derived trait, or the `main` of Rust's test harness.
pub(super) fn is_implicit(function: &Function, source: &Source, line: u32) -> bool {
    // A thunk, and the destructor that also frees its object, only pass the call on.
    if function.symbol().starts_with(b"_ZT")
        || (function.symbol().ends_with(b"D0Ev") && function.name.contains('~'))
    {
        return true;
    }
    let Some(text) = source.bytes(line).filter(|_| source.state.is_reliable()) else {
        return false;
    };
    let has = |part: &str| memchr::memmem::find(text, part.as_bytes()).is_some();
    if is_rust(function.symbol()) {
        return has("derive(") || (function.name.ends_with("::main") && !has("main"));
    }
    let module = &*function.module;
    let mut locations = function.map().blocks.iter().flat_map(|block| &block.locations);
    // clang puts all of an implicit member at the name of its class.
    let names_class = |at: &Location| {
        let before = text[..source.byte_index(line, at.column).unwrap_or(0)].trim_ascii_end();
        !has("(") || ["struct", "class", "union"].iter().any(|it| before.ends_with(it.as_bytes()))
    };
    function.symbol().starts_with(b"_Z")
        && !function.name.contains("operator()")
        && locations.all(|&at| {
            module.inline_stack(at).last().is_some_and(|at| at.line == line && names_class(at))
        })
}
