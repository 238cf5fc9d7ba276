//! Renders Markdown as HTML and indexes its words. Prints one checksum.

use std::collections::BTreeMap;

use pulldown_cmark::{Event, Options, Parser, html};

fn chapter(number: u32) -> String {
    let word = format!("w{:x}", number.wrapping_mul(2_654_435_761) % 5003);
    format!(
        "## Chapter {number}\n\n\
         Some *emphasis*, **strong {word}** and `code`, with a [link](/{word} \"title\") &amp; a\n\
         note[^{number}] on <b>{word}</b>, ~~struck~~ or \\*escaped\\*.\n\n\
         1. first\n   - nested _{word}_\n   - [x] done\n2. second\n\n\
         > A quotation of {word}\n> on two lines.\n\n\
         ```rust\nlet {word} = a < b && c > {number};\n```\n\n\
         | key | value |\n|---|--:|\n| {word} | {number} |\n\n\
         [^{number}]: The note.\n\n"
    )
}

fn main() {
    let document: String = (0..2000).map(chapter).collect();
    let mut words = BTreeMap::<String, usize>::new();
    let mut sum = 0;
    for _ in 0..16 {
        let events = Parser::new_ext(&document, Options::all()).inspect(|event| {
            if let Event::Text(text) = event {
                for word in text.split_whitespace() {
                    *words.entry(word.to_lowercase()).or_default() += 1;
                }
            }
        });
        let mut page = String::new();
        html::push_html(&mut page, events);
        sum += page.len();
    }
    println!("{}", sum + words.values().map(|count| count * count).sum::<usize>());
}
