//! Tells which hot substrings are views of one cycle, or of one longer string, a step apart.

use rustc_hash::FxHashMap;

use super::Substring;

/// The smallest shift at which a string agrees with itself; its length if there is none.
pub fn period(string: &[u32]) -> usize {
    (1..string.len()).find(|&shift| string.starts_with(&string[shift..])).unwrap_or(string.len())
}

/// Groups the results of [`super::find`], by index. Two strings are in one group if
///
/// - they repeat rotations of one cycle; or
/// - one is the other moved on by a terminal, they are within a tenth of equally frequent, and
///   neither has another such neighbour on that side.
pub fn group_shifted_copies(found: &[Substring]) -> Vec<Vec<usize>> {
    let mut leaders: Vec<usize> = (0..found.len()).collect();
    let mut by_cycle = FxHashMap::default();
    for (index, string) in found.iter().enumerate() {
        let cycle = least_rotation(&string.terminals[..period(&string.terminals)]);
        leaders[index] = *by_cycle.entry(cycle).or_insert(index);
    }
    let successors: Vec<_> = found.iter().map(|string| sole_successor(found, string)).collect();
    let mut predecessors = vec![0; found.len()];
    successors.iter().flatten().for_each(|&next| predecessors[next] += 1);
    for (index, next) in successors.into_iter().enumerate() {
        if let Some(next) = next.filter(|&next| predecessors[next] == 1) {
            let (a, b) = (leader(&mut leaders, index), leader(&mut leaders, next));
            leaders[a.max(b)] = a.min(b);
        }
    }
    let mut groups = vec![Vec::new(); found.len()];
    (0..found.len()).for_each(|index| groups[leader(&mut leaders, index)].push(index));
    groups.retain(|group| !group.is_empty());
    groups
}

fn leader(leaders: &mut [usize], mut index: usize) -> usize {
    while leaders[index] != index {
        leaders[index] = leaders[leaders[index]];
        index = leaders[index];
    }
    index
}

fn least_rotation(cycle: &[u32]) -> Vec<u32> {
    let twice = cycle.repeat(2);
    twice.windows(cycle.len()).min().unwrap_or_default().to_vec()
}

fn sole_successor(found: &[Substring], string: &Substring) -> Option<usize> {
    let rest = Some(&string.terminals[1..]).filter(|rest| !rest.is_empty())?;
    // No result is a prefix of another, so at most one is shorter than `rest`: the one just before.
    let from = found.partition_point(|other| other.terminals[..] < *rest);
    let shorter = from.checked_sub(1).filter(|&index| rest.starts_with(&found[index].terminals));
    let longer = (from..found.len()).take_while(|&index| found[index].terminals.starts_with(rest));
    let mut alike = shorter.into_iter().chain(longer).filter(|&index| {
        let other = found[index].frequency;
        other.abs_diff(string.frequency) <= other.max(string.frequency) / 10
    });
    alike.next().filter(|_| alike.next().is_none())
}
