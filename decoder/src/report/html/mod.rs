//! The report as one HTML file.
//!
//! The overview and the function list are plain HTML. Each function's page is HTML too, but is
//! stored compressed and unpacked when it is opened, so a large program's report opens at once.

mod findings;
mod function;
mod overview;

use std::io::Write;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use rayon::prelude::*;

use super::view::{FunctionName, FunctionView, Report};
use crate::html::{Page, escape};
use crate::progress;
use pathprof_profile::text::percent;

const STYLE: &str = include_str!("report.css");
const MODULES: [&str; 3] =
    [include_str!("layout.js"), include_str!("graph.js"), include_str!("report.js")];

pub fn render(report: &Report, title: &str) -> Result<String> {
    let mut body = format!(
        "<div class=frame><nav aria-label=Functions><a id=home href='#'>Overview</a>\
         <input id=search type=search placeholder='Find a function or file  /' aria-label='Find a function or file'>\
         <div id=functions>{}</div><p id=no-match class=note hidden>No function that ran matches.</p></nav>\
         <div id=pane><main id=overview>{}</main><main id=function hidden></main></div></div>\n",
        report.functions.iter().map(list_entry).collect::<String>(),
        overview::render(report),
    );
    body += &packed_pages(report)?;
    // Modules inside one file cannot import each other, so they become one module.
    let lines = MODULES.iter().flat_map(|module| module.split_inclusive('\n'));
    let script: String = lines.filter(|line| !line.starts_with("import ")).collect();
    Ok(Page { title, style: STYLE, body: &body, script: &script }.render())
}

fn packed_pages(report: &Report) -> Result<String> {
    let progress = progress::bar("Writing HTML", report.functions.len() as u64);
    let pack = |function: &FunctionView| {
        let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
        packed.write_all(&serde_json::to_vec(&function::page(report, function))?)?;
        let mut html = format!("<script type=application/gzip id=packed-{}>", function.key);
        BASE64_STANDARD.encode_string(packed.finish()?, &mut html);
        progress.inc(1);
        Ok(html + "</script>\n")
    };
    report.functions.par_iter().with_max_len(1).map(pack).collect()
}

fn list_entry(function: &FunctionView) -> String {
    format!(
        "<a href='#{}' title='{}&#10;{}' style='--fill:{:.1}%'><span>{}</span><small>{}</small></a>\n",
        function.key,
        escape(&pathprof_profile::text::truncate(&function.name, 400)),
        escape(&function.place().unwrap_or_default()),
        100.0 * function.share,
        escape(&function.short_name),
        escape(&percent(function.share)),
    )
}

fn path_link(function: &FunctionName, id: &str) -> String {
    format!(
        "<a href='#{}/{id}'>{}<span class=id>#{id}</span></a>",
        function.key,
        escape(&function.name)
    )
}

fn note(text: Option<impl AsRef<str>>) -> String {
    text.map(|text| format!("<p class=note>{}</p>", escape(text.as_ref()))).unwrap_or_default()
}

/// Cells of plain text, aligned as figures. `tag` is `td` or `th`.
fn figures(tag: &str, cells: &[&str]) -> String {
    cells.iter().map(|cell| format!("<{tag} class=figure>{}", escape(cell))).collect()
}
