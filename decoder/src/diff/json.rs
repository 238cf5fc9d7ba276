//! `diff --format json`. These types are the schema that `docs/reference/json.md` describes.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::io::Write;

use serde::Serialize;

use super::view::Artists;
use super::{Both, Diff, FunctionRow, MatchedBy, Mismatch, Row, Status, change};
use pathprof_profile::program::{Function, Incomplete};
use pathprof_profile::text::from_bytes;
use pathprof_profile::words;
use pathprof_render::json;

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
    incomplete: &'a [Incomplete],
}

#[derive(Serialize)]
struct Summary {
    changed: u64,
    appeared: u64,
    vanished: u64,
    unmatched: u64,
    unchanged: u64,
}

#[derive(Serialize)]
struct Path<'a> {
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    matched_by: Option<MatchedBy>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<Mismatch>,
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
pub fn write<'a>(
    out: &mut dyn Write,
    diff: &Diff<'a>,
    names: &Both<String>,
    mut artists: Artists<'a>,
    top: usize,
) -> anyhow::Result<()> {
    let unmatched_shares = diff.unmatched_shares();
    let [old, new] = [0, 1].map(|side| {
        let totals = &diff.totals[side];
        Profile {
            file: &names[side],
            paths: totals.paths,
            count: totals.count,
            cost: totals.cost,
            unmatched_share: unmatched_shares[side],
            incomplete: &totals.program.incomplete,
        }
    });
    let summary = diff.summary();
    let rows = |status| summary.get(&status).copied().unwrap_or(0);
    let summary = Summary {
        changed: rows(Status::Changed),
        appeared: rows(Status::Appeared),
        vanished: rows(Status::Vanished),
        unmatched: rows(Status::Unmatched),
        unchanged: rows(Status::Unchanged),
    };
    let mut met: HashMap<Status, usize> = HashMap::new();
    let listed = diff.rows.iter().filter(|row| {
        let met = met.entry(row.status).or_default();
        *met += 1;
        *met <= top
    });
    let paths = listed.map(|row| path(row, &mut artists)).collect();
    let whole = |row: &FunctionRow<'a>| comparison(row.function, &row.sides, false);
    let functions = diff.functions.iter().take(top).map(whole).collect();
    let weight = diff.weight.name();
    Ok(json::write(out, &Document { schema: 1, weight, old, new, summary, paths, functions })?)
}

fn path<'a>(row: &Row<'a>, artists: &mut Artists<'a>) -> Path<'a> {
    let (function, number) = row.example();
    let decoded = function.decode(number);
    Path {
        status: row.status,
        matched_by: row.matching.ok(),
        reason: row.matching.err(),
        start: words::start(decoded.start),
        end: words::end(decoded.end),
        route: artists.route(row),
        comparison: comparison(function, &row.sides, true),
    }
}

fn comparison<'a>(
    function: &'a Function,
    sides: &Both<super::Side<'a>>,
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
    let (name, symbol) = (&*function.name, from_bytes(function.symbol()));
    Comparison { name, symbol, file: file.map(from_bytes), line, change: change(sides), old, new }
}
