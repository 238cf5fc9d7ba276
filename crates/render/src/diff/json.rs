//! `diff --format json`. These types are the schema that `docs/reference/json.md` describes.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use pathprof_analysis::diff::{self, Both, Diff, MatchedBy, Mismatch, PathRow, Status};
use pathprof_analysis::source::Sources;
use pathprof_profile::program::Function;
use pathprof_profile::text::from_bytes;
use pathprof_profile::words;
use serde::Serialize;

use crate::drawing::{self, Drawers};
use crate::json::{self, Incomplete};

#[derive(Serialize)]
struct Document<'a> {
    schema: u32,
    weight: &'a str,
    old: Profile<'a>,
    new: Profile<'a>,
    summary: Summary,
    paths: Vec<Path<'a>>,
    functions: Vec<Comparison<'a>>,
}

#[derive(Serialize)]
struct Profile<'a> {
    file: &'a str,
    paths: u64,
    count: u128,
    cost: u128,
    unmatched_share: f64,
    incomplete: Vec<Incomplete>,
}

#[derive(Serialize)]
struct Summary {
    changed: usize,
    appeared: usize,
    vanished: usize,
    unmatched: usize,
    unchanged: usize,
}

#[derive(Serialize)]
struct Path<'a> {
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    matched_by: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'static str>,
    start: &'static str,
    end: &'static str,
    route: String,
    #[serde(flatten)]
    comparison: Comparison<'a>,
}

#[derive(Serialize)]
struct Comparison<'a> {
    name: &'a str,
    symbol: Cow<'a, str>,
    file: Option<Cow<'a, str>>,
    line: Option<u32>,
    change: f64,
    old: Side<'a>,
    new: Side<'a>,
}

#[derive(Serialize)]
struct Side<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    ids: Option<Vec<Id>>,
    count: u128,
    cost: u128,
    share: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<f64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    samples: BTreeMap<&'a str, u64>,
}

#[derive(Serialize)]
struct Id {
    key: String,
    id: String,
}

/// Lists `top` paths of each status.
pub fn write(
    out: &mut dyn Write,
    diff: &Diff,
    names: &Both<String>,
    sources: &Sources,
    top: usize,
) -> io::Result<()> {
    let [old, new] = [0, 1].map(|side| {
        let totals = &diff.totals[side];
        Profile {
            file: &names[side],
            paths: totals.paths,
            count: totals.count,
            cost: totals.cost,
            unmatched_share: diff.unmatched_shares()[side],
            incomplete: json::incomplete(totals.program),
        }
    });
    let rows = |status| diff.paths_that(status).count();
    let summary = Summary {
        changed: rows(Status::Changed),
        appeared: rows(Status::Appeared),
        vanished: rows(Status::Vanished),
        unmatched: rows(Status::Unmatched),
        unchanged: rows(Status::Unchanged),
    };
    let mut met: HashMap<Status, usize> = HashMap::new();
    let listed = diff.paths.iter().filter(|row| {
        let met = met.entry(row.status).or_default();
        *met += 1;
        *met <= top
    });
    let mut drawers = Drawers::new(sources, drawing::Options::default());
    let paths = listed.map(|row| path(row, &mut drawers)).collect();
    let functions = diff.functions.iter().take(top);
    let functions = functions.map(|row| comparison(row.function, &row.sides, false)).collect();
    let weight = diff.weight.name();
    json::write(out, &Document { schema: 1, weight, old, new, summary, paths, functions })
}

fn path<'a>(row: &PathRow<'a>, drawers: &mut Drawers<'a>) -> Path<'a> {
    let (function, number) = row.example();
    let decoded = function.decode(number);
    Path {
        status: match row.status {
            Status::Changed => "changed",
            Status::Appeared => "appeared",
            Status::Vanished => "vanished",
            Status::Unmatched => "unmatched",
            Status::Unchanged => "unchanged",
        },
        matched_by: row.matching.ok().map(|by| match by {
            MatchedBy::Number => "number",
            MatchedBy::Decisions => "decisions",
        }),
        reason: row.matching.err().map(|mismatch| match mismatch {
            Mismatch::NoSuchFunction => "no-such-function",
            Mismatch::NoSuchRoute => "no-such-route",
            Mismatch::NoDebugInfo => "no-debug-info",
        }),
        start: words::start(decoded.start),
        end: words::end(decoded.end),
        route: super::whole_route(row, drawers),
        comparison: comparison(function, &row.sides, true),
    }
}

fn comparison<'a>(
    function: &'a Function,
    sides: &Both<diff::Side<'a>>,
    with_ids: bool,
) -> Comparison<'a> {
    let id = |(function, path): &(&Function, u64)| Id { key: function.key(), id: path.to_string() };
    let [old, new] = sides.each_ref().map(|side| Side {
        ids: with_ids.then(|| side.paths.iter().map(id).collect()),
        count: side.count,
        cost: side.cost,
        share: side.share,
        error: side.error,
        samples: side.samples.clone(),
    });
    let (file, line) = function.declared_at().unzip();
    let (name, symbol, change) =
        (&*function.name, from_bytes(function.symbol()), diff::change(sides));
    Comparison { name, symbol, file: file.map(from_bytes), line, change, old, new }
}
