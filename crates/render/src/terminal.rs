//! Styles and prose on a terminal.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use pathprof_profile::text::escape;
pub use pathprof_profile::text::{truncate, truncate_start, width};
use textwrap::WordSplitter;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const ACCENT: Style = AnsiColor::Cyan.on_default();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();

/// Writes prose, escaped and wrapped to `columns`. A longer word is cut short.
pub fn paragraph(out: &mut dyn Write, style: Style, prose: &str, columns: usize) -> io::Result<()> {
    let options = textwrap::Options::new(columns).word_splitter(WordSplitter::NoHyphenation);
    for line in textwrap::wrap(&escape(prose), options.break_words(false)) {
        writeln!(out, "{style}{}{style:#}", truncate(&line, columns))?;
    }
    Ok(())
}

/// The text, cut or padded with spaces to fill exactly `columns`.
pub fn fit(text: &str, columns: usize) -> String {
    let text = truncate(text, columns);
    format!("{text}{}", " ".repeat(columns - width(&text)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cutting_counts_columns() {
        assert_eq!(truncate("日本語です", 6), "日本…");
        assert_eq!(truncate_start("src/日本.c", 6), "…本.c");
        assert_eq!(fit("日本語です", 6), "日本… ");
        assert_eq!(truncate("abc", 3), "abc");
        assert_eq!(truncate("abc", 0), "");
    }

    #[test]
    fn prose_breaks_only_at_spaces() {
        let mut out = Vec::new();
        paragraph(&mut out, PLAIN, "one two a --pp-at=source", 9).unwrap();
        assert_eq!(String::from_utf8(out).unwrap(), "one two a\n--pp-at=…\n");
    }
}
