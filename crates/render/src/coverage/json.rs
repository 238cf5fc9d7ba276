//! `coverage --format json`. The schema that `docs/reference/json.md` describes.

use std::borrow::Cow;
use std::io::{self, Write};

use pathprof_analysis::coverage::{FileCoverage, Kind, Ratio, UntestedPath};
use pathprof_profile::text::from_bytes;
use pathprof_profile::words;
use serde::Serialize;

use super::View;
use crate::drawing::{Drawers, Options, PathDrawer};
use crate::json::{self, Lazy, object};
use crate::route;

pub fn write(out: &mut dyn Write, view: &View) -> io::Result<()> {
    let mut drawers = Drawers::new(view.sources, Options::default());
    let document = object! {
        schema: u32 = 1,
        totals = totals(|kind| view.coverage.total(kind)),
        files = Lazy(|| view.coverage.files().map(file)),
        untested: Vec<_> = view.listed().iter().map(|it| untested(it, drawers.of(it.function))).collect(),
        untested_left_out: usize = view.untested.len() - view.listed().len(),
        warnings: Vec<String> = view.warnings(),
        incomplete = json::incomplete(view.coverage.program);
        unmatched_against: Option<_> = view.against.map(|(_, against)| object! {
            paths: u64 = against.unmatched.0,
            count: u128 = against.unmatched.1,
        }),
    };
    json::write(out, &document)
}

fn totals(ratio: impl Fn(Kind) -> Ratio) -> impl Serialize {
    let [functions, lines, branches] =
        Kind::ALL.map(ratio).map(|it| object! { covered: u64 = it.covered, total: u64 = it.total });
    object! { functions = functions, lines = lines, branches = branches }
}

fn file(file: &FileCoverage) -> impl Serialize {
    object! {
        file: Cow<str> = from_bytes(file.path.as_os_str().as_encoded_bytes()),
        totals = totals(|kind| file.ratio(kind)),
        functions: Vec<_> = file.functions.values().map(|function| object! {
            name: &str = &function.name,
            line: u32 = function.line,
            count: u64 = function.calls(),
        }).collect(),
        lines: Vec<_> = file.lines.iter().map(|(&line, &count)| object! {
            line: u32 = line,
            count: u64 = count,
        }).collect(),
        branches: Vec<_> = file.decisions.iter().map(|(at, counts)| object! {
            line: u32 = at.line,
            column: u32 = at.column,
            counts: &[u64] = counts,
        }).collect(),
    }
}

fn untested<'a>(untested: &UntestedPath<'a>, drawer: &PathDrawer) -> impl Serialize + use<'a> {
    let (function, route) = (untested.function, drawer.router.route(&untested.path));
    let (file, line) = function.declared_at().unzip();
    object! {
        key: String = function.key(),
        symbol: Cow<str> = from_bytes(function.symbol()),
        name: &str = &function.name,
        file: Option<Cow<str>> = file.map(from_bytes),
        line: Option<u32> = line,
        id: String = untested.number.to_string(),
        all_edges_covered: bool = untested.all_edges_covered,
        start: &str = words::start(untested.path.start),
        end: &str = words::end(untested.path.end),
        blocks: Vec<u32> = untested.path.blocks.clone(),
        route: String = route::one_line(&route),
        conditions: Vec<_> = route.decisions.iter().map(|decision| object! {
            file: Option<String> = decision.at.innermost().map(|at| at.origin.file_name()),
            line: Option<u32> = decision.at.innermost().map(|at| at.line),
            column: Option<u32> = decision.at.innermost().map(|at| at.column),
            source: Option<String> = drawer.quote(&decision.at).map(|(_, text)| text),
            outcome: String = drawer.case_text(decision).unwrap_or_else(|| drawer.outcome(decision)),
        }).collect();
        count_against: Option<u128> = untested.count_against,
    }
}
