//! Tells when the code itself may force one branch to follow another, as with two tests of one
//! value. That they agree is then no finding.
//!
//! A map does not say which value a branch tests, so this reads the conditions' source.

use std::collections::BTreeSet;

use crate::route::{InlineFrame, Router};
use crate::source::Sources;

/// Whether the branches that end two blocks test the same thing, or the first sets what the
/// second tests.
pub(super) fn are_linked(router: &Router, sources: &Sources, first: u32, second: u32) -> bool {
    let (one, other) = (router.condition(first), router.condition(second));
    let (Some((depth, one_call)), Some((_, other_call))) =
        (one.seen_from(&other), other.seen_from(&one))
    else {
        return false;
    };
    // Inlined copies of one condition, or an inlined function and the test of its result.
    if one.innermost() == other.innermost() || one_call == other_call {
        return true;
    }
    let operands = |frame: &InlineFrame| {
        let source = sources.get(&frame.origin.file);
        let line = source.bytes(frame.line).filter(|_| source.state.is_reliable());
        let at = source.byte_index(frame.line, frame.column).unwrap_or(0);
        operands(&String::from_utf8_lossy(statement(line.unwrap_or_default(), at)))
    };
    let tested: BTreeSet<_> =
        [other_call].into_iter().chain(other.innermost()).flat_map(operands).collect();
    let sides = router.block(first).terminator.targets().into_iter().filter(|&side| side != second);
    let assignments = sides.flat_map(|side| &router.block(side).locations).filter_map(|&at| {
        let place = router.places.get(at);
        let frame = place.frames.get(depth).filter(|frame| frame.line < other_call.line)?;
        let source = sources.get(&frame.origin.file);
        let at = source.byte_index(frame.line, frame.column)?;
        flag_set_by(&String::from_utf8_lossy(statement(source.bytes(frame.line)?, at)))
    });
    let own = [one_call].into_iter().chain(one.innermost()).flat_map(operands);
    own.chain(assignments).any(|operand| tested.contains(&operand))
}

/// The statement or condition of `line` that holds the byte `at`.
fn statement(line: &[u8], at: usize) -> &[u8] {
    let (mut start, mut depth) = (0, 0);
    for (index, &byte) in line.iter().enumerate() {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        let ends_condition = || {
            let text = line[start..index].trim_ascii_start();
            [&b"if"[..], b"else", b"while"].iter().any(|word| text.starts_with(word))
                && line[index + 1..].trim_ascii_start().first().is_some_and(u8::is_ascii_alphabetic)
        };
        if b";{}".contains(&byte) || (byte == b')' && depth == 0 && ends_condition()) {
            if index >= at && !line[start..index].trim_ascii().is_empty() {
                return &line[start..index];
            }
            start = index + 1;
        }
    }
    &line[start..]
}

/// The expressions that a condition compares or tests, without constants, spaces or brackets.
fn operands(condition: &str) -> Vec<String> {
    const KEYWORDS: [&str; 8] = ["if", "else", "while", "for", "switch", "match", "return", "let"];
    let condition = condition.replace("->", ".").replace("<<", "≪").replace(">>", "≫");
    let condition = condition.replace("&&", ",").replace("||", ",").replace("(", " ( ");
    let operand = |text: &str| {
        let words: Vec<_> =
            text.split_whitespace().filter(|word| !KEYWORDS.contains(word)).collect();
        // A word before another is the type in a declaration.
        let is_type = |index: usize| {
            let next = words.get(index + 1);
            words[index].chars().all(is_name) && next.is_some_and(|next| next.starts_with(is_name))
        };
        let kept = (0..words.len()).filter(|&index| !is_type(index)).map(|index| words[index]);
        kept.collect::<String>().replace(['(', ')'], "")
    };
    condition
        .split(['<', '>', '=', '!', ',', '?'])
        .map(operand)
        .filter(|it| !is_constant(it))
        .collect()
}

/// The variable to which a statement gives a constant.
fn flag_set_by(statement: &str) -> Option<String> {
    let (variable, value) = statement.split_once(" = ").or(statement.split_once('='))?;
    operands(variable).pop().filter(|_| is_constant(value.trim()))
}

fn is_constant(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit() || "'\"".contains(first))
        || !text.contains(char::is_lowercase)
        || ["true", "false", "nullptr", "None"].contains(&text)
}

fn is_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `^` stands before the condition's column.
    fn tested(line: &str) -> Vec<String> {
        let (at, line) = (line.find('^').unwrap(), line.replacen('^', "", 1));
        operands(std::str::from_utf8(statement(line.as_bytes(), at)).unwrap())
    }

    #[test]
    fn a_condition_tests_whole_expressions() {
        assert_eq!(tested("  if (x ^< 400) total++;"), ["x"]);
        assert_eq!(tested("} else if(!^p->next && (flags & A) != 0) {"), ["p.next", "flags&A"]);
        assert_eq!(tested("for (int i = 0; i ^< n; i++)"), ["i", "n"]);
        assert_eq!(tested("if (a) b++; if (^v[i] == ' ') c++;"), ["v[i]"]);
        assert_eq!(tested("const int found = ^find(key);"), ["found", "findkey"]);
        assert_eq!(tested("    if ^self.len >= LIMIT {"), ["self.len"]);
    }

    #[test]
    fn only_a_constant_makes_a_flag() {
        assert_eq!(flag_set_by("  found = 1").as_deref(), Some("found"));
        assert_eq!(flag_set_by("s->mode=FAST").as_deref(), Some("s.mode"));
        assert_eq!(flag_set_by("found = v[i]"), None);
    }
}
