//! The shell of every HTML page: one file, no network, light and dark themes.

use crate::text;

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
    let is_plain = |byte: u8| {
        (b' '..=b'~').contains(&byte) && !matches!(byte, b'&' | b'<' | b'>' | b'"' | b'\'')
    };
    let (plain, text) =
        text.split_at(text.bytes().position(|byte| !is_plain(byte)).unwrap_or(text.len()));
    let mut html = String::with_capacity(plain.len() + 2 * text.len());
    html.push_str(plain);
    for character in text.chars() {
        match character {
            '&' => html.push_str("&amp;"),
            '<' => html.push_str("&lt;"),
            '>' => html.push_str("&gt;"),
            '"' => html.push_str("&quot;"),
            '\'' => html.push_str("&#39;"),
            _ => text::push_escaped(&mut html, character),
        }
    }
    html
}

/// A small bar that is filled to a share of 1.
pub fn bar(share: f64) -> String {
    format!("<i class=bar style='--fill:{:.1}%'></i>", 100.0 * share.clamp(0.0, 1.0))
}

#[cfg(test)]
mod tests {
    #[test]
    fn markup_becomes_text() {
        let escaped = super::escape("</script>'\"&\x1b");
        assert_eq!(escaped, r"&lt;/script&gt;&#39;&quot;&amp;\x1b");
    }
}
