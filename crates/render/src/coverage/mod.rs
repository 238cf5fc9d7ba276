//! `pathprof coverage`, in the words that every format shares.

pub mod html;
pub mod json;
pub mod text;

use std::path::Path;

use pathprof_analysis::coverage::{
    Against, Coverage, Doubt, FileCoverage, Kind, Ratio, UntestedPath,
};
use pathprof_analysis::source::Sources;
use pathprof_profile::names::demangle;
use pathprof_profile::program::Program;
use pathprof_profile::short_name::short_name;
use pathprof_profile::text::escape_path;

use crate::drawing::{Drawers, Drawing, Options};
use crate::numbers::{counted, percent, thousands};
use crate::route::path_name;

pub struct View<'a> {
    pub coverage: &'a Coverage<'a>,
    pub sources: &'a Sources,
    pub untested: &'a [UntestedPath<'a>],
    /// How many of them to list.
    pub top: usize,
    /// The other profile's name and what it shows, if there is one.
    pub against: Option<(&'a str, &'a Against<'a>)>,
}

/// A path with its heading, and a sentence about it.
struct Drawn {
    heading: String,
    remark: String,
    drawing: Drawing,
}

pub fn kind_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Functions => "functions",
        Kind::Lines => "lines",
        Kind::Branches => "branches",
    }
}

/// Such as `61.5%`, or `-` if there is nothing to cover.
pub fn share(ratio: Ratio) -> String {
    ratio.share().map_or("-".to_owned(), percent)
}

/// Fails if no function has lines, and otherwise says how far the totals can be trusted.
pub fn check_build(program: &Program) -> anyhow::Result<Vec<String>> {
    let mut warnings = Vec::new();
    let lineless = program.functions.iter().filter(|it| it.needs_debug_info()).count();
    if lineless != 0 {
        let functions = counted(lineless as u64, "function");
        let message = format!("no debug info for {functions}: compile with -g to get their lines");
        anyhow::ensure!(lineless < program.functions.len(), message);
        warnings.push(message);
    }
    if program.functions.iter().any(|it| !it.build.keeps_unused) {
        warnings.push(
            "the total is incomplete: functions that nothing calls may be missing from it, so \
             coverage may be far lower than it seems. Build with --pp-for=coverage"
                .to_owned(),
        );
    }
    if program.functions.iter().any(|it| it.map().optimized) {
        warnings.push(
            "the optimiser moves, merges and copies lines, so these counts are approximate"
                .to_owned(),
        );
    }
    if !program.skipped.is_empty() {
        let skipped = counted(program.skipped.len() as u64, "function");
        warnings.push(format!(
            "the total lacks {skipped} that could not be instrumented; `pathprof decode` names them"
        ));
    }
    Ok(warnings)
}

/// One warning for each kind of doubt about files, and one if some paths never finished.
pub fn doubts(coverage: &Coverage) -> Vec<String> {
    let warnings = coverage.doubts().iter().map(|(doubt, paths)| {
        let more = (paths.len() > 1).then(|| format!(" and {}", counted(paths.len() as u64 - 1, "more file")));
        let cause = match doubt {
            Doubt::Missing => "not found; --source-root or --remap can say where the sources are",
            Doubt::Guessed => "taken for a file that the build names elsewhere, with no checksum to prove it",
            Doubt::Changed => "changed since the build, so the counts may be beside the wrong lines",
            Doubt::Namesakes => "several different files have this name, and are listed apart; --source-root can find them",
            Doubt::OtherVersion => "some code was built from other contents than it has now, and is left out",
        };
        format!("{}{}: {cause}", escape_path(&paths[0]), more.unwrap_or_default())
    });
    let escapes =
        Vec::from_iter(coverage.escapes().into_iter().take(3).map(|it| short_name(&demangle(it))));
    let unfinished = (!escapes.is_empty()).then(|| {
        format!(
            "some calls ended in {}, so the code that led to them may be shown as never run",
            escapes.join(" or ")
        )
    });
    warnings.chain(unfinished).collect()
}

