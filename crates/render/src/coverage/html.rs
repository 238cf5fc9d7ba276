//! `coverage --format html`: one page, with each file's source folded until it is opened.

use askama::Template;
use pathprof_analysis::coverage::{FileCoverage, Kind};

use super::{View, branches_on, kind_name, line_numbers, share};
use crate::drawing::ShownLine;
use crate::numbers::thousands;

#[derive(Template)]
#[template(path = "coverage.html")]
pub struct Page<'a> {
    pub title: &'a str,
    pub view: &'a View<'a>,
}

struct SourceRow {
    line: u32,
    class: &'static str,
    runs: String,
    /// Such as `1/2`.
    branches: String,
    /// How often each of them was taken.
    counts: String,
    text: String,
}

fn rows(file: &FileCoverage) -> impl Iterator<Item = SourceRow> {
    line_numbers(file).into_iter().map(|line| {
        let (runs, branches) = (file.lines.get(&line), branches_on(file, line));
        let counts = file
            .decisions_on(line)
            .map(|(_, ways)| Vec::from_iter(ways.iter().map(|&it| thousands(it))).join(" | "));
        SourceRow {
            line,
            class: match runs {
                None => "plain",
                Some(0) => "missed",
                _ if branches.is_some_and(|it| it.covered < it.total) => "partial",
                _ => "covered",
            },
            runs: runs.map(|&runs| thousands(runs)).unwrap_or_default(),
            branches: branches.map(|it| format!("{}/{}", it.covered, it.total)).unwrap_or_default(),
            counts: Vec::from_iter(counts).join("; "),
            text: ShownLine::of(&file.source, line, &[]).text,
        }
    })
}
