//! The JSON of `docs/reference/report-json.md`. Its names and types are promised to users.

use std::io::{self, Write};

use pathprof_analysis::outside::OutsideCallee;
use pathprof_analysis::report::{CallerShare, LeftOut, Row, Samples, Sort};
use pathprof_analysis::route::{Decision, InlineFrame};
use pathprof_analysis::source::SourceState;
use pathprof_profile::{text, words};
use serde::Serialize;

use super::{
    CorrelationView, FunctionView, MisrankedView, PathView, SpecializationView, View, breakdown,
    phrases,
};
use crate::json::{self, object};

pub fn write(out: &mut dyn Write, view: &View) -> io::Result<()> {
    let report = view.report;
    let document = object! {
        schema: u32 = 1,
        sort: &str = match report.query.sort {
            Sort::Cost => "cost",
            Sort::Count => "count",
            Sort::Time => "time",
        },
        totals = object! {
            functions: u64 = report.totals.functions,
            functions_ran: u64 = report.totals.functions_ran,
            paths_ran: u64 = report.totals.paths_ran,
            runs: u128 = report.totals.runs,
            cost: u128 = report.totals.cost,
        },
        sampling: Option<_> = report.sampling.as_ref().map(|sampling| object! {
            event: &str = &sampling.event,
            samples: u64 = sampling.samples,
            on_no_path: u64 = sampling.on_no_path,
            share_on_no_path: f64 = sampling.share_on_no_path,
        }),
        paths: Vec<_> = view.top_paths().map(path).collect(),
        paths_left_out = left_out(report.paths_left_out),
        functions: Vec<_> = view.functions.iter().map(function).collect(),
        functions_left_out = left_out(report.functions_left_out),
        misranked: Vec<_> = view.misranked().into_iter().map(misranked).collect(),
        correlations: Vec<_> = view.correlations().into_iter().map(correlation).collect(),
        specializations: Vec<_> = view.specializations().into_iter().map(specialization).collect(),
        sources: Vec<_> = view.sources.iter().map(source).collect(),
        notes: Vec<String> = view.notes(),
        time_split: Option<_> = report.time_split.as_ref().map(|split| object! {
            own: f64 = split.own,
            libraries: f64 = split.libraries,
            kernel: f64 = split.kernel,
            calls = Vec::from_iter(split.calls.iter().map(|call| object! {
                #[serde(flatten)]
                call = outside(&call.callee, &call.caller),
                kernel: f64 = call.kernel,
            })),
        }),
        unseen_calls = Vec::from_iter(report.unseen_calls.iter().map(|(name, calls)| object! {
            name: &str = name,
            calls: u128 = *calls,
        })),
        #[serde(flatten)]
        breakdown = report.breakdown.as_ref().map(|breakdown| object! {
            by: &str = breakdown::name(breakdown.unit),
            rows: Vec<_> = breakdown.rows.iter().map(row).collect(),
            rows_left_out = left_out(breakdown.left_out),
        }),
        skipped = json::skipped(report.program),
        incomplete = json::incomplete(report.program),
    };
    json::write(out, &document)
}

fn left_out(left_out: LeftOut) -> impl Serialize {
    object! { count: u64 = left_out.count, share: f64 = left_out.share }
}

fn row(row: &Row) -> impl Serialize {
    object! {
        name: &str = &row.name,
        file: Option<String> = row.at.as_ref().map(|at| at.origin.file_name()),
        line: Option<u32> = row.at.as_ref().map(|at| at.line).filter(|&line| line > 0),
        cost: u128 = row.cost,
        share: f64 = row.share,
        samples: Option<_> = row.samples.as_ref().map(samples),
        #[serde(flatten)]
        trips = row.trips.map(|trips| object! {
            entries: u128 = trips.entries,
            iterations: u128 = trips.iterations,
            vectorized: bool = trips.is_vectorized,
            unrolled: bool = trips.is_unrolled,
        }),
    }
}

fn source((file, state): &(String, SourceState)) -> impl Serialize {
    object! {
        file: &str = file,
        state: &str = match state {
            SourceState::Unchanged => "unchanged",
            SourceState::Unchecked => "unchecked",
            SourceState::Changed => "changed",
            SourceState::Missing => "missing",
        },
    }
}

