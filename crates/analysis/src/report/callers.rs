//! Calls as the user's source has them, with the standard library's frames folded.

use std::collections::BTreeMap;

use pathprof_profile::context::CallSite;
use pathprof_profile::program::Function;
use pathprof_profile::short_name::short_name;

use crate::calls::{CallGraph, call_at};
use crate::route::{InlineFrame, Library, Places};

/// How far to climb through the library in search of the user's code.
const MOST_LIBRARY_CALLS: usize = 32;

pub struct CallerShare {
    /// Of the source function that makes the call.
    pub name: String,
    pub at: Option<InlineFrame>,
    pub share: f64,
}

impl CallerShare {
    pub(super) fn new(
        function: &Function,
        site: Option<CallSite>,
        library: Library,
        share: f64,
    ) -> Self {
        let location = call_at(function, site).and_then(|call| call.location);
        let at = location.and_then(|at| Places::of(function, library).get(at).frames.pop());
        let inlined = at.as_ref().filter(|at| Some(at.origin.scope) != function.map().scope);
        let name = inlined.map_or_else(|| short_name(&function.name), |at| at.origin.name().into());
        Self { name, at, share }
    }
}

/// The calls in the user's code that lead to a library function, each with the index of its
/// function and its share of the work, largest first. Work with no known caller is in none.
pub(super) fn in_user_code(
    graph: &CallGraph,
    function: usize,
    event: Option<&str>,
) -> Vec<(usize, CallerShare)> {
    let mut found: BTreeMap<_, CallerShare> = BTreeMap::new();
    let mut pending = BTreeMap::from([(function, 1.0)]);
    for _ in 0..MOST_LIBRARY_CALLS {
        for (callee, share) in std::mem::take(&mut pending) {
            let edges = graph.functions[callee].callers.iter().map(|&edge| &graph.edges[edge]);
            let edges = Vec::from_iter(edges.filter(|edge| edge.caller != callee));
            let by_work = edges.iter().map(|edge| edge.inclusive.weight(event) as f64);
            let weights: Vec<f64> = match by_work.clone().any(|work| work > 0.0) {
                true => by_work.collect(),
                false => edges.iter().map(|edge| edge.calls as f64).collect(),
            };
            let whole: f64 = weights.iter().sum();
            for (edge, weight) in edges.into_iter().zip(weights).filter(|it| it.1 > 0.0) {
                let caller = &graph.tree.program.functions[edge.caller];
                let call = CallerShare::new(caller, edge.site, Library::Folded, 0.0);
                let sum = match call.at.as_ref().filter(|at| !at.origin.is_library) {
                    Some(at) => {
                        &mut found
                            .entry((edge.caller, at.origin.scope, at.line))
                            .or_insert(call)
                            .share
                    }
                    None => pending.entry(edge.caller).or_default(),
                };
                *sum += share * weight / whole;
            }
        }
    }
    let mut calls = Vec::from_iter(found.into_iter().map(|((caller, ..), call)| (caller, call)));
    calls.sort_by(|one, other| other.1.share.total_cmp(&one.1.share));
    calls
}
