//! One function's page. `report.js` declares these types too.

use serde::Serialize;

use super::{findings, note, overview, path_link};
use crate::drawing;
use crate::html::escape;
use crate::report::view::{FunctionView, Graph, PathView, Report};
use pathprof_profile::text::{counted, percent};

const KEYS: &str = "<p class='note keys'><kbd>j</kbd> <kbd>k</kbd> step · <kbd>n</kbd> <kbd>p</kbd> path · \
    <kbd>]</kbd> <kbd>[</kbd> function · <kbd>o</kbd> overview · the address links to this path</p>";

const GRAPH: &str = "<aside><div class=graph-bar><span id=graph-note class=note></span>\
    <select id=graph-scope aria-label='Blocks to draw'><option value=near>Near the path\
    <option value=whole>Whole function</select>\
    <button id=graph-size type=button aria-pressed=false>Enlarge</button></div><div id=graph></div></aside>";

#[derive(Serialize)]
pub struct FunctionPage<'a> {
    html: String,
    paths: Vec<PathPage<'a>>,
    graph: Option<&'a Graph>,
}

#[derive(Serialize)]
struct PathPage<'a> {
    id: &'a str,
    html: String,
    blocks: &'a [u32],
    next: Option<u32>,
}

pub fn page<'a>(report: &'a Report, function: &'a FunctionView) -> FunctionPage<'a> {
    let paths = || function.paths.iter().map(|&index| &report.paths[index]);
    let full_name = (function.name != function.short_name).then(|| {
        format!(
            "<details class=signature><summary><code>{}</code></summary></details>",
            escape(&function.name)
        )
    });
    let left_out = report.left_out(function.paths_left_out, "path");
    let html = format!(
        "<h1>{} <small>{}</small></h1>{}<p>{} of the {}, in {}. {}</p><div class=chooser>{}</div>{}\
         <div class=split><div><section id=path></section>{KEYS}{}</div>{GRAPH}</div>",
        escape(&function.short_name),
        escape(&function.place().unwrap_or_default()),
        full_name.unwrap_or_default(),
        escape(&percent(function.share)),
        escape(report.measure()),
        counted(function.calls, "call"),
        function.concentration(),
        overview::path_table(report, paths()),
        note(left_out.map(|sentence| format!(
            "Beyond this list, {sentence} To draw them all, add --function {} --top 0.",
            function.key
        ))),
        findings::render(&function.misranked, &function.correlations),
    );
    let path_page = |path: &'a PathView| PathPage {
        id: &path.id,
        html: path_html(report, path),
        blocks: &path.blocks,
        next: path.next_block,
    };
    FunctionPage { html, paths: paths().map(path_page).collect(), graph: function.graph.as_ref() }
}

fn path_html(report: &Report, path: &PathView) -> String {
    let alternative = path.alternative.as_ref().map(|other| {
        format!(
            "<p>Main alternative: {} {}</p>",
            path_link(&path.function, &other.id),
            escape(&other.predicate())
        )
    });
    format!(
        "<h2>Path {} <small>{} of the {}</small></h2><p>{}</p>{}{}",
        path.id,
        escape(&percent(path.share)),
        escape(report.measure()),
        escape(&report.figures(path).join(" ")),
        drawing::html::render(&path.drawing),
        alternative.unwrap_or_default(),
    )
}
