//! A comparison of two profiles in words and figures, which the terminal and the page lay out.

pub mod json;
mod text;
mod totals;

use askama::Template;
use pathprof_analysis::diff::{Both, Diff, FunctionRow, Mismatch, PathRow, Side, Status, change};
use pathprof_analysis::source::Sources;
use pathprof_profile::short_name::short_name;
use pathprof_profile::weight::Weight;

use crate::drawing::{self, Drawers, Drawing};
use crate::numbers::{counted, percent, thousands};
use crate::route;

const SIDES: Both<&str> = ["old", "new"];
const FIGURES: [&str; 5] = ["points", "old share", "new share", "old runs", "new runs"];

#[derive(Template)]
#[template(path = "diff.html")]
pub struct View {
    title: String,
    /// The change in each total.
    headlines: Vec<String>,
    /// One line about each profile, and what cost leaves out.
    opening: [String; 3],
    warnings: Vec<String>,
    /// What was edited, and the calls that cost leaves out.
    causes: Vec<Section>,
    /// How many paths changed.
    summary: String,
    sections: Vec<Section>,
    /// The paths whose share moved most, each under its heading.
    drawings: Vec<(String, Drawing)>,
}

struct Section {
    title: String,
    figures: Vec<&'static str>,
    /// The headings of the two columns after the figures.
    headings: [&'static str; 2],
    entries: Vec<Entry>,
    left_out: Option<String>,
}

struct Entry {
    figures: Vec<String>,
    name: String,
    /// A path's route, or a function's cost.
    detail: String,
}

impl View {
    /// Lists `top` paths in each section, and draws `drawn` in all.
    pub fn of(
        diff: &Diff,
        names: &Both<String>,
        sources: &Sources,
        top: usize,
        drawn: usize,
    ) -> Self {
        let mut drawers = Drawers::new(sources, drawing::Options::default());
        let [old, new] = [0, 1].map(|side| {
            let totals = &diff.totals[side];
            let (runs, paths) = (counted(totals.count, "run"), counted(totals.paths, "path"));
            let cost = thousands(totals.cost);
            format!("{}: {}, {runs} of {paths}, cost {cost}", SIDES[side], names[side])
        });
        let warnings = (SIDES.iter().zip(&diff.totals))
            .flat_map(|(side, totals)| {
                totals.program.incomplete.iter().map(move |i| format!("In {side}, {}.", i.message))
            })
            .collect();
        let sections = [Status::Changed, Status::Appeared, Status::Vanished, Status::Unmatched]
            .into_iter()
            .filter_map(|status| path_section(diff, status, top, &mut drawers))
            .chain(function_section(diff, top))
            .collect();
        let moved = diff.paths.iter().filter(|row| row.status != Status::Unchanged);
        let drawings = moved.take(drawn).map(|row| draw(row, &mut drawers)).collect();
        Self {
            title: names.join(" → "),
            headlines: totals::headlines(diff),
            opening: [old, new, totals::cost_key(diff)],
            warnings,
            causes: totals::edited(diff, top)
                .into_iter()
                .chain(totals::outside_calls(diff, top))
                .collect(),
            summary: summary(diff),
            sections,
            drawings,
        }
    }
}

/// A route with every decision, since one that never varies in one profile may be what changed.
fn whole_route<'a>(row: &PathRow<'a>, drawers: &mut Drawers<'a>) -> String {
    let (function, number) = row.example();
    route::one_line(&drawers.of(function).router.route(&function.decode(number)))
}

fn summary(diff: &Diff) -> String {
    let rows = |status| diff.paths_that(status).count() as u64;
    let shares = match diff.weight {
        Weight::Cost => "cost".to_owned(),
        Weight::Count => "runs".to_owned(),
        Weight::Event(event) => format!("samples of {event}"),
    };
    let found = if diff.paths.iter().all(|row| row.status == Status::Unchanged) {
        let unchanged = counted(rows(Status::Unchanged), "path");
        format!("No path appeared, vanished or changed share, among {unchanged}")
    } else {
        let [appeared, vanished, unmatched, unchanged] =
            [Status::Appeared, Status::Vanished, Status::Unmatched, Status::Unchanged]
                .map(|status| thousands(rows(status)));
        format!(
            "{} changed share, {appeared} appeared, {vanished} vanished, {unmatched} could not be \
             matched and {unchanged} stayed much the same",
            counted(rows(Status::Changed), "path")
        )
    };
    format!("{found}. Shares are of the whole program's {shares}.")
}

