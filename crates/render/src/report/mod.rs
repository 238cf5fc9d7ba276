//! `pathprof report`. A [`View`] adds drawings and words to the analysis, once, and `text`, `json`
//! and `html` only lay it out.

mod breakdown;
mod graph;
pub mod html;
pub mod json;
mod notes;
mod phrases;
pub mod text;
mod time;

use std::collections::HashSet;

use pathprof_analysis::report::{
    Correlation, Extent, HotFunction, HotPath, Misranked, Report, Specialization,
};
use pathprof_analysis::source::{SourceState, Sources};
use rayon::prelude::*;
use serde_json::value::RawValue;

use crate::drawing::{DEFINITIONS, Drawing, Options, PathDrawer};

/// Called after each of the report's functions.
type Tick<'a> = &'a (dyn Fn() + Sync);

pub struct View<'a> {
    report: &'a Report<'a>,
    /// In the order of the report's.
    functions: Vec<FunctionView<'a>>,
    /// The source of each row of the breakdown, where that is one line.
    quotes: Vec<Option<String>>,
    /// The files that were read, or looked for.
    sources: Vec<(String, SourceState)>,
}

struct FunctionView<'a> {
    hot: &'a HotFunction<'a>,
    paths: Vec<PathView<'a>>,
    misranked: Vec<MisrankedView<'a>>,
    correlations: Vec<CorrelationView<'a>>,
    specialization: Option<SpecializationView<'a>>,
    graph: Option<Box<RawValue>>,
}

struct PathView<'a> {
    owner: &'a HotFunction<'a>,
    hot: &'a HotPath,
    /// For a page, it has lost its rows and steps to `html`, which is far smaller.
    drawing: Drawing,
    html: String,
    /// The step at which the main alternative leaves. There is none at a call that throws.
    parting_step: Option<usize>,
    parting_outcome: Option<String>,
}

struct MisrankedView<'a> {
    owner: &'a HotFunction<'a>,
    found: &'a Misranked,
    unexecuted_route: Option<String>,
}

struct CorrelationView<'a> {
    owner: &'a HotFunction<'a>,
    found: &'a Correlation,
    sentence: String,
    outcomes: [String; 2],
    /// Each branch's line number and source, where those can be shown.
    quotes: Vec<(u32, String)>,
}

struct SpecializationView<'a> {
    owner: &'a HotFunction<'a>,
    found: &'a Specialization,
    sentence: String,
    outcome: String,
    quote: Option<(u32, String)>,
}

impl<'a> View<'a> {
    pub fn of(report: &'a Report, sources: &Sources, options: Options, progress: Tick) -> Self {
        let is_page = report.query.extent == Extent::Page;
        let draw = |hot: &'a HotFunction| {
            let view =
                FunctionView::of(hot, &PathDrawer::new(hot.function, sources, options), is_page);
            progress();
            view
        };
        // Only a page draws enough functions to be worth threads. The largest tend to come first,
        // so they are handed out singly.
        let mut functions: Vec<_> = match is_page {
            true => report.functions.par_iter().with_max_len(1).map(draw).collect(),
            false => report.functions.iter().map(draw).collect(),
        };
        // Text is read from top to bottom, so it defines each word once.
        let mut defined = HashSet::new();
        for &(owner, index) in report.paths.iter().filter(|_| !is_page) {
            let notes = &mut functions[owner].paths[index].drawing.notes;
            notes.retain(|note| !DEFINITIONS.contains(&&**note) || defined.insert(note.clone()));
        }
        let quotes = breakdown::quotes(report, sources);
        Self { report, functions, quotes, sources: sources.consulted() }
    }

    fn top_paths(&self) -> impl Iterator<Item = &PathView<'a>> {
        self.report.paths.iter().map(|&(owner, index)| &self.functions[owner].paths[index])
    }

    fn top_functions(&self) -> &[FunctionView<'a>] {
        &self.functions[..self.report.listed]
    }

    fn misranked(&self) -> Vec<&MisrankedView<'a>> {
        self.report
            .misranked
            .iter()
            .map(|&(f, index)| &self.functions[f].misranked[index])
            .collect()
    }

    fn specializations(&self) -> Vec<&SpecializationView<'a>> {
        let entries = self.report.specializations.iter();
        entries.flat_map(|&(owner, _)| &self.functions[owner].specialization).collect()
    }

    fn correlations(&self) -> Vec<&CorrelationView<'a>> {
        let entries = self.report.correlations.iter();
        entries.map(|&(owner, index)| &self.functions[owner].correlations[index]).collect()
    }
}

impl<'a> FunctionView<'a> {
    fn of(owner: &'a HotFunction, drawer: &PathDrawer, is_page: bool) -> Self {
        let path = |hot: &'a HotPath| {
            let mut drawing = drawer.draw(&hot.path);
            let parting = hot.alternative.as_ref().and_then(|other| other.parting);
            let step_at =
                |(block, _)| drawing.steps.iter().find(|step| step.decision.block == block);
            let parting_step = parting.and_then(step_at).map(|step| step.number);
            let parting_outcome = parting
                .and_then(|(block, target)| drawer.router.decision(block, target))
                .map(|made| drawer.case_text(&made).unwrap_or_else(|| drawer.outcome(&made)));
            let html = if is_page { drawing.to_string() } else { String::new() };
            if is_page {
                (drawing.rows, drawing.steps) = (Vec::new(), Vec::new());
            }
            PathView { owner, hot, drawing, html, parting_step, parting_outcome }
        };
        let misranked = |found: &'a Misranked| {
            let unexecuted_route =
                found.unexecuted.as_ref().map(|path| drawer.one_line(&path.route));
            MisrankedView { owner, found, unexecuted_route }
        };
        let correlation = |found: &'a Correlation| {
            let decisions = [&found.when, &found.then];
            let mut quotes: Vec<_> =
                decisions.iter().filter_map(|made| drawer.quote(&made.at)).collect();
            quotes.dedup();
            let outcomes = decisions.map(|made| drawer.outcome(made));
            CorrelationView {
                owner,
                found,
                sentence: phrases::correlation(drawer, found),
                outcomes,
                quotes,
            }
        };
        Self {
            hot: owner,
            paths: owner.paths.iter().map(path).collect(),
            misranked: owner.misranked.iter().map(misranked).collect(),
            correlations: owner.correlations.iter().map(correlation).collect(),
            specialization: owner.specialization.as_ref().map(|found| SpecializationView {
                owner,
                found,
                sentence: phrases::specialization(drawer, found),
                outcome: drawer.outcome(&found.decision),
                quote: drawer.quote(&found.decision.at),
            }),
            graph: is_page.then(|| graph::of(drawer)),
        }
    }
}
