//! Tells at which of a path's call sites each of its calls was made.

use std::collections::BTreeSet;

use crate::context::CallSite;
use crate::index::ModuleIndex;
use crate::names::{self, demangle};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Target<'a> {
    /// The symbol of a function that has events, so each call here has an entry.
    Traced(&'a [u8]),
    /// A call here has one entry if it reaches traced code.
    Indirect,
    /// A call here has an entry for each callback.
    Untraced,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Site<'a> {
    pub id: CallSite,
    pub target: Target<'a>,
    pub is_after_path_end: bool,
}

impl Site<'_> {
    pub fn names(&self, callee: &[u8]) -> bool {
        matches!(self.target, Target::Traced(symbol) if names::are_aliases(symbol, callee))
    }

    /// Whether a call here leads straight to `callee`, or could.
    pub fn may_reach(&self, callee: &[u8]) -> bool {
        self.target == Target::Indirect || self.names(callee)
    }
}

/// A function's sites in order. `traced` holds the demangled names of the functions with events.
pub(super) fn of<'a>(
    module: &'a ModuleIndex,
    function: u32,
    traced: &BTreeSet<String>,
) -> Vec<Site<'a>> {
    let (part, mut sites) = (module.part(module.locate(function).0), Vec::new());
    for (block, contents) in (0..).zip(&module.function(function).blocks) {
        sites.extend((0..).zip(&contents.calls).map(|(call, made)| {
            let target = match made.callee.map(|name| &part[name]) {
                None => Target::Indirect,
                Some(symbol) if traced.contains(&demangle(symbol)) => Target::Traced(symbol),
                Some(_) => Target::Untraced,
            };
            Site { id: CallSite { block, call }, target, is_after_path_end: made.after_path_end }
        }));
    }
    sites
}

pub(super) fn along<'a>(sites: &[Site<'a>], blocks: &[u32]) -> Vec<Site<'a>> {
    let of_block = |&block: &u32| {
        let rest = &sites[sites.partition_point(|site| site.id.block < block)..];
        rest.iter().take_while(move |site| site.id.block == block).copied()
    };
    blocks.iter().flat_map(of_block).collect()
}

/// Each callee's site, or `None` where several are possible.
///
/// The calls that name their callee are fixed points. Between two of them, the other callees belong
/// to the indirect calls if there are as many of each, and otherwise to a site only if it is alone.
pub(super) fn align(sites: &[Site], callees: &[&[u8]]) -> Vec<Option<CallSite>> {
    let mut sites = &sites[..sites.iter().take_while(|site| !site.is_after_path_end).count()];
    let entering = || sites.iter().filter(|site| site.target != Target::Untraced);
    if entering().count() == callees.len()
        && entering().zip(callees).all(|(site, it)| site.may_reach(it))
    {
        return entering().map(|site| Some(site.id)).collect();
    }
    let mut placed = Vec::with_capacity(callees.len());
    while placed.len() < callees.len() {
        let rest = &callees[placed.len()..];
        let fixed = sites.iter().enumerate().find_map(|(index, site)| {
            Some((index, rest.iter().position(|callee| site.names(callee))?))
        });
        let (before, others) = fixed.unwrap_or((sites.len(), rest.len()));
        let open = Vec::from_iter(
            sites[..before].iter().filter(|it| !matches!(it.target, Target::Traced(_))),
        );
        let indirect = Vec::from_iter(open.iter().filter(|site| site.target == Target::Indirect));
        placed.extend((0..others).map(|nth| match open[..] {
            _ if indirect.len() == others => Some(indirect[nth].id),
            [only] => Some(only.id),
            _ => None,
        }));
        placed.extend(fixed.map(|_| Some(sites[before].id)));
        sites = sites.get(before + 1..).unwrap_or_default();
    }
    placed
}

/// The site of a call whose path is not known, if only one names the callee or else could reach it.
pub(super) fn only_candidate(sites: &[Site], callee: &[u8]) -> Option<CallSite> {
    let is_named = sites.iter().any(|site| site.names(callee));
    let mut candidates =
        sites.iter().filter(|it| if is_named { it.names(callee) } else { it.may_reach(callee) });
    candidates.next().filter(|_| candidates.next().is_none()).map(|site| site.id)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A site is a letter that it calls, `*` if it is indirect, or `_` if its callee is not traced.
    fn aligned(sites: &str, callees: &str) -> String {
        let sites = Vec::from_iter((0..).zip(sites.as_bytes().chunks(1)).map(|(call, symbol)| {
            let target = match symbol {
                b"*" => Target::Indirect,
                b"_" => Target::Untraced,
                _ => Target::Traced(symbol),
            };
            Site { id: CallSite { block: 0, call }, target, is_after_path_end: false }
        }));
        let placed = align(&sites, &Vec::from_iter(callees.as_bytes().chunks(1)));
        placed.iter().map(|site| site.map_or("?".into(), |site| site.call.to_string())).collect()
    }

    #[test]
    fn a_site_is_given_only_where_the_order_decides_it() {
        assert_eq!(aligned("f_f", "ff"), "02");
        assert_eq!(aligned("*f", "ff"), "01");
        assert_eq!(aligned("f_g_", "fcccg"), "01112");
        assert_eq!(aligned("f__g", "fccg"), "0??3");
        assert_eq!(aligned("**f*", "afb"), "?23");
        assert_eq!(aligned("fg", "g"), "1");
        assert_eq!(aligned("", "s"), "?");
    }
}
