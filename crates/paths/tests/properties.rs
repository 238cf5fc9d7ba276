//! Checks plans against walks through random graphs.

use std::collections::{BTreeMap, BTreeSet};

use pathprof_paths::*;
use proptest::prelude::*;

/// Each block's successors. A block with none returns.
type Graph = Vec<Vec<usize>>;

fn graphs() -> impl Strategy<Value = Graph> {
    (2..12usize).prop_flat_map(|blocks| {
        let targets = prop::collection::btree_set(1..blocks, 0..=3.min(blocks - 1));
        prop::collection::vec(targets.prop_map(Vec::from_iter).prop_shuffle(), blocks)
    })
}

fn to_cfg(graph: &Graph, weight: impl Fn(usize, usize) -> f64, inert: u32) -> Cfg {
    let mut cfg = Cfg::default();
    for (index, targets) in graph.iter().enumerate() {
        cfg.add_block(Block {
            label: index as u32,
            weight: 1.0,
            exit: targets.is_empty().then_some(EndKind::Return),
            is_inert: inert >> (index % 32) & 1 == 1,
            ..Block::default()
        });
    }
    for (from, targets) in graph.iter().enumerate() {
        for &to in targets {
            let edge = Edge { weight: weight(from, to), ..Edge::default() };
            cfg.add_edge(BlockId::new(from), BlockId::new(to), edge);
        }
    }
    cfg.mark_back_edges();
    cfg
}

fn all_paths(numbering: &Numbering) -> Vec<Path> {
    (0..numbering.possible_paths()).map(|number| numbering.decode(number).unwrap()).collect()
}

/// Every path by the definition, as its blocks, whether it starts at the entry, and its next block.
fn enumerate(graph: &Graph) -> BTreeSet<(Vec<u32>, bool, Option<u32>)> {
    fn search(
        graph: &Graph,
        stack: &mut Vec<usize>,
        seen: &mut [bool],
        back: &mut Vec<[usize; 2]>,
    ) {
        let from = *stack.last().unwrap();
        seen[from] = true;
        for &to in &graph[from] {
            if stack.contains(&to) {
                back.push([from, to]);
            } else if !seen[to] {
                stack.push(to);
                search(graph, stack, seen, back);
                stack.pop();
            }
        }
    }
    let mut back = Vec::new();
    search(graph, &mut vec![0], &mut vec![false; graph.len()], &mut back);
    let mut pending: Vec<_> = back.iter().map(|edge| vec![edge[1] as u32]).collect();
    pending.push(vec![0]);
    let mut paths = BTreeSet::new();
    while let Some(blocks) = pending.pop() {
        let last = *blocks.last().unwrap() as usize;
        if graph[last].is_empty() {
            paths.insert((blocks.clone(), blocks[0] == 0, None));
        }
        for &to in &graph[last] {
            if back.contains(&[last, to]) {
                paths.insert((blocks.clone(), blocks[0] == 0, Some(to as u32)));
            } else {
                pending.push([&blocks[..], &[to as u32]].concat());
            }
        }
    }
    paths
}

/// Runs the plan along a walk, and returns the counted paths.
fn execute(plan: &Plan, walk: &[usize], returns: bool) -> Vec<Path> {
    let sites: BTreeMap<_, _> = plan.sites.iter().map(|site| (site.place, site)).collect();
    let mut register = plan.on_entry;
    let mut counted = Vec::new();
    for step in 0..walk.len() - usize::from(!returns) {
        let (from, to) = (BlockId::new(walk[step]), walk.get(step + 1).map(|&b| BlockId::new(b)));
        let arrives = step > 0 && !plan.bypasses.contains(&(BlockId::new(walk[step - 1]), from));
        let leaving = to.map_or(Place::Exit(from), |to| Place::Edge(from, to));
        let places = arrives.then_some(Place::Arrival(from)).into_iter().chain([leaving]);
        for site in places.filter_map(|place| sites.get(&place)) {
            let number = match site.number {
                Number::Known(number) => number,
                Number::RegisterPlus(value) => register.unwrap().wrapping_add(value),
            };
            assert!(number - site.first_path < site.paths);
            counted.push(plan.numbering.decode(number).unwrap());
        }
        register = to.and_then(|to| plan.updates.get(&(from, to))).map(|update| match *update {
            Update::Set(value) => value,
            Update::Add(value) => register.unwrap().wrapping_add(value),
        });
    }
    counted
}

fn walk(graph: &Graph, mut choices: impl Iterator<Item = usize>) -> (Vec<usize>, bool) {
    let mut walk = vec![0];
    loop {
        let targets = &graph[*walk.last().unwrap()];
        match choices.next().filter(|_| !targets.is_empty()) {
            Some(choice) => walk.push(targets[choice % targets.len()]),
            None => return (walk, targets.is_empty()),
        }
    }
}

fn blocks_of(paths: &[Path]) -> Vec<usize> {
    paths.iter().flat_map(|path| &path.blocks).map(|&block| block as usize).collect()
}

/// `count` ifs in a row.
fn ifs(count: usize) -> Graph {
    let steps = (0..count).flat_map(|i| [vec![2 * i + 1, 2 * i + 2], vec![2 * i + 2]]);
    steps.chain([vec![]]).collect()
}

