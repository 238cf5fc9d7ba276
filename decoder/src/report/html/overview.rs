//! The first page: where the cost lies, the hottest paths, and what only paths know.

use super::{figures, findings, note, path_link};
use crate::html::escape;
use crate::report::phrases;
use crate::report::view::{FunctionView, PathView, Report, Sort};
use pathprof_profile::text::{percent, thousands};

/// A path with less of its function than this would be too thin to see or click.
const THINNEST_SLICE: f64 = 0.004;

pub fn render(report: &Report) -> String {
    let mut html = format!("<h1>{}</h1>{}", escape(&report.headline()), note(report.measure_key()));
    for missing in &report.incomplete {
        html += &format!("<p class=warning>Incomplete: {}</p>", escape(&missing.message));
    }
    if !report.paths.is_empty() {
        let functions = &report.functions[..report.listed];
        html += &format!(
            "<h2>Where the {} lies</h2><table class=functions><tr><th>function{}<th>its paths, one slice each{}{}</table>{}",
            escape(report.measure()),
            figures("th", &[report.measure()]),
            figures("th", &["paths for 90% of runs", "ran", "possible"]),
            functions.iter().map(|function| function_row(report, function)).collect::<String>(),
            note(report.left_out(report.functions_left_out, "function")),
        );
        html += "<h2>Hottest paths</h2>";
        html += &path_table(report, report.paths[..report.ranked].iter());
        html += &note(report.left_out(report.paths_left_out, "path"));
        html += &note(Some(phrases::ROUTE_KEY));
        html += &findings::render(&report.misranked, &report.correlations);
    }
    if !report.notes.is_empty() {
        html += "<h2>Notes</h2>";
        html.extend(report.notes.iter().map(|text| format!("<p>{}</p>", escape(text))));
    }
    html
}

fn function_row(report: &Report, function: &FunctionView) -> String {
    let whole = function.share.max(f64::MIN_POSITIVE);
    let paths = function.paths.iter().map(|&index| &report.paths[index]);
    let slice = |path: &PathView| {
        let title =
            format!("#{}: {}\u{2002}{}", path.id, percent(path.share), path.labelled_route());
        let width = 100.0 * path.share / whole;
        format!(
            "<a href='#{}/{}' title='{}' style='width:{width:.2}%'></a>",
            function.key,
            path.id,
            escape(&title)
        )
    };
    format!(
        "<tr><td class=name><a href='#{}'>{}</a>{}<td class=slices><div style='width:{:.2}%'>{}</div>{}",
        function.key,
        escape(&function.short_name),
        figures("td", &[&percent(function.share)]),
        100.0 * function.share / report.functions[0].share.max(f64::MIN_POSITIVE),
        paths.filter(|path| path.share / whole >= THINNEST_SLICE).map(slice).collect::<String>(),
        figures(
            "td",
            &[
                &thousands(function.paths_for_90_percent),
                &thousands(function.paths_ran),
                &phrases::possible(function.possible)
            ]
        ),
    )
}

pub fn path_table<'a>(report: &Report, paths: impl Iterator<Item = &'a PathView>) -> String {
    let has_share = report.sort != Sort::Time;
    let mut titles = vec!["rank"];
    titles.extend(has_share.then(|| report.measure()));
    titles.extend(report.sampling.iter().flat_map(|sampling| [&sampling.event, "a run"]));
    titles.push(if report.sort == Sort::Count { "count" } else { "runs" });
    let row = |path: &PathView| {
        let mut cells = vec![path.rank.to_string()];
        cells.extend(has_share.then(|| percent(path.share)));
        cells.extend(
            path.samples.iter().flat_map(|samples| [samples.with_error(), report.per_run(samples)]),
        );
        cells.push(thousands(path.count));
        let case = path.case.as_ref().map(|case| format!("<b>{}</b> ", escape(case)));
        format!(
            "<tr data-path={}>{}<td class=name>{}<td class=route><code>{}{}</code>",
            path.id,
            figures("td", &cells.iter().map(String::as_str).collect::<Vec<_>>()),
            path_link(&path.function, &path.id),
            case.unwrap_or_default(),
            escape(&path.route),
        )
    };
    format!(
        "<table class=paths><thead><tr>{}<th>path<th>route<tbody>{}</table>",
        figures("th", &titles),
        paths.map(row).collect::<String>()
    )
}
