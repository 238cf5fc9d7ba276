//! A function's control-flow graph, labelled for the HTML report.

use std::collections::BTreeSet;

use pathprof_profile::text::escape;
use serde::Serialize;

use crate::drawing::PathDrawer;
use crate::numbers::{counted, percent};
use crate::route;
use crate::terminal::truncate;

/// A larger function keeps only the blocks that ran, and their successors.
const MOST_BLOCKS: usize = 120;

/// `graph.js` declares these types too.
#[derive(Serialize)]
pub struct Graph {
    blocks: Vec<GraphBlock>,
    edges: Vec<GraphEdge>,
    /// How many blocks never ran and are not next to one that did.
    omitted: usize,
}

#[derive(Serialize)]
struct GraphBlock {
    id: u32,
    place: String,
    code: String,
    runs: String,
    ran: bool,
}

#[derive(Serialize)]
struct GraphEdge {
    from: u32,
    to: u32,
    count: u64,
    back: bool,
    title: String,
}

pub fn of(drawer: &PathDrawer) -> Graph {
    let (router, flow) = (&drawer.router, &drawer.flow);
    let total = flow.blocks.len();
    let targets =
        |block| router.block(block).terminator.targets().into_iter().collect::<BTreeSet<_>>();
    let sources: Vec<u32> = (0..total as u32)
        .filter(|&block| total <= MOST_BLOCKS || flow.blocks[block as usize] > 0)
        .collect();
    let edge = |from: u32, to: u32| {
        let share =
            flow.edge_share(from, to).map(|share| format!(", {} of block {from}", percent(share)));
        let count = flow.edge(from, to);
        let title = counted(count, "run") + &share.unwrap_or_default();
        GraphEdge { from, to, count, back: router.is_back_edge(from, to), title }
    };
    let edges =
        sources.iter().flat_map(|&from| targets(from).into_iter().map(move |to| (from, to)));
    let edges: Vec<_> = edges.map(|(from, to)| edge(from, to)).collect();
    let kept: BTreeSet<u32> = sources.into_iter().chain(edges.iter().map(|edge| edge.to)).collect();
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
        GraphBlock {
            id,
            place: escape(&route::place(&place).unwrap_or_default()).into_owned(),
            code: code.filter(|_| kind.is_empty()).unwrap_or(kind.to_owned()),
            runs: counted(runs, "run"),
            ran: runs > 0,
        }
    };
    Graph { blocks: kept.iter().map(block).collect(), edges, omitted: total - kept.len() }
}
