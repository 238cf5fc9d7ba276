//! What every HTML page shares. The pages are the templates that extend `templates/page.html`.

use std::fmt;

use askama::filters::{Escaper, Html};
use pathprof_profile::text;

/// Every template's default, by `askama.toml`. It also shows control characters as a terminal does.
#[derive(Clone, Copy)]
pub struct TextEscaper;

impl Escaper for TextEscaper {
    fn write_escaped_str<W: fmt::Write>(&self, out: W, text: &str) -> fmt::Result {
        Html.write_escaped_str(out, &text::escape(text))
    }
}

#[cfg(test)]
mod tests {
    use crate::drawing::Drawing;

    #[test]
    fn markup_becomes_text() {
        let drawing = Drawing { caption: "</script>'\"&\x1b".to_owned(), ..Drawing::default() };
        assert!(drawing.to_string().contains(r">&#60;/script&#62;&#39;&#34;&#38;\x1b</p>"));
    }
}
