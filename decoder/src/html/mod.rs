//! The shell of every HTML page: one file, no network, light and dark themes.

use std::fmt;

use pathprof_profile::text;

const STYLE: &str = include_str!("page.css");
const THEME_SCRIPT: &str = include_str!("theme.js");

/// Forbids every request, whatever the page holds.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

#[derive(Default)]
pub struct Page<'a> {
    /// Plain text.
    pub title: &'a str,
    /// CSS to add to `page.css`.
    pub style: &'a str,
    /// HTML, in which users' text has been through [`escape`]. A plain page puts it in `<main>`.
    pub body: &'a str,
    /// A JavaScript module. It must hold none of the users' text.
    pub script: &'a str,
}

impl Page<'_> {
    pub fn render(&self) -> String {
        let Self { style, body, script, .. } = self;
        let title = escape(self.title);
        format!(
            "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n\
             <meta http-equiv=Content-Security-Policy content=\"{POLICY}\">\n\
             <meta name=viewport content='width=device-width, initial-scale=1'>\n\
             <link rel=icon href='data:,'>\n<title>{title}</title>\n\
             <style>\n{STYLE}{style}</style>\n<body>\n\
             <header class=top><a class=brand href='#'>pathprof</a><span class=title>{title}</span>\
             <button id=theme type=button title='Switch between light and dark'>Theme</button></header>\n\
             {body}\n<script type=module>\n{THEME_SCRIPT}</script>\n\
             <script type=module>\n{script}</script>\n</html>\n"
        )
    }
}

/// Makes text safe between tags and inside quoted attributes. Controls are shown as in a terminal.
pub fn escape(text: &str) -> String {
    Escaped(text).to_string()
}

/// [`escape`] for `write!`, with no copy.
pub struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let needs_care = |byte| {
            !matches!(byte, b' '..=b'~') || matches!(byte, b'&' | b'<' | b'>' | b'"' | b'\'')
        };
        let mut rest = self.0;
        while let Some(at) = rest.bytes().position(needs_care) {
            let end = at + rest[at..].chars().next().map_or(0, char::len_utf8);
            out.write_str(&rest[..at])?;
            match &rest[at..end] {
                "&" => out.write_str("&amp;"),
                "<" => out.write_str("&lt;"),
                ">" => out.write_str("&gt;"),
                "\"" => out.write_str("&quot;"),
                "'" => out.write_str("&#39;"),
                other => out.write_str(&text::escape(other)),
            }?;
            rest = &rest[end..];
        }
        out.write_str(rest)
    }
}

/// A small bar that is filled to a share of 1.
pub fn bar(share: f64) -> String {
    format!("<i class=bar style='--fill:{}%'></i>", (100.0 * share.clamp(0.0, 1.0)).round() as u8)
}

#[cfg(test)]
mod tests {
    #[test]
    fn markup_becomes_text() {
        let escaped = super::escape("</script>'\"&\x1b");
        assert_eq!(escaped, r"&lt;/script&gt;&#39;&quot;&amp;\x1b");
    }
}