proptest! {
    #[test]
    fn numbers_are_dense_and_unique(graph in graphs(), inert: u32, limit in 0..4u64) {
        let plan = Plan::new(to_cfg(&graph, |_, _| 1.0, inert), limit);
        let paths = all_paths(&plan.numbering);
        let found: BTreeSet<_> = (paths.iter())
            .map(|path| (path.blocks.clone(), path.start == StartKind::Entry, path.next_block))
            .collect();
        prop_assert_eq!(found.len(), paths.len());
        prop_assert_eq!(found, enumerate(&graph));
        prop_assert_eq!(plan.numbering.decode(paths.len() as u64), None);
        prop_assert!(paths.iter().zip(0..).all(|(path, it)| plan.numbering.encode(path) == Some(it)));

        let mut ranges: Vec<_> = plan.sites.iter().map(|s| s.first_path..s.first_path + s.paths).collect();
        ranges.sort_by_key(|range| range.start);
        prop_assert!(ranges.into_iter().flatten().eq(0..paths.len() as u64));
    }

    #[test]
    fn increments_sum_to_the_number_of_the_path_taken(
        graph in graphs(),
        weights: [u8; 16],
        inert: u32,
        limit in 0..4u64,
        choices in prop::collection::vec(0..6usize, 60),
    ) {
        let cfg = to_cfg(&graph, |from, to| weights[(from * 5 + to) % 16].into(), inert);
        let (walk, returns) = walk(&graph, choices.into_iter());
        let decoded = blocks_of(&execute(&Plan::new(cfg, limit), &walk, returns));
        if returns {
            prop_assert_eq!(decoded, walk);
        } else {
            prop_assert!(walk.starts_with(&decoded) || decoded.starts_with(&walk));
            prop_assert!(decoded.len() + graph.len() >= walk.len());
        }
    }
}

#[test]
fn the_hot_side_of_each_if_adds_nothing() {
    let is_cold = |from: usize, to: usize| from % 2 == 1 || to % 2 == 1;
    let plan = Plan::new(to_cfg(&ifs(8), |a, b| if is_cold(a, b) { 1.0 } else { 9.0 }, 0), 0);
    let adding = plan.updates.iter().filter(|update| matches!(update.1, Update::Add(1..)));
    let adding: Vec<_> = adding.map(|((from, to), _)| is_cold(from.index(), to.index())).collect();
    assert_eq!(adding, [true; 7]);
}

#[test]
fn long_chains_are_cut_only_past_64_bits() {
    for (count, most_pieces) in [(63, 1), (64, 2), (70, 2), (200, 5), (1000, 22), (50_000, 1200)] {
        let graph = ifs(count);
        let plan = Plan::new(to_cfg(&graph, |_, _| 1.0, 0), 0);
        let (walk, _) = walk(&graph, (0..).map(|step: usize| step.count_ones() as usize));
        let pieces = execute(&plan, &walk, true);
        assert_eq!(blocks_of(&pieces), walk);
        assert!(pieces.len() <= most_pieces, "{count} ifs: {} pieces", pieces.len());
    }
}

#[test]
fn cuts_go_on_cold_edges() {
    // Block 70 can skip to the end, and nearly always does.
    let mut graph = ifs(70);
    graph[70].push(140);
    let weight = |from, to| if from < 70 || to == 140 { 1000.0 } else { 1.0 };
    let plan = Plan::new(to_cfg(&graph, weight, 0), 0);
    let hot: Vec<usize> = (0..=70).chain([140]).collect();
    assert_eq!(execute(&plan, &hot, true).len(), 1);
}

#[test]
fn peeling_keeps_the_paths_and_makes_the_loop_dense() {
    let mut graph = ifs(6);
    graph[12] = vec![13, 14];
    graph.extend([vec![14], vec![12, 15], vec![]]);
    let mut cfg = to_cfg(&graph, |_, _| 1.0, 0);
    let before = BTreeSet::from_iter(all_paths(&Plan::new(cfg.clone(), 0).numbering));
    cfg.duplicate(&[12, 13, 14].map(BlockId::new), &[10, 11].map(BlockId::new));
    let plan = Plan::new(cfg, 0);
    assert_eq!(plan.numbering.possible_paths(), before.len() as u64);
    assert_eq!(BTreeSet::from_iter(all_paths(&plan.numbering)), before);
    let back_edge = Place::Edge(BlockId::new(14), BlockId::new(12));
    assert_eq!(plan.sites.iter().find(|site| site.place == back_edge).unwrap().paths, 2);
}

#[test]
fn a_cut_never_starts_a_path_in_both_copies_of_a_block() {
    // The loop's own edges are the coldest, and lie in the middle of far too many paths.
    let mut graph = ifs(70);
    graph[74].push(68);
    let body = [68, 69, 70, 71, 72, 73, 74];
    let mut cfg = to_cfg(&graph, |from, _| if (68..74).contains(&from) { 0.01 } else { 1.0 }, 0);
    cfg.duplicate(&body.map(BlockId::new), &[66, 67].map(BlockId::new));
    let plan = Plan::new(cfg, 0);
    let nodes = plan.numbering.nodes().iter();
    let cut = nodes.filter(|node| node.inputs.contains(&Input::Start(StartKind::Cut)));
    let cut: Vec<_> = cut.map(|node| node.block).collect();
    assert!(!cut.is_empty());
    assert_eq!(BTreeSet::from_iter(&cut).len(), cut.len(), "{cut:?}");
}

#[test]
fn a_loop_that_another_back_edge_enters_is_not_copied() {
    let can_copy = |graph: Graph, body: &[usize]| {
        let body: Vec<_> = body.iter().map(|&block| BlockId::new(block)).collect();
        to_cfg(&graph, |_, _| 1.0, 0).can_duplicate(&body)
    };
    assert!(can_copy(vec![vec![1], vec![1, 2], vec![]], &[1]));
    // From a block that the header does not dominate, and round a cycle inside the loop.
    assert!(!can_copy(vec![vec![1, 2], vec![1, 2], vec![1, 3], vec![]], &[1]));
    assert!(!can_copy(vec![vec![1], vec![2, 3], vec![3], vec![2, 1, 4], vec![]], &[1, 2, 3]));
}
