//! Renders Markdown as HTML and indexes its words. Prints one checksum.
//! With an argument it runs on other data, for training.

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

fn letter(number: u32) -> String {
    let name = format!("Name{}", number * 37 % 1009);
    format!(
        "# To {name}\n\nDear *{name}*, order `{number}` left on **day {}** and\n\
         is [on its way](https://example.org/{number}). It holds &lt;3 items:\n\n\
         - one ~~box~~ crate\n- two\n  1. _small_ bags\n\n    tracking {number}\n\n\
         | item | price |\n|:--|--:|\n| crate | {number} |\n\n> Thank you, {name}.\n\n---\n\n",
        number % 28
    )
}

fn main() {
    let document: String = match std::env::args_os().len() {
        1 => (0..2000).map(chapter).collect(),
        _ => (0..800).map(letter).collect(),
    };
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
