//! `calls --format json`. The schema that `docs/reference/json.md` describes.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};

use pathprof_analysis::calls::{Amount, CallEdge, Callee, InlinedCost, Ranked, locations_of};
use pathprof_profile::map::{Location, ScopeId};
use pathprof_profile::names::demangle;
use pathprof_profile::program::Function;
use pathprof_profile::sampling::Sampling;
use pathprof_profile::text::from_bytes;
use serde::Serialize;

use super::Listing;
use crate::json::{self, Lazy, object};

pub fn write(out: &mut dyn Write, listing: &Listing) -> io::Result<()> {
    let tree = listing.graph.tree;
    let events = &Vec::from_iter(Sampling::all(tree.program).into_keys());
    let functions = || listing.ranked.iter().take(listing.top);
    let document = object! {
        schema: u32 = 1,
        inclusive: &str = if tree.is_exact() { "exact" } else { "estimated" },
        total_cost: u128 = tree.total().cost,
        functions = Lazy(|| functions().map(|ranked| function(listing, ranked, events))),
        incomplete = json::incomplete(tree.program),
    };
    json::write(out, &document)
}

fn function(listing: &Listing, ranked: &Ranked, events: &[String]) -> impl Serialize {
    let Ranked { function, costs, .. } = *ranked;
    let (file, line) = function.declared_at().unzip();
    let caller = |edge: &&CallEdge| {
        let caller = listing.function(edge.caller);
        call(listing, edge, Some(caller.symbol()), Some(caller), events)
    };
    let callee = |edge: &&CallEdge| {
        let callee =
            if let Callee::Function(it) = edge.callee { Some(listing.function(it)) } else { None };
        call(listing, edge, listing.callee_symbol(edge), callee, events)
    };
    let inlined = listing.graph.inlined_into(ranked.index);
    object! {
        key: String = function.key(),
        symbol: Cow<str> = from_bytes(function.symbol()),
        name: &str = &function.name,
        file: Option<Cow<str>> = file.map(from_bytes),
        line: Option<u32> = line,
        calls: u64 = costs.calls,
        calls_from_elsewhere: u64 = costs.calls_from_elsewhere,
        #[serde(flatten)]
        amounts = amounts(&costs.own, &costs.inclusive, events),
        callers: Vec<_> = ranked.callers.iter().map(caller).collect(),
        callees: Vec<_> = ranked.callees.iter().map(callee).collect(),
        inlined: Vec<_> = inlined.iter().map(|it| inlined_call(function, it, events)).collect(),
    }
}

fn amounts(own: &Amount, inclusive: &Amount, events: &[String]) -> impl Serialize + use<> {
    let samples = events.iter().map(|event| {
        (
            event.clone(),
            object! {
                #[serde(rename = "self")]
                own: u64 = own.samples_of(event),
                inclusive: u64 = inclusive.samples_of(event),
            },
        )
    });
    object! {
        self_cost: u128 = own.cost,
        inclusive_cost: u128 = inclusive.cost;
        samples: Option<BTreeMap<_, _>> = (!events.is_empty()).then(|| samples.collect()),
    }
}

/// `symbol` and `other` are the function at the far end of the edge.
fn call(
    listing: &Listing,
    edge: &CallEdge,
    symbol: Option<&[u8]>,
    other: Option<&Function>,
    events: &[String],
) -> impl Serialize + use<> {
    let caller = listing.function(edge.caller);
    let stack = locations_of(caller, edge.site);
    let samples = events.iter().map(|event| {
        (event.clone(), object! { inclusive: u64 = edge.inclusive.samples_of(event) })
    });
    object! {
        key: Option<String> = other.map(Function::key),
        symbol: Option<String> = symbol.map(|it| from_bytes(it).into_owned()),
        name: Option<String> = symbol.map(demangle),
        #[serde(flatten)]
        at = position(caller, stack.last().copied()),
        inlined_in: Vec<_> = stack.windows(2).map(|pair| frame(caller, pair[1].scope, pair[0])).collect(),
        indirect: bool = edge.is_indirect,
        instrumented: bool = other.is_some(),
        recursive: bool = edge.is_recursive,
        calls: u64 = edge.calls,
        inclusive_cost: u128 = edge.inclusive.cost;
        through: Option<String> = edge.through.map(|it| from_bytes(it).into_owned()),
        samples: Option<BTreeMap<_, _>> = (!events.is_empty()).then(|| samples.collect()),
    }
}

fn inlined_call(host: &Function, call: &InlinedCost, events: &[String]) -> impl Serialize + use<> {
    object! {
        #[serde(flatten)]
        frame = frame(host, call.scope, &host.module[call.called_at]),
        depth: usize = call.depth,
        #[serde(flatten)]
        amounts = amounts(&call.own, &call.inclusive, events),
    }
}

/// An inlined function, and where it was called.
fn frame(host: &Function, scope: ScopeId, called_at: &Location) -> impl Serialize + use<> {
    let symbol = &host.module[host.module[scope].symbol];
    object! {
        symbol: String = from_bytes(symbol).into_owned(),
        name: String = demangle(symbol),
        #[serde(flatten)]
        at = position(host, Some(called_at)),
    }
}

fn position(function: &Function, at: Option<&Location>) -> impl Serialize + use<> {
    let module = &*function.module;
    object! {
        file: Option<String> = at.map(|at| from_bytes(&module[module[at.scope].file].name).into_owned()),
        line: Option<u32> = at.map(|at| at.line),
    }
}