fn path_section<'a>(
    diff: &Diff<'a>,
    status: Status,
    top: usize,
    drawers: &mut Drawers<'a>,
) -> Option<Section> {
    let rows: Vec<_> = diff.paths_that(status).collect();
    let title = match status {
        Status::Changed => "Changed share".to_owned(),
        Status::Appeared => "Appeared".to_owned(),
        Status::Vanished => "Vanished".to_owned(),
        Status::Unmatched | Status::Unchanged => {
            let [old, new] = diff.unmatched_shares().map(percent);
            format!("Could not be matched: {old} of old and {new} of new")
        }
    };
    let entries = rows.iter().take(top).map(|row| path_entry(row, drawers)).collect();
    let left_out = left_out(rows.iter().skip(top).map(|row| &row.sides), "more path");
    (!rows.is_empty()).then_some(Section {
        title,
        figures: FIGURES.into(),
        headings: ["path", "route"],
        entries,
        left_out,
    })
}

fn function_section(diff: &Diff, top: usize) -> Option<Section> {
    let rows = &diff.functions;
    (!rows.is_empty()).then(|| Section {
        title: "Whole functions".to_owned(),
        figures: FIGURES.into(),
        headings: ["function", "cost"],
        entries: rows.iter().take(top).map(function_entry).collect(),
        left_out: left_out(rows.iter().skip(top).map(|row| &row.sides), "more function"),
    })
}

fn left_out<'a>(
    mut rest: impl ExactSizeIterator<Item = &'a Both<Side<'a>>>,
    noun: &str,
) -> Option<String> {
    let more = counted(rest.len() as u64, noun);
    Some(format!("{more}, where the largest move is {}; --top lists more", points(rest.next()?)))
}

fn figures(sides: &Both<Side>) -> Vec<String> {
    let or_dash = |side: &Side, text| if side.paths.is_empty() { "-".to_owned() } else { text };
    let [old_share, new_share] = sides.each_ref().map(|side| or_dash(side, share(side)));
    let [old_runs, new_runs] = sides.each_ref().map(|side| or_dash(side, thousands(side.count)));
    vec![points(sides), old_share, new_share, old_runs, new_runs]
}

fn function_entry(row: &FunctionRow) -> Entry {
    let [old, new] = row.sides.each_ref().map(|side| thousands(side.cost));
    let growth = row.growth().map(|growth| format!("{:+.1}%: ", 100.0 * growth));
    let detail = format!("{}{old} → {new}", growth.unwrap_or_default());
    Entry { figures: figures(&row.sides), name: short_name(&row.function.name), detail }
}

fn path_entry<'a>(row: &PathRow<'a>, drawers: &mut Drawers<'a>) -> Entry {
    let route = whole_route(row, drawers);
    let other = SIDES[usize::from(row.sides[1].paths.is_empty())];
    let detail = match row.matching {
        Ok(_) => route,
        Err(Mismatch::NoSuchFunction) => format!("(function not in {other}) {route}"),
        Err(Mismatch::NoSuchRoute) => format!("(route not in {other}) {route}"),
        Err(Mismatch::NoDebugInfo) => format!("(rebuilt, and matching needs -g) {route}"),
    };
    let (function, number) = row.example();
    Entry { figures: figures(&row.sides), name: route::path_name(function, number), detail }
}

fn draw<'a>(row: &PathRow<'a>, drawers: &mut Drawers<'a>) -> (String, Drawing) {
    let (function, number) = row.example();
    let side = usize::from(!row.sides[1].paths.is_empty());
    let shares = row.sides.each_ref().map(share);
    let moved = match row.status {
        Status::Unmatched => format!("{}, and unmatched", shares[side]),
        _ => format!("from {} to {}", shares[0], shares[1]),
    };
    let heading = format!("{} in {}: {moved}", route::path_name(function, number), SIDES[side]);
    (heading, drawers.of(function).draw(&function.decode(number)))
}

fn share(side: &Side) -> String {
    let error = side.error.map(|error| format!(" ±{:.1}", 100.0 * error));
    percent(side.share) + &error.unwrap_or_default()
}

fn points(sides: &Both<Side>) -> String {
    match 100.0 * change(sides) {
        0.0 => "0".to_owned(),
        points if points.abs() < 0.005 => "<0.01".to_owned(),
        points => format!("{points:+.2}"),
    }
}
