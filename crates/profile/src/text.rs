//! Users' text on a terminal: it stays text, and it is measured in columns.
//!
//! Escape first, then measure: [`width`] and the functions that cut or pad expect escaped text.

use std::borrow::Cow;
use std::fmt::Write;

use unicode_width::UnicodeWidthChar;

/// Whether a terminal or browser would act on the character rather than show it.
pub fn is_control(character: char) -> bool {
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

/// How many columns one character fills.
pub fn char_width(character: char) -> usize {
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

/// The text, cut or padded with spaces to fill exactly `columns`.
pub fn fit(text: &str, columns: usize) -> String {
    let text = truncate(text, columns);
    format!("{text}{}", " ".repeat(columns - width(&text)))
}

/// Breaks prose at spaces into lines of at most `columns`. A longer word has a line to itself.
pub fn wrap(text: &str, columns: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if width(line) + 1 + width(word) <= columns => {
                line.push(' ');
                line.push_str(word);
            }
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}

/// How wide output may be: `COLUMNS`, or else the terminal's width, or else 100.
pub fn terminal_columns() -> usize {
    let asked = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let measured = || terminal_size::terminal_size().map(|(width, _)| usize::from(width.0));
    asked.or_else(measured).filter(|&columns| columns > 0).unwrap_or(100).clamp(40, 1000)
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

/// A share of 1 as a percentage. Only none is `0%` and only all is `100%`.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        value if value <= 0.0 => "0%".to_owned(),
        value if value < 0.1 => "<0.1%".to_owned(),
        value if value >= 100.0 => "100%".to_owned(),
        value if value > 99.9 => ">99.9%".to_owned(),
        value => format!("{value:.1}%"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_become_text() {
        assert_eq!(escape("a\x1b[2J\r\n\u{9b}\u{202e}é"), r"a\x1b[2J\x0d\x0a\u{9b}\u{202e}é");
        assert_eq!(escape_bytes(b"caf\xe9\x07.c"), r"caf\xe9\x07.c");
    }

    #[test]
    fn cutting_counts_columns() {
        assert_eq!(truncate("日本語です", 6), "日本…");
        assert_eq!(truncate_start("src/日本.c", 6), "…本.c");
        assert_eq!(fit("日本語です", 6), "日本… ");
        assert_eq!(truncate("abc", 3), "abc");
        assert_eq!(truncate("abc", 0), "");
        assert_eq!(wrap("one two three", 7), ["one two", "three"]);
    }

    #[test]
    fn rounding_never_claims_all_or_none() {
        let shown = [0.0, 1e-9, 0.256, 0.999_999, 1.0].map(percent);
        assert_eq!(shown, ["0%", "<0.1%", "25.6%", ">99.9%", "100%"]);
        assert_eq!(counted(1_234_567u64, "run"), "1,234,567 runs");
    }
}
