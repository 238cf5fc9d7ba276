//! Builds the view. Only the functions that will be shown are studied.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use pathprof_profile::map::At;
use rayon::prelude::*;

use super::ranking::{RankedFunction, RankedPath, Ranking};
use super::study::{self, Study};
use super::view::{
    FunctionView, LeftOut, PathView, Report, SCHEMA, SamplingView, SourceView, StepView,
};
use super::{Extent, Options, graph, notes};
use crate::drawing::DEFINITIONS;
use crate::progress;
use crate::source::Sources;
use pathprof_profile::program::Program;
use pathprof_profile::{text, words};

/// How many findings of each kind are shown for a function, and for the program.
const MOST_FINDINGS: usize = 5;
/// So that one function does not fill the program's list.
const MOST_FINDINGS_FROM_ONE: usize = 2;

/// A page draws each function's first few paths, and more of those that are hot in the program.
const PAGE_PATHS_OF_ANY_FUNCTION: usize = 3;
const PAGE_PATHS_OF_ONE_FUNCTION: usize = 200;
const PAGE_PATHS: usize = 3000;

pub fn assemble(program: &Program, sources: &Sources, options: &Options) -> Result<Report> {
    let ranking = Ranking::of(program, options)?;
    let ranked = options.top.min(ranking.paths.len());
    let listed = if options.extent == Extent::Ranking {
        0
    } else {
        options.top.min(ranking.functions.len())
    };
    let mut ranks_by_function: HashMap<usize, Vec<usize>> = HashMap::new();
    for (rank, path) in ranking.paths.iter().enumerate() {
        ranks_by_function.entry(path.function).or_default().push(rank);
    }

    let is_page = options.extent == Extent::EveryFunction;
    let is_shown = |(position, function): &(usize, &RankedFunction)| {
        is_page || *position < listed || ranks_by_function[&function.function][0] < ranked
    };
    let shown: Vec<_> = ranking.functions.iter().enumerate().filter(is_shown).collect();
    let progress = progress::bar("Drawing paths", shown.len() as u64);
    let draw = |(owner, &(position, function)): (usize, &(usize, &RankedFunction))| {
        let ranks = &ranks_by_function[&function.function];
        let study = Study::of(&program.functions[function.function], sources, options.drawing);
        let mut view = function_view(&study, function, &ranking);
        if is_page || position < listed {
            view.misranked = study.misranked();
            view.correlations = study.correlations(MOST_FINDINGS);
        }
        view.graph = is_page.then(|| graph::of(&study));
        let is_drawn = |(place, rank): &(usize, usize)| {
            let fits = *place < PAGE_PATHS_OF_ANY_FUNCTION
                || (*place < PAGE_PATHS_OF_ONE_FUNCTION && *rank < PAGE_PATHS);
            let is_named = || {
                view.misranked.iter().any(|named| named.id == ranking.paths[*rank].id.to_string())
            };
            *rank < ranked || (is_page && (fits || is_named()))
        };
        let (drawn, undrawn): (Vec<_>, Vec<_>) =
            ranks.iter().copied().enumerate().partition(is_drawn);
        view.paths_left_out =
            ranking.left_out(undrawn.iter().map(|(_, rank)| ranking.paths[*rank].weight));
        let paths = drawn.iter().map(|&(_, rank)| path_view(&study, owner, rank, &ranking));
        let paths: Vec<_> = paths.collect();
        progress.inc(1);
        (view, paths)
    };
    // Only a page draws enough functions to be worth threads. The largest tend to come first, so
    // they are handed out singly.
    let (mut functions, paths): (Vec<_>, Vec<_>) = match is_page {
        true => shown.par_iter().with_max_len(1).enumerate().map(draw).unzip(),
        false => shown.iter().enumerate().map(draw).unzip(),
    };
    let mut paths: Vec<_> = paths.into_iter().flatten().collect();
    paths.sort_by_key(|path| path.rank);
    if !is_page {
        define_once(&mut paths);
    }
    for (index, path) in paths.iter().enumerate() {
        functions[path.owner].paths.push(index);
    }

    let top_functions = &functions[..listed];
    let mut report = Report {
        schema: SCHEMA,
        sort: options.sort,
        totals: ranking.totals,
        sampling: ranking.sampling.as_ref().map(|(event, sampling)| SamplingView {
            event: event.clone(),
            samples: sampling.total(),
            on_no_path: sampling.pathless,
            share_on_no_path: sampling.share(sampling.pathless),
        }),
        paths_left_out: ranking.left_out(ranking.paths[ranked..].iter().map(|path| path.weight)),
        functions_left_out: ranking
            .left_out(ranking.functions[listed..].iter().map(|function| function.weight)),
        misranked: weightiest(
            top_functions.iter().map(|function| &function.misranked[..]),
            |found| found.weight,
        ),
        correlations: weightiest(
            top_functions.iter().map(|function| &function.correlations[..]),
            |found| found.weight,
        ),
        sources: sources
            .consulted()
            .into_iter()
            .map(|(file, state)| SourceView { file, state })
            .collect(),
        notes: Vec::new(),
        skipped: program.skipped.clone(),
        incomplete: program.incomplete.clone(),
        paths,
        ranked,
        functions,
        listed,
    };
    report.notes = notes::of(program, &report);
    Ok(report)
}

