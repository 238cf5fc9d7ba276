//! The JSON of `docs/reference/report-json.md`. Its names and types are promised to users.

use std::io::{self, Write};

use pathprof_analysis::report::{self, HotFunction, Sort};
use pathprof_analysis::route::{Decision, Place};
use pathprof_analysis::source::SourceState;
use pathprof_profile::{text, words};
use serde::Serialize;

use super::{CorrelationView, FunctionView, MisrankedView, PathView, View};
use crate::json::{self, copied};

#[derive(Serialize)]
struct Document<'a> {
    schema: u32,
    sort: &'a str,
    totals: Totals,
    sampling: Option<Sampling>,
    paths: Vec<Path<'a>>,
    paths_left_out: LeftOut,
    functions: Vec<Function<'a>>,
    functions_left_out: LeftOut,
    misranked: Vec<Misranked<'a>>,
    correlations: Vec<Correlation<'a>>,
    sources: Vec<Source<'a>>,
    notes: Vec<String>,
    skipped: Vec<json::Skipped>,
    incomplete: Vec<json::Incomplete>,
}

copied!(Totals from report::Totals {
    functions: u64, functions_ran: u64, paths_ran: u64, runs: u128, cost: u128
});
copied!(Sampling from report::EventTotals {
    event: String, samples: u64, on_no_path: u64, share_on_no_path: f64
});
copied!(LeftOut from report::LeftOut { count: u64, share: f64 });
copied!(Samples from report::Samples { count: u64, share: f64, error: f64, per_run: Option<f64> });
copied!(Odds from report::Odds { runs: u128, share: f64, share_otherwise: f64 });
copied!(PathFigures from report::HotPath {
    rank: usize, share: f64, count: u64, instructions: u64, cost: u128,
    share_of_function_runs: f64, edge_estimate: f64
});
copied!(FunctionFigures from HotFunction<'_> {
    share: f64, calls: u64, runs: u128, cost: u128, paths_ran: u64
});
copied!(Ranks from report::Misranked {
    count: u64, edge_estimate: f64, rank: usize, edge_rank: Option<usize>
});

#[derive(Serialize)]
struct Source<'a> {
    file: &'a str,
    state: &'a str,
}

#[derive(Serialize)]
struct Path<'a> {
    key: String,
    function: &'a str,
    id: String,
    #[serde(flatten)]
    figures: PathFigures,
    samples: Option<Samples>,
    start: &'a str,
    end: &'a str,
    blocks: &'a [u32],
    route: &'a str,
    case: Option<&'a str>,
    steps: Vec<PathStep<'a>>,
    alternative: Option<Alternative<'a>>,
}

#[derive(Serialize)]
struct PathStep<'a> {
    step: usize,
    #[serde(flatten)]
    choice: Choice<'a>,
    share_of_all_paths: Option<f64>,
}

/// A branch, and one way out of it.
#[derive(Serialize)]
struct Choice<'a> {
    block: u32,
    target: u32,
    outcome: &'a str,
    at: Option<Position<'a>>,
    to: Option<Position<'a>>,
}

#[derive(Serialize)]
struct Position<'a> {
    function: &'a str,
    file: String,
    line: u32,
    column: u32,
}

#[derive(Serialize)]
struct Alternative<'a> {
    id: String,
    count: u64,
    leaves_at_step: Option<usize>,
    outcome: Option<&'a str>,
}

#[derive(Serialize)]
struct Function<'a> {
    key: String,
    name: &'a str,
    file: Option<String>,
    line: Option<u32>,
    #[serde(flatten)]
    figures: FunctionFigures,
    possible_paths: String,
    paths_for_90_percent: u64,
}

#[derive(Serialize)]
struct Misranked<'a> {
    key: String,
    function: &'a str,
    id: String,
    #[serde(flatten)]
    ranks: Ranks,
    phantom: Option<UnexecutedPath<'a>>,
}

#[derive(Serialize)]
struct UnexecutedPath<'a> {
    route: &'a str,
    edge_estimate: f64,
}

#[derive(Serialize)]
struct Correlation<'a> {
    key: String,
    function: &'a str,
    sentence: &'a str,
    when: Choice<'a>,
    then: Choice<'a>,
    #[serde(flatten)]
    odds: Odds,
}