fn path(view: &PathView) -> impl Serialize {
    let PathView { owner, hot, drawing, .. } = view;
    object! {
        key: String = owner.function.key(),
        function: &str = &owner.short_name,
        id: String = hot.id.to_string(),
        rank: usize = hot.rank,
        share: f64 = hot.share,
        count: u64 = hot.count,
        instructions: u64 = hot.instructions,
        cost: u128 = hot.cost,
        share_of_function_runs: f64 = hot.share_of_function_runs,
        edge_estimate: f64 = hot.edge_estimate,
        samples: Option<_> = hot.samples.as_ref().map(samples),
        start: &str = words::start(hot.path.start),
        end: &str = words::end(hot.path.end),
        blocks: &[u32] = &hot.path.blocks,
        at: Option<_> = hot.site.as_ref().map(position),
        route: &str = &drawing.route,
        case: Option<&str> = drawing.case.as_deref(),
        steps = Vec::from_iter(drawing.steps.iter().map(|step| object! {
            step: usize = step.number,
            #[serde(flatten)]
            choice = choice(&step.decision, &step.outcome),
            share_of_all_paths: Option<f64> = step.share,
        })),
        outside: Vec<_> = hot.outside.iter().map(|(callee, call)| outside(callee, call)).collect(),
        callers: Vec<_> = hot.callers.iter().map(caller).collect(),
        alternative: Option<_> = hot.alternative.as_ref().map(|other| object! {
            id: String = other.id.to_string(),
            count: u64 = other.count,
            leaves_at_step: Option<usize> = view.parting_step,
            outcome: Option<&str> = view.parting_outcome.as_deref(),
        }),
    }
}

fn samples(samples: &Samples) -> impl Serialize {
    object! {
        count: u64 = samples.count,
        share: f64 = samples.share,
        error: f64 = samples.error,
        per_run: Option<f64> = samples.per_run,
    }
}

/// A branch, and one way out of it.
fn choice(decision: &Decision, outcome: &str) -> impl Serialize {
    object! {
        block: u32 = decision.block,
        target: u32 = decision.target,
        outcome: &str = outcome,
        at: Option<_> = decision.at.innermost().map(position),
        to: Option<_> = decision.to.innermost().map(position),
    }
}

fn position(frame: &InlineFrame) -> impl Serialize {
    object! {
        function: &str = frame.origin.name(),
        file: String = frame.origin.file_name(),
        line: u32 = frame.line,
        column: u32 = frame.column,
    }
}

fn function(&FunctionView { hot, .. }: &FunctionView) -> impl Serialize {
    let (file, line) = hot.function.declared_at().unzip();
    object! {
        key: String = hot.function.key(),
        name: &str = &hot.function.name,
        file: Option<_> = file.map(text::from_bytes),
        line: Option<u32> = line,
        share: f64 = hot.share,
        calls: u64 = hot.calls,
        runs: u128 = hot.runs,
        cost: u128 = hot.cost,
        paths_ran: u64 = hot.paths_ran,
        possible_paths: String = hot.possible_paths.to_string(),
        paths_for_90_percent: u64 = hot.paths_for_90_percent,
    }
}

fn misranked(view: &MisrankedView) -> impl Serialize {
    let MisrankedView { owner, found, unexecuted_route } = view;
    object! {
        key: String = owner.function.key(),
        function: &str = &owner.short_name,
        id: String = found.id.to_string(),
        count: u64 = found.count,
        edge_estimate: f64 = found.edge_estimate,
        rank: usize = found.rank,
        edge_rank: Option<usize> = found.edge_rank,
        advice: &str = view.advice(),
        phantom: Option<_> = found.unexecuted.as_ref().map(|path| object! {
            route: Option<&str> = unexecuted_route.as_deref(),
            edge_estimate: f64 = path.edge_estimate,
        }),
    }
}

fn correlation(view: &CorrelationView) -> impl Serialize {
    let CorrelationView { owner, found, outcomes, .. } = view;
    object! {
        key: String = owner.function.key(),
        function: &str = &owner.short_name,
        sentence: &str = &view.sentence,
        advice: &str = view.advice(),
        when = choice(&found.when, &outcomes[0]),
        then = choice(&found.then, &outcomes[1]),
        runs: u128 = found.odds.runs,
        share: f64 = found.odds.share,
        share_otherwise: f64 = found.odds.share_otherwise,
    }
}

fn caller(caller: &CallerShare) -> impl Serialize {
    object! {
        function: &str = &caller.name,
        file: Option<String> = caller.at.as_ref().map(|at| at.origin.file_name()),
        line: Option<u32> = caller.at.as_ref().map(|at| at.line),
        share: f64 = caller.share,
    }
}

fn outside(callee: &OutsideCallee, call: &CallerShare) -> impl Serialize {
    object! {
        callee: Option<&str> = if let OutsideCallee::Named(name) = callee { Some(name) } else { None },
        indirect: bool = *callee == OutsideCallee::Pointer,
        #[serde(flatten)]
        caller = caller(call),
    }
}

fn specialization(view: &SpecializationView) -> impl Serialize {
    let SpecializationView { owner, found, .. } = view;
    object! {
        key: String = owner.function.key(),
        function: &str = &owner.short_name,
        sentence: &str = &view.sentence,
        advice: &str = phrases::SPECIALIZATION_ADVICE,
        caller = caller(&found.caller),
        choice = choice(&found.decision, &view.outcome),
        runs: u128 = found.runs,
        share_otherwise: f64 = found.share_elsewhere,
    }
}
