//! What every HTML page shares. The pages are the templates that extend `templates/page.html`.

use std::fmt;

use askama::filters::{Escaper, Html};
use pathprof_profile::text;

/// Every template's default, by `askama.toml`. It also shows control characters as a terminal does.
#[derive(Clone, Copy)]
pub struct TextEscaper;

impl Escaper for TextEscaper {
    fn write_escaped_str<W: fmt::Write>(&self, mut out: W, text: &str) -> fmt::Result {
        // askama's own entities are numbers, which those who search a page's source do not expect.
        for piece in text::escape(text).split_inclusive(['<', '>', '&', '"']) {
            let (plain, entity) = match piece.as_bytes()[piece.len() - 1] {
                b'<' => (&piece[..piece.len() - 1], "&lt;"),
                b'>' => (&piece[..piece.len() - 1], "&gt;"),
                b'&' => (&piece[..piece.len() - 1], "&amp;"),
                b'"' => (&piece[..piece.len() - 1], "&quot;"),
                _ => (piece, ""),
            };
            Html.write_escaped_str(&mut out, plain)?;
            out.write_str(entity)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::drawing::Drawing;

    #[test]
    fn markup_becomes_text() {
        let drawing = Drawing { caption: "</script>'\"&\x1b".to_owned(), ..Drawing::default() };
        assert!(drawing.to_string().contains(r">&lt;/script&gt;&#39;&quot;&amp;\x1b</p>"));
    }
}
