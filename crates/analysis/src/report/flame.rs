//! The call tree as a page shows it: the standard library's inlined frames folded, calls from one
//! line merged, and only the heaviest frames kept.

use std::cmp::Reverse;
use std::collections::HashMap;

use pathprof_profile::map::LocationId;
use pathprof_profile::short_name::short_name;

use super::ranking::Ranking;
use super::{Query, Sort};
use crate::calls::{CallTree, Frame, Node, call_at};
use crate::outside::{Boundary, OutsideCallee};
use crate::route::{InlineFrame, Library, Places};

const MOST_FRAMES: usize = 2000;

pub struct Flame {
    /// Each comes before its callees, and the heaviest callee comes first.
    pub frames: Vec<FlameFrame>,
    /// How many lighter frames are counted only in their callers.
    pub left_out: usize,
    /// Whether every count is under its true caller.
    pub is_exact: bool,
}

pub struct FlameFrame {
    pub depth: usize,
    pub name: String,
    pub called_at: Option<InlineFrame>,
    /// What it stands for, if it is code that is not instrumented. Its name is then its caller's.
    pub outside: Option<OutsideCallee>,
    /// `None` for an inlined function.
    pub calls: Option<u128>,
    /// Of the program's samples if the report is sorted by them, and otherwise of its cost.
    pub share: f64,
    pub own_share: f64,
    /// The function that holds its code, as an index into the program's, and its hottest path here.
    pub path: Option<(usize, u64)>,
}

#[derive(Default)]
struct Merged {
    /// The heaviest of the frames that it stands for.
    frame: usize,
    outside: Option<(OutsideCallee, Option<InlineFrame>)>,
    children: Vec<usize>,
    calls: u128,
    inclusive: u128,
    own: u128,
}

