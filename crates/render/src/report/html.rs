//! The report as one HTML file.
//!
//! The overview and the function list are plain HTML. Each function's page is HTML too, but is
//! stored compressed and unpacked when it is opened, so a large program's report opens at once.

use std::collections::HashMap;
use std::io::{self, Write};

use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use pathprof_analysis::report::{Flame, HotFunction, Sort};
use pathprof_analysis::source;
use pathprof_profile::map::ScopeId;
use pathprof_profile::text::{escape_path, truncate};
use rayon::prelude::*;

use super::{FunctionView, PathView, Tick, View, phrases, time};
use crate::json::object;
use crate::numbers::{counted, percent, thousands};

/// Each comes after those that it imports.
const MODULES: [&str; 7] = [
    include_str!("../../scripts/dom.js"),
    include_str!("../../scripts/layout.js"),
    include_str!("../../scripts/graph.js"),
    include_str!("../../scripts/panel.js"),
    include_str!("../../scripts/flame.js"),
    include_str!("../../scripts/search.js"),
    include_str!("../../scripts/report.js"),
];

/// A path with less of its function than this would be too thin to see or click.
const THINNEST_SLICE: f64 = 0.004;

#[derive(Template)]
#[template(path = "report/index.html")]
struct ReportPage<'a> {
    title: &'a str,
    view: &'a View<'a>,
    packed: Vec<String>,
    script: String,
}

#[derive(Template)]
#[template(path = "report/function.html")]
struct FunctionHtml<'a> {
    view: &'a View<'a>,
    function: &'a FunctionView<'a>,
}

#[derive(Template)]
#[template(path = "report/path.html")]
struct PathHtml<'a> {
    view: &'a View<'a>,
    path: &'a PathView<'a>,
}

pub fn write(out: &mut dyn Write, view: &View, title: &str, progress: Tick) -> io::Result<()> {
    let pages = view.functions.par_iter().with_max_len(1).map(|function| pack(view, function));
    let packed = pages.inspect(|_| progress()).collect::<io::Result<_>>()?;
    // Modules inside one file cannot import each other, so they become one module.
    let lines = MODULES.iter().flat_map(|module| module.split_inclusive('\n'));
    let script = lines.filter(|line| !line.starts_with("import ")).collect();
    ReportPage { title, view, packed, script }.write_into(out)
}

/// `report.js` declares these types.
fn pack(view: &View, function: &FunctionView) -> io::Result<String> {
    let page = object! {
        html = FunctionHtml { view, function }.to_string(),
        paths = Vec::from_iter(function.paths.iter().map(|path| object! {
            id = path.hot.id.to_string(),
            html = PathHtml { view, path }.to_string(),
            blocks = &path.hot.path.blocks,
            next = path.hot.path.next_block,
        })),
        graph = &function.graph,
    };
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(&serde_json::to_vec(&page)?)?;
    Ok(BASE64_STANDARD.encode(packed.finish()?))
}

impl View<'_> {
    fn flame_measure(&self) -> &str {
        if self.report.query.sort == Sort::Time { self.measure() } else { "cost" }
    }

    /// The address of each frame's hottest path, if the page has its function.
    fn flame_links(&self, flame: &Flame) -> Vec<Option<String>> {
        let functions: HashMap<_, _> =
            self.report.functions.iter().map(|hot| (hot.index, hot)).collect();
        let link = |(index, id)| Some(format!("{}/{id}", functions.get(&index)?.function.key()));
        flame.frames.iter().map(|frame| frame.path.and_then(link)).collect()
    }
}

/// The full name and file, which the search looks in too.
fn tooltip(hot: &HotFunction) -> (String, String) {
    let built =
        |scope: ScopeId| source::built_path(&hot.function.module[hot.function.module[scope].file]);
    let user = hot.user_code.as_ref().map(|frame| (frame.origin.scope, frame.line));
    let own = hot.function.map().scope.zip(hot.function.declared_at().map(|(_, line)| line));
    let place = user.or(own).map(|(scope, line)| format!("{}:{line}", escape_path(&built(scope))));
    (truncate(&hot.function.name, 400).into(), place.unwrap_or_default())
}

/// The width of a bar for `part`, as a percentage of one for `whole`.
fn width(part: &f64, whole: &f64) -> f64 {
    100.0 * part / whole.max(f64::MIN_POSITIVE)
}
