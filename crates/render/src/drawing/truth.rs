//! Tells when a decision may be called `true` or `false`.
//!
//! That needs code straight from clang, and source that shows what was tested: an operator, an
//! element or a real call, under no `!` and inside no macro. A bare name could be a macro that
//! hides a `!`, and rustc reorders the sides of its branches before LLVM sees them.

use pathprof_profile::map::Terminator;

use super::PathDrawer;
use pathprof_analysis::route::Decision;
use pathprof_analysis::source::SourceState;

pub(super) fn of(drawer: &PathDrawer, decision: &Decision) -> Option<bool> {
    let router = &drawer.router;
    let block = router.block(decision.block);
    let Terminator::Branch { condition: Some(condition), if_true, .. } = block.terminator else {
        return None;
    };
    let frame = decision.at.innermost().filter(|_| decision.at.library.is_none())?;
    let source = drawer.source(&frame.origin);
    let is_rust = frame.origin.file.name.ends_with(b".rs");
    if router.function.map().optimized || is_rust || source.state != SourceState::Unchanged {
        return None;
    }
    let line = source.bytes(frame.line)?;
    let (before, tested) = line.split_at(source.byte_index(frame.line, frame.column)?);
    let calls_here = block.calls.iter().filter(|call| call.location == Some(condition));
    let mut callees = calls_here.filter_map(|call| Some(&router.function.module[call.callee?]));
    let is_call = callees
        .any(|callee| tested.strip_prefix(callee).is_some_and(|rest| rest.starts_with(b"(")));
    ((is_call || shows_its_test(tested)) && is_plain(before)).then_some(decision.target == if_true)
}

fn is_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

fn shows_its_test(tested: &[u8]) -> bool {
    let starts =
        |text: &[u8], signs: &[&str]| signs.iter().any(|sign| text.starts_with(sign.as_bytes()));
    match tested.iter().take_while(|byte| is_name(byte)).count() {
        0 => starts(tested, &["<", ">", "==", "!=", "&", "%"]) && !tested.starts_with(b"&&"),
        name => starts(&tested[name..], &["->", "[", "."]),
    }
}

/// Whether the text before a test neither negates it nor passes it to a macro.
fn is_plain(before: &[u8]) -> bool {
    let mut open_calls = Vec::new();
    for (index, &byte) in before.iter().enumerate() {
        let last_word = || before[..index].trim_ascii_end().rsplit(|byte| !is_name(byte)).next();
        match byte {
            b'!' if before.get(index + 1) != Some(&b'=') => return false,
            b' ' | b'(' if last_word() == Some(b"not") => return false,
            b'(' => open_calls
                .push(!matches!(last_word(), Some(b"" | b"if" | b"while" | b"for" | b"return"))),
            b')' => drop(open_calls.pop()),
            _ => {}
        }
    }
    !open_calls.contains(&true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_test_in_plain_sight_has_a_truth() {
        // `^` stands before the column that clang gives the condition.
        let has_truth = |line: &str| {
            let (before, tested) = line.split_once('^').unwrap();
            shows_its_test(tested.as_bytes()) && is_plain(before.as_bytes())
        };
        for line in ["if (a ^< b)", "while (f(a) != 0 && (v[i] ^& 1))", "if (^p->next)"] {
            assert!(has_truth(line), "{line}");
        }
        for line in [
            "if (!^p->next)",
            "if (!(a ^< b))",
            "if (not (a ^< b))",
            "UNLESS(a ^< b) {",
            "if (^is_empty)",
            "if (^IS_NIL(x))",
            "while (a ^&& b)",
        ] {
            assert!(!has_truth(line), "{line}");
        }
    }
}
