//! A comparison in words and figures, which the terminal and the HTML page only lay out.

use std::collections::HashMap;

use super::{Both, Diff, FunctionRow, Mismatch, Row, Side, Status, change};
use pathprof_analysis::source::Sources;
use pathprof_profile::program::Function;
use pathprof_profile::short_name::short_name;
use pathprof_profile::weight::Weight;
use pathprof_render::drawing::{self, Drawing, PathDrawer};
use pathprof_render::numbers::{counted, percent, thousands};

pub const SIDES: Both<&str> = ["old", "new"];
pub const FIGURES: [&str; 5] = ["points", "old share", "new share", "old runs", "new runs"];

/// None of its text is escaped yet.
pub struct View {
    /// One line about each profile.
    pub profiles: Both<String>,
    pub summary: String,
    pub warnings: Vec<String>,
    pub sections: Vec<Section>,
    /// The paths whose share moved most, each under its heading.
    pub drawings: Vec<(String, Drawing)>,
}

pub struct Section {
    pub title: String,
    /// The headings of the two columns after the figures.
    pub headings: [&'static str; 2],
    pub lines: Vec<Line>,
    pub left_out: Option<String>,
}

pub struct Line {
    /// Under the headings in [`FIGURES`].
    pub figures: [String; 5],
    pub function: String,
    /// Such as `#7`, or empty for a whole function.
    pub number: String,
    /// A path's route, or a function's cost.
    pub detail: String,
}

/// Makes each function's artist once.
pub struct Artists<'a> {
    sources: &'a Sources,
    made: HashMap<*const Function, PathDrawer<'a>>,
}

impl<'a> Artists<'a> {
    pub fn new(sources: &'a Sources) -> Self {
        Self { sources, made: HashMap::new() }
    }

    fn of(&mut self, function: &'a Function) -> &PathDrawer<'a> {
        let new = || PathDrawer::new(function, self.sources, drawing::Options::default());
        self.made.entry(function).or_insert_with(new)
    }

    /// With every decision, since one that never varies in one profile may be what changed.
    pub fn route(&mut self, row: &Row<'a>) -> String {
        let (function, number) = row.example();
        pathprof_render::route::one_line(&self.of(function).router.route(&function.decode(number)))
    }
}

impl View {
    /// Lists `top` paths in each section, and draws `drawn` in all.
    pub fn of<'a>(
        diff: &Diff<'a>,
        names: &Both<String>,
        mut artists: Artists<'a>,
        top: usize,
        drawn: usize,
    ) -> Self {
        let profiles = [0, 1].map(|side| {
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
            .filter_map(|status| path_section(diff, status, top, &mut artists))
            .chain(function_section(diff, top))
            .collect();
        let moved = diff.rows.iter().filter(|row| row.status != Status::Unchanged);
        let drawings = moved.take(drawn).map(|row| draw(row, &mut artists)).collect();
        Self { profiles, summary: summary(diff), warnings, sections, drawings }
    }
}

fn summary(diff: &Diff) -> String {
    let summary = diff.summary();
    let rows = |status| summary.get(&status).copied().unwrap_or(0);
    let shares = match diff.weight {
        Weight::Cost => "cost (runs × instructions), which is not time".to_owned(),
        Weight::Count => "runs".to_owned(),
        Weight::Event(event) => format!("samples of {event}"),
    };
    let unchanged = counted(rows(Status::Unchanged), "path");
    let found = if summary.keys().all(|&status| status == Status::Unchanged) {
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
    artists: &mut Artists<'a>,
) -> Option<Section> {
    let rows: Vec<_> = diff.rows_that(status).collect();
    let title = match status {
        Status::Changed => "Changed share".to_owned(),
        Status::Appeared => "Appeared".to_owned(),
        Status::Vanished => "Vanished".to_owned(),
        Status::Unmatched | Status::Unchanged => {
            let [old, new] = diff.unmatched_shares().map(percent);
            format!("Could not be matched: {old} of old and {new} of new")
        }
    };
    let lines = rows.iter().take(top).map(|row| path_line(row, artists)).collect();
    let left_out = left_out(rows.iter().skip(top).map(|row| &row.sides), "more path");
    (!rows.is_empty()).then_some(Section { title, headings: ["path", "route"], lines, left_out })
}

fn function_section(diff: &Diff, top: usize) -> Option<Section> {
    let rows = &diff.functions;
    (!rows.is_empty()).then(|| Section {
        title: "Whole functions".to_owned(),
        headings: ["function", "cost"],
        lines: rows.iter().take(top).map(function_line).collect(),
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

fn figures(sides: &Both<Side>) -> [String; 5] {
    let or_dash = |side: &Side, text| if side.paths.is_empty() { "-".to_owned() } else { text };
    let [old_share, new_share] = sides.each_ref().map(|side| or_dash(side, share(side)));
    let [old_runs, new_runs] = sides.each_ref().map(|side| or_dash(side, thousands(side.count)));
    [points(sides), old_share, new_share, old_runs, new_runs]
}

fn function_line(row: &FunctionRow) -> Line {
    let [old, new] = row.sides.each_ref().map(|side| side.cost);
    let mut detail = format!("{} → {}", thousands(old), thousands(new));
    if old != 0 && new != 0 {
        detail = format!("{:+.1}%: {detail}", 100.0 * (new as f64 / old as f64 - 1.0));
    }
    let function = short_name(&row.function.name);
    Line { figures: figures(&row.sides), function, number: String::new(), detail }
}

fn path_line<'a>(row: &Row<'a>, artists: &mut Artists<'a>) -> Line {
    let (function, number) = row.example();
    let route = artists.route(row);
    let other = SIDES[usize::from(row.sides[1].paths.is_empty())];
    Line {
        figures: figures(&row.sides),
        function: short_name(&function.name),
        number: format!("#{number}"),
        detail: match row.matching {
            Ok(_) => route,
            Err(Mismatch::NoSuchFunction) => format!("(function not in {other}) {route}"),
            Err(Mismatch::NoSuchRoute) => format!("(route not in {other}) {route}"),
            Err(Mismatch::NoDebugInfo) => format!("(rebuilt, and matching needs -g) {route}"),
        },
    }
}

fn draw<'a>(row: &Row<'a>, artists: &mut Artists<'a>) -> (String, Drawing) {
    let (function, number) = row.example();
    let side = usize::from(!row.sides[1].paths.is_empty());
    let shares = row.sides.each_ref().map(share);
    let moved = match row.status {
        Status::Unmatched => format!("{}, and unmatched", shares[side]),
        _ => format!("from {} to {}", shares[0], shares[1]),
    };
    let heading = format!("{}#{number} in {}: {moved}", short_name(&function.name), SIDES[side]);
    (heading, artists.of(function).draw(&function.decode(number)))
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