fn define_once(paths: &mut [PathView]) {
    let mut defined = HashSet::new();
    for path in paths {
        path.drawing
            .notes
            .retain(|note| !DEFINITIONS.contains(&note.as_str()) || defined.insert(note.clone()));
    }
}

/// The findings that matter most among several functions' own.
fn weightiest<'a, T: Clone + 'a>(
    lists: impl ExactSizeIterator<Item = &'a [T]>,
    weight: fn(&T) -> f64,
) -> Vec<T> {
    let heaviest = |mut found: Vec<&'a T>, most| {
        found.sort_by(|one, other| weight(other).total_cmp(&weight(one)));
        found.into_iter().take(most)
    };
    let from_each = if lists.len() == 1 { MOST_FINDINGS } else { MOST_FINDINGS_FROM_ONE };
    let found = lists.flat_map(|list| heaviest(list.iter().collect(), from_each));
    heaviest(found.collect(), MOST_FINDINGS).cloned().collect()
}

fn function_view(study: &Study, ranked: &RankedFunction, ranking: &Ranking) -> FunctionView {
    let function = study.function;
    let possible = function.map().numbering.possible_paths();
    FunctionView {
        key: function.key(),
        name: function.name.clone(),
        short_name: study.name.name.clone(),
        file: function.declared_at().map(|(file, _)| text::from_bytes(file).into_owned()),
        line: function.declared_at().map(|(_, line)| line),
        is_optimized: function.map().optimized && function.module.at == At::Optimized,
        share: ranking.share(ranked.weight),
        calls: study.artist.flow.entries,
        runs: study.runs,
        cost: ranked.cost,
        paths_ran: ranked.paths,
        possible_paths: possible.to_string(),
        possible,
        paths_for_90_percent: study.paths_for_90_percent(),
        paths: Vec::new(),
        paths_left_out: LeftOut::default(),
        misranked: Vec::new(),
        correlations: Vec::new(),
        graph: None,
    }
}

fn path_view(study: &Study, owner: usize, rank: usize, ranking: &Ranking) -> PathView {
    let ranked: &RankedPath = &ranking.paths[rank];
    let path =
        study.function.map().numbering.decode(ranked.id).expect("it was decoded to be ranked");
    let drawing = study.artist.draw(&path);
    let edge_estimate = study.model.estimate(&path);
    let steps = drawing.steps.iter().map(|step| StepView {
        step: step.number,
        choice: study::choice(&step.decision, step.outcome.clone()),
        share_of_all_paths: step.share,
    });
    PathView {
        function: study.name.clone(),
        owner,
        id: ranked.id.to_string(),
        rank: rank + 1,
        share: ranking.share(ranked.weight),
        count: ranked.count,
        instructions: ranked.instructions,
        cost: ranked.cost(),
        share_of_function_runs: ranked.count as f64 / study.runs.max(1) as f64,
        edge_estimate,
        is_misjudged: study::is_misjudged(ranked.count, edge_estimate),
        samples: ranking.samples(ranked),
        start: words::start(path.start),
        end: words::end(path.end),
        route: drawing.route.clone(),
        case: drawing.case.clone(),
        steps: steps.collect(),
        alternative: study.alternative(&path, &drawing.steps),
        next_block: path.next_block,
        blocks: path.blocks,
        drawing,
    }
}