pub fn write(out: &mut dyn Write, view: &View) -> io::Result<()> {
    let report = view.report;
    let document = Document {
        schema: 1,
        sort: match report.sort {
            Sort::Cost => "cost",
            Sort::Count => "count",
            Sort::Time => "time",
        },
        totals: Totals::from(&report.totals),
        sampling: report.sampling.as_ref().map(Sampling::from),
        paths: view.top_paths().map(path).collect(),
        paths_left_out: LeftOut::from(&report.paths_left_out),
        functions: view.functions.iter().map(function).collect(),
        functions_left_out: LeftOut::from(&report.functions_left_out),
        misranked: view.misranked().into_iter().map(misranked).collect(),
        correlations: view.correlations().into_iter().map(correlation).collect(),
        sources: view.sources.iter().map(source).collect(),
        notes: view.notes(),
        skipped: json::skipped(report.program),
        incomplete: json::incomplete(report.program),
    };
    json::write(out, &document)
}

fn source((file, state): &(String, SourceState)) -> Source<'_> {
    let state = match state {
        SourceState::Unchanged => "unchanged",
        SourceState::Unchecked => "unchecked",
        SourceState::Changed => "changed",
        SourceState::Missing => "missing",
    };
    Source { file, state }
}

fn path<'a>(view: &'a PathView) -> Path<'a> {
    let PathView { owner, hot, drawing, .. } = view;
    let steps = drawing.steps.iter().map(|step| PathStep {
        step: step.number,
        choice: choice(&step.decision, &step.outcome),
        share_of_all_paths: step.share,
    });
    Path {
        key: owner.function.key(),
        function: &owner.short_name,
        id: hot.id.to_string(),
        figures: PathFigures::from(*hot),
        samples: hot.samples.as_ref().map(Samples::from),
        start: words::start(hot.path.start),
        end: words::end(hot.path.end),
        blocks: &hot.path.blocks,
        route: &drawing.route,
        case: drawing.case.as_deref(),
        steps: steps.collect(),
        alternative: hot.alternative.as_ref().map(|other| Alternative {
            id: other.id.to_string(),
            count: other.count,
            leaves_at_step: view.parting_step,
            outcome: view.parting_outcome.as_deref(),
        }),
    }
}

fn choice<'a>(decision: &'a Decision, outcome: &'a str) -> Choice<'a> {
    let position = |place: &'a Place| {
        let frame = place.innermost()?;
        let (function, file) = (frame.origin.name(), frame.origin.file_name());
        Some(Position { function, file, line: frame.line, column: frame.column })
    };
    let (at, to) = (position(&decision.at), position(&decision.to));
    Choice { block: decision.block, target: decision.target, outcome, at, to }
}

fn function<'a>(&FunctionView { hot, .. }: &'a FunctionView) -> Function<'a> {
    let (file, line) = hot.function.declared_at().unzip();
    Function {
        key: hot.function.key(),
        name: &hot.function.name,
        file: file.map(|file| text::from_bytes(file).into_owned()),
        line,
        figures: hot.into(),
        possible_paths: hot.possible_paths.to_string(),
        paths_for_90_percent: hot.paths_for_90_percent,
    }
}

fn misranked<'a>(view: &'a MisrankedView) -> Misranked<'a> {
    let unexecuted = view.unexecuted_route.as_ref().zip(view.found.unexecuted.as_ref());
    Misranked {
        key: view.owner.function.key(),
        function: &view.owner.short_name,
        id: view.found.id.to_string(),
        ranks: view.found.into(),
        phantom: unexecuted
            .map(|(route, path)| UnexecutedPath { route, edge_estimate: path.edge_estimate }),
    }
}

fn correlation<'a>(view: &'a CorrelationView) -> Correlation<'a> {
    Correlation {
        key: view.owner.function.key(),
        function: &view.owner.short_name,
        sentence: &view.sentence,
        when: choice(&view.found.when, &view.outcomes[0]),
        then: choice(&view.found.then, &view.outcomes[1]),
        odds: Odds::from(&view.found.odds),
    }
}
