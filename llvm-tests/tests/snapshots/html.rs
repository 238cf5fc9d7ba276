//! A page as a browser's parser sees it, one element to a line.
//!
//! Parsing forgets how entities, quotes and optional end tags were spelled. White space with a line
//! break in it is dropped beside a block, where no browser shows it. Bundled styles and scripts are
//! left out, and the packed pages of functions are unpacked.

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use html5ever::tendril::TendrilSink;
use markup5ever_rcdom::{Handle, NodeData, RcDom};
use serde_json::Value;

use crate::transcript::gunzip;

const BLOCKS: &str = "html head body meta link title style script header footer nav main aside section \
    article div p h1 h2 h3 h4 ul ol li dl dt dd table caption thead tbody tr th td details summary \
    figure figcaption select option svg g path line polyline polygon circle rect text";

pub fn outline(page: &str) -> String {
    let mut out = String::new();
    write_children(&mut out, &parse(page).document, 0);
    out.trim_start().to_owned() + "\n"
}

fn parse(html: &str) -> RcDom {
    html5ever::parse_document(RcDom::default(), Default::default()).one(html)
}

fn is_block(node: &Handle) -> bool {
    matches!(&node.data, NodeData::Element { name, .. } if BLOCKS.split(' ').any(|it| it == &*name.local))
}

fn new_line(out: &mut String, depth: usize) {
    write!(out, "\n{:depth$}", "").unwrap();
}

fn write_children(out: &mut String, parent: &Handle, depth: usize) {
    let children = parent.children.borrow();
    for (index, node) in children.iter().enumerate() {
        match &node.data {
            NodeData::Doctype { name, .. } => write!(out, "<!doctype {name}>").unwrap(),
            NodeData::Element { .. } => write_element(out, node, depth),
            NodeData::Text { contents } => {
                let beside = [index.wrapping_sub(1), index + 1].map(|at| children.get(at));
                let [before, after] = beside.map(|node| is_block(node.unwrap_or(parent)));
                out.push_str(&visible(&contents.borrow(), before, after));
            }
            _ => {}
        }
    }
}

/// A line break and the indentation around it are one space, or nothing beside a block.
fn visible(text: &str, follows_block: bool, precedes_block: bool) -> String {
    let mut lines: Vec<&str> = text.split('\n').collect();
    for at in 1..lines.len() {
        (lines[at - 1], lines[at]) = (lines[at - 1].trim_ascii_end(), lines[at].trim_ascii_start());
    }
    let mut text = lines.join("\n");
    while text.contains("\n\n") {
        text = text.replace("\n\n", "\n");
    }
    let text = text.strip_prefix('\n').filter(|_| follows_block).unwrap_or(&text);
    let text = text.strip_suffix('\n').filter(|_| precedes_block).unwrap_or(text);
    text.replace('\n', " ").replace('&', "&amp;").replace('<', "&lt;")
}

fn write_element(out: &mut String, node: &Handle, depth: usize) {
    let NodeData::Element { name, attrs, .. } = &node.data else { return };
    let (tag, attributes) = (&*name.local, attrs.borrow());
    // A row's cells stay on its line.
    if is_block(node) && !matches!(tag, "td" | "th") {
        new_line(out, depth);
    }
    let mut spelled: Vec<_> =
        attributes.iter().map(|it| format!(" {}={:?}", it.name.local, &*it.value)).collect();
    spelled.sort();
    write!(out, "<{tag}{}>", spelled.concat()).unwrap();
    if attributes.iter().any(|it| &*it.value == "application/gzip") {
        let mut packed = String::new();
        write_children(&mut packed, node, 0);
        let json = gunzip(&BASE64_STANDARD.decode(packed).unwrap());
        write_data(out, &serde_json::from_slice(&json).unwrap(), depth + 1);
    } else if !matches!(tag, "style" | "script") {
        write_children(out, node, depth + 1);
    }
    out.push_str("</>");
}

/// One field or item to a line. Fields named `html` hold markup.
fn write_data(out: &mut String, data: &Value, depth: usize) {
    let holds_markup = data.to_string().contains("\"html\":");
    match data {
        Value::Object(fields) if holds_markup => {
            for (key, value) in fields {
                new_line(out, depth);
                write!(out, "{key}: ").unwrap();
                match value.as_str().filter(|_| key == "html") {
                    Some(html) => write_fragment(out, html, depth + 1),
                    None => write_data(out, value, depth + 1),
                }
            }
        }
        Value::Array(items) if holds_markup => {
            items.iter().for_each(|item| write_data(out, item, depth));
        }
        _ => write!(out, "{data}").unwrap(),
    }
}

fn write_fragment(out: &mut String, html: &str, depth: usize) {
    let dom = parse(&format!("<!doctype html><body>{html}"));
    let last = |node: &Handle| node.children.borrow().last().unwrap().clone();
    write_children(out, &last(&last(&dom.document)), depth);
}

#[test]
fn only_spelling_is_forgotten() {
    let page = outline("<table><tr><td class=a>x &#39;&lt;<td><b>y</b> z</table>");
    let respelled =
        "<table>\n <tr>\n  <td class='a'>x &#x27;&#60;</td>\n<td><b>y</b>\n z</td></tr></table>";
    assert_eq!(page, outline(respelled));
    for (old, new) in [("class='a'", "class='b'"), ("</b>\n z", "</b>z"), ("x ", "x  ")] {
        assert_ne!(page, outline(&respelled.replace(old, new)));
    }
}
