//! How many calls each link of the call tree carried.
//!
//! A profile counts paths, not calls. The paths give how often each call site was passed and how
//! often each context was entered, which decides every link but those where indirect calls and
//! recursion meet. Those follow from the others, one unknown at a time.

use std::collections::BTreeMap;

use pathprof_profile::context::{CallSite, ContextId};
use pathprof_profile::names::are_aliases;

use super::{Amount, CallTree, Node, call_at};

/// The calls from one site of one context into another context.
pub(super) struct Link {
    pub caller: ContextId,
    pub site: Option<CallSite>,
    pub callee: ContextId,
    pub is_recursive: bool,
    pub calls: u64,
}

/// Calls that are still to be given to links, and the links that may take them.
#[derive(Default)]
struct Balance {
    left: u64,
    links: Vec<usize>,
}

type SiteBalances = BTreeMap<(ContextId, CallSite), Balance>;

/// The links, and the calls at each site that entered no context.
pub(super) fn links(tree: &CallTree) -> (Vec<Link>, Vec<(ContextId, CallSite, u64)>) {
    let (nodes, mut links) = (&tree.nodes, all_links(tree));
    let mut entries =
        Vec::from_iter(nodes.iter().map(|node| Balance { left: node.entries, links: Vec::new() }));
    let mut sites = SiteBalances::new();
    nodes.iter().enumerate().for_each(|(id, node)| count_sites(tree, id, node, &mut sites));
    let mut is_direct = vec![false; links.len()];
    // A callback is not one of the calls of its site, so it has no balance there.
    let mut site_of = vec![None; links.len()];
    for (index, link) in links.iter().enumerate() {
        entries[link.callee].links.push(index);
        let (caller, callee) =
            (tree.function(&nodes[link.caller]), tree.function(&nodes[link.callee]));
        let Some((site, call)) = link.site.zip(call_at(caller, link.site)) else { continue };
        is_direct[index] =
            call.callee.is_some_and(|it| are_aliases(&caller.module[it], callee.symbol()));
        if is_direct[index] || call.callee.is_none() {
            site_of[index] = Some((link.caller, site));
            sites.entry((link.caller, site)).or_default().links.push(index);
        }
    }
    // Something called each root.
    for (balance, _) in entries.iter_mut().zip(nodes).filter(|(_, node)| node.parent.is_none()) {
        balance.left = balance.left.saturating_sub(1);
    }

    let mut unknown = Vec::from_iter(0..links.len());
    let mut must_guess = false;
    while !unknown.is_empty() {
        let before = unknown.len();
        unknown.retain(|&index| {
            let link = &mut links[index];
            let (entered, site) =
                (&mut entries[link.callee], site_of[index].and_then(|it| sites.get_mut(&it)));
            let by_entries = (entered.links.len() == 1).then_some(entered.left);
            let by_site = site.as_ref().filter(|site| site.links.len() == 1).map(|site| site.left);
            // A path that never finished is missing from one count or the other.
            link.calls = match (by_entries, by_site) {
                _ if link.calls > 0 => link.calls,
                (_, Some(passed)) if is_direct[index] => passed.max(by_entries.unwrap_or(0)),
                (Some(entered), _) => entered,
                (None, Some(passed)) => passed.min(entered.left),
                _ if std::mem::take(&mut must_guess) => entered.left / entered.links.len() as u64,
                _ => return true,
            };
            link.calls = link.calls.max(
                (!link.is_recursive && nodes[link.callee].inclusive != Amount::default()).into(),
            );
            for balance in [entered].into_iter().chain(site) {
                balance.left = balance.left.saturating_sub(link.calls);
                balance.links.retain(|&other| other != index);
            }
            false
        });
        must_guess = unknown.len() == before;
    }
    (
        links,
        sites.into_iter().map(|((caller, site), balance)| (caller, site, balance.left)).collect(),
    )
}

fn all_links(tree: &CallTree) -> Vec<Link> {
    let (contexts, mut links) = (&tree.program.contexts, Vec::new());
    for (id, context) in contexts.iter().enumerate() {
        let from_parent =
            |caller| Link { caller, site: context.site, callee: id, is_recursive: false, calls: 0 };
        links.extend(context.parent.map(from_parent));
        for (&(site, function), &calls) in &context.recursive_calls {
            let mut chain = std::iter::successors(Some(id), |&it| contexts[it].parent);
            let ancestor = chain.find(|&it| contexts[it].function == function);
            links.extend(ancestor.map(|callee| Link {
                caller: id,
                site,
                callee,
                is_recursive: true,
                calls,
            }));
        }
    }
    links
}

fn count_sites(tree: &CallTree, id: ContextId, node: &Node, sites: &mut SiteBalances) {
    let function = tree.function(node);
    for (&number, tally) in node.paths.iter() {
        for block in function.decode(number).blocks {
            for call in 0..function.map().blocks[block as usize].calls.len() as u32 {
                let passed = &mut sites.entry((id, CallSite { block, call })).or_default().left;
                *passed = passed.saturating_add(tally.count);
            }
        }
    }
}
