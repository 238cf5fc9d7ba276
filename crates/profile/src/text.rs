//! Users' text on a terminal: it stays text, and it is measured in columns.
//!
//! Escape first, then measure: [`width`] and the functions that cut or pad expect escaped text.

use std::borrow::Cow;
use std::fmt::Write;

use unicode_width::UnicodeWidthChar;

/// Whether a terminal or browser would act on the character rather than show it.
fn is_control(character: char) -> bool {
    // The ranges are line separators and the marks that reorder text.
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Writes control characters as `\x1b` or `\u{202e}`. The result is one line.
pub fn escape(text: &str) -> Cow<'_, str> {
    if !text.chars().any(is_control) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    text.chars().for_each(|character| push_escaped(&mut escaped, character));
    Cow::Owned(escaped)
}

/// Appends one character as [`escape`] writes it.
pub fn push_escaped(to: &mut String, character: char) {
    match character {
        _ if !is_control(character) => to.push(character),
        '\0'..='\x7f' => push_byte(to, character as u8),
        _ => to.extend(character.escape_unicode()),
    }
}

fn push_byte(to: &mut String, byte: u8) {
    write!(to, "\\x{byte:02x}").expect("a String takes any write");
}

/// A name as a string, with each byte that is not UTF-8 written as `\xe9`.
///
/// Control characters are kept, so this suits JSON and HTML, which have escapes of their own.
pub fn from_bytes(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = std::str::from_utf8(bytes) {
        return Cow::Borrowed(text);
    }
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        chunk.invalid().iter().for_each(|&byte| push_byte(&mut text, byte));
    }
    Cow::Owned(text)
}

/// [`from_bytes`], then [`escape`].
pub fn escape_bytes(bytes: &[u8]) -> String {
    escape(&from_bytes(bytes)).into_owned()
}

/// A file's name, safe for a terminal.
pub fn escape_path(path: &std::path::Path) -> String {
    escape_bytes(path.as_os_str().as_encoded_bytes())
}

fn char_width(character: char) -> usize {
    character.width().unwrap_or(0)
}

/// How many columns the text fills.
pub fn width(text: &str) -> usize {
    text.chars().map(char_width).sum()
}

/// The text, with its end replaced by `…` if it is wider than `columns`.
pub fn truncate(text: &str, columns: usize) -> Cow<'_, str> {
    if width(text) <= columns {
        return Cow::Borrowed(text);
    }
    let mut kept: String = fitting(text.chars(), columns.saturating_sub(1)).collect();
    kept.extend((columns > 0).then_some('…'));
    Cow::Owned(kept)
}

/// The text, with its start replaced by `…` if it is wider than `columns`.
pub fn truncate_start(text: &str, columns: usize) -> Cow<'_, str> {
    if width(text) <= columns {
        return Cow::Borrowed(text);
    }
    let kept: Vec<char> = fitting(text.chars().rev(), columns.saturating_sub(1)).collect();
    Cow::Owned((columns > 0).then_some('…').into_iter().chain(kept.into_iter().rev()).collect())
}

fn fitting(characters: impl Iterator<Item = char>, columns: usize) -> impl Iterator<Item = char> {
    let mut used = 0;
    characters.take_while(move |&character| {
        used += char_width(character);
        used <= columns
    })
}

/// A count with its thousands set apart: `1,234,567`.
pub fn thousands(count: impl Into<u128>) -> String {
    let digits = count.into().to_string();
    let mut grouped = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index) % 3 == 0 {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// A count and its noun: `1 path`, `1,200 paths`.
pub fn counted(count: impl Into<u128>, noun: &str) -> String {
    let count = count.into();
    format!("{} {noun}{}", thousands(count), if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_become_text() {
        assert_eq!(escape("a\x1b[2J\r\n\u{9b}\u{202e}é"), r"a\x1b[2J\x0d\x0a\u{9b}\u{202e}é");
        assert_eq!(escape_bytes(b"caf\xe9\x07.c"), r"caf\xe9\x07.c");
    }
}
