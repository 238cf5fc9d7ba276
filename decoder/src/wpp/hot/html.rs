//! Hot subpaths as one HTML page.

use super::HotSubpaths;
use pathprof_render::html::{Page, bar, escape};
use pathprof_render::numbers::{percent, thousands};

const STYLE: &str = "td code, h2 code { overflow-wrap: anywhere; } h2 code { font-size: 15px; }\n";

pub fn render(hot: &HotSubpaths, file_name: &str) -> String {
    let mut body = format!("<main><h1>Hot subpaths</h1><p>{}</p>", escape(&hot.introduction()));
    body.extend(
        hot.incomplete.iter().map(|it| format!("<p class=warning>{}</p>", escape(&it.message))),
    );
    if !hot.subpaths.is_empty() {
        body += "<table><tr><th><th>Subpath<th class=figure>Runs<th class=figure>Cost\
                 <th class=figure>Share, at least";
        for (rank, subpath) in (1..).zip(&hot.subpaths) {
            body += &format!(
                "<tr><td class=figure>{rank}<td><a href='#subpath-{rank}'><code>{}</code></a>\
                 <td class=figure>{}<td class=figure>{}<td class=figure>{}{}",
                escape(&subpath.formula),
                thousands(subpath.frequency),
                thousands(subpath.cost),
                escape(&percent(subpath.share)),
                bar(subpath.share),
            );
        }
        body += "</table>";
    }
    for (rank, subpath) in (1..).zip(&hot.subpaths) {
        body += &format!(
            "<h2 id=subpath-{rank}>{rank}. <code>{}</code></h2><p>{}</p><p class=note>{}</p>{}",
            escape(&subpath.formula),
            escape(&subpath.figures()),
            escape(&subpath.remarks()),
            subpath.drawing,
        );
    }
    body += "</main>";
    let title = format!("Hot subpaths of {file_name}");
    Page { title: &title, style: STYLE, body: &body }.to_string()
}
