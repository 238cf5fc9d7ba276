//! Inclusive costs without contexts, by gprof's assumption that every call of a function costs the
//! same. Functions that call each other are one cycle, which its outside callers share.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::{CallGraph, Callee};
use crate::calls::Amount;

pub(super) fn inclusive_amounts(graph: &mut CallGraph) {
    let CallGraph { functions, edges, .. } = graph;
    let mut calls = DiGraph::<(), (), usize>::default();
    let nodes = Vec::from_iter(functions.iter().map(|_| calls.add_node(())));
    for edge in edges.iter() {
        if let Callee::Function(callee) = edge.callee {
            calls.add_edge(nodes[edge.caller], nodes[callee], ());
        }
    }
    let mut cycle_of = vec![usize::MAX; functions.len()];
    // Callees come before their callers.
    for (cycle, members) in kosaraju_scc(&calls).into_iter().enumerate() {
        let members = Vec::from_iter(members.into_iter().map(|node| node.index()));
        members.iter().for_each(|&member| cycle_of[member] = cycle);
        let (mut total, mut calls_in) = (Amount::default(), 0u128);
        for &member in &members {
            let costs = &mut functions[member];
            costs.inclusive = costs.own.clone();
            costs.callees.iter().for_each(|&edge| costs.inclusive += &edges[edge].inclusive);
            total += &costs.inclusive;
            calls_in += u128::from(costs.calls_from_elsewhere);
            for &edge in &costs.callers {
                let edge = &mut edges[edge];
                edge.is_recursive = cycle_of[edge.caller] == cycle;
                calls_in += u128::from(if edge.is_recursive { 0 } else { edge.calls });
            }
        }
        for &member in &members {
            let costs = &mut functions[member];
            let mut entered = u128::from(costs.calls_from_elsewhere);
            for &edge in &costs.callers {
                let edge = &mut edges[edge];
                if !edge.is_recursive {
                    edge.inclusive = part(&total, edge.calls.into(), calls_in);
                    entered += u128::from(edge.calls);
                }
            }
            // The function by which a cycle is entered includes the rest of the cycle.
            let of_cycle = part(&total, entered, calls_in);
            if of_cycle.cost > costs.inclusive.cost {
                costs.inclusive = of_cycle;
            }
        }
    }
}

/// `calls` out of `all` of an amount.
fn part<'a>(whole: &Amount<'a>, calls: u128, all: u128) -> Amount<'a> {
    let all = all.max(1);
    let of = |amount: u128| amount / all * calls + (amount % all).saturating_mul(calls) / all;
    let samples = whole.samples.iter().map(|(&event, &samples)| (event, of(samples.into()) as u64));
    Amount { cost: of(whole.cost), samples: samples.collect() }
}
