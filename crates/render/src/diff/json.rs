//! `diff --format json`. The schema that `docs/reference/json.md` describes.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use pathprof_analysis::diff::{
    Both, Change, Diff, Edit, MatchedBy, Mismatch, PathRow, Side, Status, change,
};
use pathprof_analysis::source::Sources;
use pathprof_profile::program::Function;
use pathprof_profile::text::from_bytes;
use pathprof_profile::weight::Weight;
use pathprof_profile::words;
use serde::Serialize;

use super::whole_route;
use crate::drawing::{self, Drawers};
use crate::json::{self, object};

/// Lists `top` paths of each status.
pub fn write(
    out: &mut dyn Write,
    diff: &Diff,
    names: &Both<String>,
    sources: &Sources,
    top: usize,
) -> io::Result<()> {
    let profile = |side: usize| {
        object! {
            file: &str = &names[side],
            paths: u64 = diff.totals[side].paths,
            count: u128 = diff.totals[side].count,
            cost: u128 = diff.totals[side].cost,
            unmatched_share: f64 = diff.unmatched_shares()[side],
            incomplete = json::incomplete(diff.totals[side].program),
        }
    };
    let rows = |status| diff.paths_that(status).count();
    let mut met: HashMap<Status, usize> = HashMap::new();
    let listed = diff.paths.iter().filter(|row| {
        let met = met.entry(row.status).or_default();
        *met += 1;
        *met <= top
    });
    let mut drawers = Drawers::new(sources, drawing::Options::default());
    let functions = diff.functions.iter().take(top);
    let document = object! {
        schema: u32 = 1,
        weight: &str = diff.weight.name(),
        old = profile(0),
        new = profile(1),
        total: BTreeMap<_, _> = [Weight::Cost, Weight::Count].into_iter().chain(diff.events()).filter_map(|weight| {
            Some((weight.name().to_owned(), total(diff.total(&weight)?)))
        }).collect(),
        edited: Vec<_> = diff.edited.iter().take(top).map(|(edit, row)| object! {
            edit: &str = match edit {
                Edit::Added => "added",
                Edit::Removed => "removed",
                Edit::Changed => "changed",
            },
            #[serde(flatten)]
            comparison = comparison(row.function, &row.sides, false),
        }).collect(),
        outside_calls: Vec<_> = diff.outside_calls.iter().take(top).map(|it| object! {
            name: &str = &it.name,
            old: u128 = it.calls[0],
            new: u128 = it.calls[1],
        }).collect(),
        summary = object! {
            changed: usize = rows(Status::Changed),
            appeared: usize = rows(Status::Appeared),
            vanished: usize = rows(Status::Vanished),
            unmatched: usize = rows(Status::Unmatched),
            unchanged: usize = rows(Status::Unchanged),
        },
        paths: Vec<_> = listed.map(|row| path(row, whole_route(row, &mut drawers))).collect(),
        functions: Vec<_> = functions.map(|row| comparison(row.function, &row.sides, false)).collect(),
    };
    json::write(out, &document)
}

fn total(change: Change) -> impl Serialize {
    object! {
        old: f64 = change.old,
        new: f64 = change.new,
        growth: Option<f64> = change.growth(),
        margin: f64 = change.margin,
        real: bool = change.is_real(),
    }
}

fn path(row: &PathRow, route: String) -> impl Serialize {
    let (function, number) = row.example();
    let decoded = function.decode(number);
    let status = object! {
        status: &str = match row.status {
            Status::Changed => "changed",
            Status::Appeared => "appeared",
            Status::Vanished => "vanished",
            Status::Unmatched => "unmatched",
            Status::Unchanged => "unchanged",
        };
        matched_by: Option<&str> = row.matching.ok().map(|by| match by {
            MatchedBy::Number => "number",
            MatchedBy::Decisions => "decisions",
        }),
        reason: Option<&str> = row.matching.err().map(|mismatch| match mismatch {
            Mismatch::NoSuchFunction => "no-such-function",
            Mismatch::NoSuchRoute => "no-such-route",
            Mismatch::NoDebugInfo => "no-debug-info",
        }),
    };
    object! {
        #[serde(flatten)]
        status = status,
        start: &str = words::start(decoded.start),
        end: &str = words::end(decoded.end),
        route: String = route,
        #[serde(flatten)]
        comparison = comparison(function, &row.sides, true),
    }
}

fn comparison(function: &Function, sides: &Both<Side>, with_ids: bool) -> impl Serialize {
    let (file, line) = function.declared_at().unzip();
    object! {
        name: &str = &function.name,
        symbol: Cow<str> = from_bytes(function.symbol()),
        file: Option<Cow<str>> = file.map(from_bytes),
        line: Option<u32> = line,
        change: f64 = change(sides),
        old = side(&sides[0], with_ids),
        new = side(&sides[1], with_ids),
    }
}

fn side(side: &Side, with_ids: bool) -> impl Serialize {
    let ids = side.paths.iter().map(|(function, number)| {
        object! { key: String = function.key(), id: String = number.to_string() }
    });
    object! {
        #[serde(flatten)]
        ids = object! { ; ids: Option<Vec<_>> = with_ids.then(|| ids.collect()), },
        count: u128 = side.count,
        cost: u128 = side.cost,
        share: f64 = side.share;
        error: Option<f64> = side.error,
        samples: Option<&BTreeMap<&str, u64>> = Some(&side.samples).filter(|it| !it.is_empty()),
    }
}