impl Flame {
    pub(super) fn of(
        tree: &CallTree,
        query: &Query,
        ranking: &Ranking,
        boundary: Option<&Boundary>,
    ) -> Self {
        let sampling = ranking.sampling.as_ref().filter(|_| query.sort == Sort::Time);
        let event = sampling.map(|(event, _)| event.as_str());
        let whole = sampling.map_or(ranking.totals.cost, |(_, sampling)| sampling.total().into());
        let frames = tree.frames();
        let function_of = |frame: &Frame| tree.function(&tree.nodes[frame.node]);
        let mut places = HashMap::new();
        for node in &tree.nodes {
            places
                .entry(node.function)
                .or_insert_with(|| Places::of(tree.function(node), query.library));
        }
        let places_of = |frame: &Frame| &places[&tree.nodes[frame.node].function];
        let called_at =
            |frame: &Frame| places_of(&frames[frame.parent?]).get(frame.called_at?).frames.pop();

        // The first is a root above all the others.
        let mut merged = vec![Merged::default()];
        let (mut ids, mut merged_into) = (HashMap::new(), Vec::with_capacity(frames.len()));
        for (index, frame) in frames.iter().enumerate() {
            let (node, parent) =
                (&tree.nodes[frame.node], frame.parent.map_or(0, |it| merged_into[it]));
            let inlined = frame.inlined.map(|scope| places_of(frame).origin(scope));
            let mut id = parent;
            if query.library == Library::Shown || inlined.is_none_or(|it| !it.is_library) {
                let key =
                    (parent, node.function, frame.inlined, called_at(frame).map(|at| at.line));
                id = *ids.entry(key).or_insert(merged.len());
                if id == merged.len() {
                    merged.push(Merged { frame: index, ..Merged::default() });
                    merged[parent].children.push(id);
                }
                let (sum, weight) = (&mut merged[id], frame.inclusive.weight(event));
                if weight > frames[sum.frame].inclusive.weight(event) {
                    sum.frame = index;
                }
                sum.calls += u128::from(node.entries);
                sum.inclusive = sum.inclusive.saturating_add(weight);
            }
            merged[id].own = merged[id].own.saturating_add(frame.own.weight(event));
            merged_into.push(id);
        }

        // Time in other code becomes a leaf under the frame that made the call.
        let frame_ids: HashMap<_, _> = frames
            .iter()
            .enumerate()
            .map(|(id, it)| ((it.node, it.inlined.and(it.called_at)), id))
            .collect();
        for ((index, node), (boundary, event)) in
            tree.nodes.iter().enumerate().filter_map(|it| Some((it, boundary.zip(event)?)))
        {
            let function = tree.function(node);
            for time in boundary.times(function, node.paths.values(), event) {
                let Some(location) = call_at(function, time.site).map(|call| call.location) else {
                    continue;
                };
                let Some(&frame) =
                    frame_ids.get(&(index, location.and_then(|at| function.module[at].inlined_at)))
                else {
                    continue;
                };
                let (parent, id) = (merged_into[frame], merged.len());
                let samples = merged[parent]
                    .own
                    .min(u128::from(time.in_library) + u128::from(time.in_kernel));
                merged[parent].own -= samples;
                merged[parent].children.push(id);
                let at = location.and_then(|at| places[&node.function].get(at).frames.pop());
                merged.push(Merged {
                    frame,
                    outside: Some((time.callee, at)),
                    inclusive: samples,
                    own: samples,
                    ..Merged::default()
                });
            }
        }

        // No frame is heavier than its caller, and the sort is stable, so callers are kept too.
        let mut heaviest = Vec::from_iter((1..merged.len()).filter(|&id| merged[id].inclusive > 0));
        heaviest.sort_by_key(|&id| Reverse(merged[id].inclusive));
        let left_out = heaviest.len().saturating_sub(MOST_FRAMES);
        let ranks: HashMap<usize, usize> = heaviest.into_iter().zip(0..MOST_FRAMES).collect();
        let (mut listed, mut pending) = (Vec::new(), vec![(0, 0)]);
        while let Some((id, depth)) = pending.pop() {
            let sum = &merged[id];
            let mut children =
                Vec::from_iter(sum.children.iter().filter(|id| ranks.contains_key(id)));
            children.sort_by_key(|id| Reverse(ranks[id]));
            pending.extend(children.into_iter().map(|&child| (child, depth + 1)));
            if id == 0 {
                continue;
            }
            let frame = &frames[sum.frame];
            let inlined = frame.inlined.map(|scope| places_of(frame).origin(scope));
            let node = &tree.nodes[frame.node];
            let path = hottest_path(tree, node, frame.inlined.and(frame.called_at), event);
            listed.push(FlameFrame {
                depth: depth - 1,
                outside: sum.outside.clone().map(|it| it.0),
                calls: (inlined.is_none() && sum.outside.is_none()).then_some(sum.calls),
                name: inlined
                    .map_or_else(|| short_name(&function_of(frame).name), |it| it.name().into()),
                called_at: sum.outside.clone().map_or_else(|| called_at(frame), |it| it.1),
                share: sum.inclusive as f64 / whole as f64,
                own_share: sum.own as f64 / whole as f64,
                path: path.map(|path| (node.function, path)),
            });
        }
        Self { frames: listed, left_out, is_exact: tree.is_exact() }
    }
}

/// The heaviest of a context's paths, or of those that pass through the call inlined at `call`.
fn hottest_path(
    tree: &CallTree,
    node: &Node,
    call: Option<LocationId>,
    event: Option<&str>,
) -> Option<u64> {
    let function = tree.function(node);
    let mut paths = Vec::from_iter(node.paths.iter());
    paths.sort_by_cached_key(|&(&id, tally)| {
        let cost = u128::from(tally.count) * u128::from(function.instructions_of(id));
        Reverse((event.and_then(|event| tally.samples.get(event)), cost))
    });
    let has_call = |&id: &u64| {
        let blocks = function.decode(id).blocks.into_iter();
        let locations = blocks.flat_map(|block| &function.map().blocks[block as usize].locations);
        locations.flat_map(|&at| function.module.inline_stack(at)).any(|at| at.inlined_at == call)
    };
    paths.into_iter().map(|(&id, _)| id).find(|id| call.is_none() || has_call(id))
}