impl<'a> View<'a> {
    fn headline(&self) -> String {
        let [functions, lines, branches] = Kind::ALL.map(|kind| {
            let ratio = self.coverage.total(kind);
            format!(
                "{} of {} {} ({})",
                thousands(ratio.covered),
                thousands(ratio.total),
                kind_name(kind),
                share(ratio)
            )
        });
        format!("Covered: {functions}, {lines} and {branches}.")
    }

    fn warnings(&self) -> Vec<String> {
        let program = self.coverage.program;
        let lost = program.incomplete.iter().map(|missing| missing.message.clone());
        lost.chain(check_build(program).unwrap_or_default()).chain(doubts(self.coverage)).collect()
    }

    /// Each file, named from the folder that holds them all.
    fn files(&self) -> Vec<(String, &'a FileCoverage)> {
        let files = Vec::from_iter(self.coverage.files());
        let mut folders = files.first().into_iter().flat_map(|file| file.path.ancestors().skip(1));
        let root = folders.find(|folder| files.iter().all(|file| file.path.starts_with(folder)));
        let name = |path: &Path| {
            escape_path(root.and_then(|root| path.strip_prefix(root).ok()).unwrap_or(path))
        };
        files.iter().map(|&file| (name(&file.path), file)).collect()
    }

    fn untested_title(&self) -> String {
        match self.against {
            Some((name, _)) => format!("Paths that {name} takes and the tests never do"),
            None => "Untested paths that are worth a test".to_owned(),
        }
    }

    fn untested_summary(&self) -> String {
        let all = self.untested.len();
        let hidden = self.untested.iter().filter(|path| path.all_edges_covered).count();
        let mut summary = match (self.against, all) {
            (Some(_), 0) => "There are none.".to_owned(),
            (None, 0) => "None was found in the functions that ran.".to_owned(),
            (Some(_), _) => format!("{}, the most used first. The tests cover every branch of {} of them.", counted(all as u64, "path"), thousands(hidden as u64)),
            (None, _) => "Each turns aside from a tested path at one decision. --against lists those that real input takes.".to_owned(),
        };
        if all > self.top {
            summary +=
                &format!(" --top shows more than {} of {}.", self.top, thousands(all as u64));
        }
        if let Some((name, &Against { unmatched: (paths @ 1.., runs), .. })) = self.against {
            let (paths, runs) = (counted(paths, "path"), counted(runs, "run"));
            summary += &format!(
                " The tests' build lacks {paths} of {name}, with {runs}; build both from one source, with the same options."
            );
        }
        summary
    }

    fn listed(&self) -> &'a [UntestedPath<'a>] {
        &self.untested[..self.top.min(self.untested.len())]
    }

    fn drawn(&self) -> Vec<Drawn> {
        // Every step is a condition that a test must meet, so none is left out.
        let mut drawers =
            Drawers::new(self.sources, Options { most_rows: usize::MAX, ..Options::default() });
        let drawn = (1..).zip(self.listed()).map(|(rank, path)| {
            let runs = path
                .count_against
                .zip(self.against)
                .map(|(runs, (name, _))| format!("{} in {name}. ", counted(runs, "run")));
            let edges = match path.all_edges_covered {
                true => "The tests take each of its branches, but never together.",
                false => "It has a branch or a line that the tests never reach.",
            };
            Drawn {
                heading: format!("{rank}. {}", path_name(path.function, path.number)),
                remark: runs.unwrap_or_default() + edges,
                drawing: drawers.of(path.function).draw(&path.path),
            }
        });
        drawn.collect()
    }
}

/// `None` for a line that has no branches.
fn branches_on(file: &FileCoverage, line: u32) -> Option<Ratio> {
    Some(Ratio::of(file.decisions_on(line).flat_map(|(_, ways)| ways).copied()))
        .filter(|it| it.total > 0)
}

/// Every line's number. Without the source, only those that have counts.
fn line_numbers(file: &FileCoverage) -> Vec<u32> {
    let length = (1..).take_while(|&line| file.source.bytes(line).is_some()).count() as u32;
    (1..=length).chain(file.lines.keys().copied().filter(|&line| line > length)).collect()
}
