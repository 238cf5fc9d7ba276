//! A function's control-flow graph, labelled for the HTML report.

use std::collections::BTreeSet;

use pathprof_profile::text::escape;
use serde_json::value::{RawValue, to_raw_value};

use crate::drawing::PathDrawer;
use crate::json::object;
use crate::numbers::{counted, percent};
use crate::route;
use crate::terminal::truncate;

/// A larger function keeps only the blocks that ran, and their successors.
const MOST_BLOCKS: usize = 120;

/// The JSON whose types `graph.js` declares.
pub fn of(drawer: &PathDrawer) -> Box<RawValue> {
    let (router, flow) = (&drawer.router, &drawer.flow);
    let total = flow.blocks.len();
    let targets =
        |block| router.block(block).terminator.targets().into_iter().collect::<BTreeSet<_>>();
    let sources: Vec<u32> = (0..total as u32)
        .filter(|&block| total <= MOST_BLOCKS || flow.blocks[block as usize] > 0)
        .collect();
    let edge = |&(from, to): &(u32, u32)| {
        let share =
            flow.edge_share(from, to).map(|share| format!(", {} of block {from}", percent(share)));
        let count = flow.edge(from, to);
        let title = counted(count, "run") + &share.unwrap_or_default();
        object! { from = from, to = to, count = count, back = router.is_back_edge(from, to), title = title }
    };
    let edges =
        sources.iter().flat_map(|&from| targets(from).into_iter().map(move |to| (from, to)));
    let edges: Vec<_> = edges.collect();
    let kept: BTreeSet<u32> = sources.into_iter().chain(edges.iter().map(|edge| edge.1)).collect();
    let block = |&id: &u32| {
        // A block that decides is known by its condition, and any other by its first line.
        let place = match router.block(id).locations.first() {
            Some(&first) if targets(id).len() < 2 => router.places.get(first),
            _ => router.condition(id),
        };
        let code = drawer.quote(&place).map(|(_, code)| truncate(&code, 60).into_owned());
        let kind = match () {
            () if router.is_computed_goto(id) => "‹computed goto›",
            () if router.is_merged(id) && router.block(id).locations.len() <= 1 => "‹merged code›",
            () => "",
        };
        let runs = flow.blocks[id as usize];
        object! {
            id = id,
            place = escape(&route::place(&place).unwrap_or_default()).into_owned(),
            code = code.filter(|_| kind.is_empty()).unwrap_or(kind.to_owned()),
            runs = counted(runs, "run"),
            ran = runs > 0,
        }
    };
    let graph = object! {
        blocks = Vec::from_iter(kept.iter().map(block)),
        edges = Vec::from_iter(edges.iter().map(edge)),
        omitted = total - kept.len(),
    };
    to_raw_value(&graph).expect("it has only numbers and strings")
}
