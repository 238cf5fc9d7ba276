//! The calling context tree (Ammons, Ball and Larus, 1997), with each context's path counts.
//!
//! A context is a chain of call sites from a root, such as `main` or a thread's start. A call to a
//! function that is already on the chain goes back to that function's context, so recursion does
//! not make the tree grow.

use std::collections::BTreeMap;

use super::{NotEarlier, Tally};

/// An index into a tree's contexts. A parent's is lower than its children's.
pub type ContextId = usize;

/// One of the calls of one block, in the caller's map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CallSite {
    pub block: u32,
    pub call: u32,
}

/// `F` names a function: by build and index in a profile, and by index in a program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Context<F> {
    pub parent: Option<ContextId>,
    /// The parent's call that was open. A callback has the call that left instrumented code. A
    /// root has none, and nor has a signal handler that interrupted the parent's own code.
    pub site: Option<CallSite>,
    pub function: F,
    /// By path number. These counts are also in the function's own, which has every context's.
    pub paths: BTreeMap<u64, Tally>,
    /// The calls that went back to an ancestor, or to this context, by site and callee. Each has
    /// its count, or 0 if it was not counted.
    pub recursive_calls: BTreeMap<(Option<CallSite>, F), u64>,
    /// Whether it also holds counts of other contexts, for which there was no room.
    pub is_truncated: bool,
}

type Identity<F> = (Option<ContextId>, Option<CallSite>, F);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ContextTree<F> {
    contexts: Vec<Context<F>>,
    ids: BTreeMap<Identity<F>, ContextId>,
}

impl<F> Default for ContextTree<F> {
    fn default() -> Self {
        Self { contexts: Vec::new(), ids: BTreeMap::new() }
    }
}

impl<F> std::ops::Deref for ContextTree<F> {
    type Target = [Context<F>];

    fn deref(&self) -> &[Context<F>] {
        &self.contexts
    }
}

impl<F: Copy + Ord> ContextTree<F> {
    /// Finds or adds a context, whose counts the caller may then change.
    pub fn child(
        &mut self,
        parent: Option<ContextId>,
        site: Option<CallSite>,
        function: F,
    ) -> (ContextId, &mut Context<F>) {
        let site = parent.and(site);
        let id = *self.ids.entry((parent, site, function)).or_insert_with(|| {
            let (paths, recursive_calls) = Default::default();
            let is_truncated = false;
            self.contexts.push(Context {
                parent,
                site,
                function,
                paths,
                recursive_calls,
                is_truncated,
            });
            self.contexts.len() - 1
        });
        (id, &mut self.contexts[id])
    }

    /// For changing its counts. Its parent, site and function must stay as they are.
    pub fn get_mut(&mut self, id: ContextId) -> &mut Context<F> {
        &mut self.contexts[id]
    }

    /// Adds another tree, whose functions `rename` gives new names. A function that it gives none
    /// is left out, and that function's callees become roots. Returns whether a sum saturated.
    ///
    /// Contexts are added in [`Self::preorder`], so adding to an empty tree gives a canonical one.
    pub fn add<G: Copy + Ord>(
        &mut self,
        other: &ContextTree<G>,
        rename: impl Fn(G) -> Option<F>,
    ) -> bool {
        let (mut ids, mut saturated) = (vec![None; other.len()], false);
        for theirs in other.preorder() {
            let context = &other[theirs];
            let Some(function) = rename(context.function) else { continue };
            let (id, sum) =
                self.child(context.parent.and_then(|it| ids[it]), context.site, function);
            ids[theirs] = Some(id);
            sum.is_truncated |= context.is_truncated;
            for (&path, tally) in &context.paths {
                saturated |= sum.paths.entry(path).or_default().add(tally);
            }
            for (&(site, callee), &calls) in &context.recursive_calls {
                let Some(callee) = rename(callee) else { continue };
                let sum = sum.recursive_calls.entry((site, callee)).or_default();
                *sum = sum.saturating_add(calls);
            }
        }
        saturated
    }

    /// Leaves what was counted after the snapshot `earlier` was taken.
    pub fn subtract(&mut self, earlier: &Self) -> Result<(), NotEarlier> {
        let mut ids = Vec::with_capacity(earlier.len());
        for context in earlier.iter() {
            let identity = (context.parent.map(|it| ids[it]), context.site, context.function);
            let id = *self.ids.get(&identity).ok_or(NotEarlier)?;
            ids.push(id);
            let left = &mut self.contexts[id];
            for (path, tally) in &context.paths {
                left.paths.get_mut(path).ok_or(NotEarlier)?.subtract(tally)?;
            }
            left.paths.retain(|_, tally| !tally.is_empty());
            for (call, &calls) in &context.recursive_calls {
                left.recursive_calls.entry(*call).and_modify(|it| *it = it.saturating_sub(calls));
            }
        }
        Ok(())
    }

    /// Each context before its children, and siblings by site and then function.
    pub fn preorder(&self) -> impl Iterator<Item = ContextId> + use<F> {
        let (mut pending, mut children) = (Vec::new(), vec![Vec::new(); self.len()]);
        for (&(parent, ..), &id) in self.ids.iter().rev() {
            parent.map_or(&mut pending, |parent| &mut children[parent]).push(id);
        }
        std::iter::from_fn(move || {
            let id = pending.pop()?;
            pending.append(&mut children[id]);
            Some(id)
        })
    }

    /// A context, then each of its callers, outwards.
    pub fn chain(&self, id: ContextId) -> impl Iterator<Item = &Context<F>> {
        std::iter::successors(Some(&self[id]), |context| context.parent.map(|id| &self[id]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each letter of a chain calls the next, and the last runs its path 0.
    fn tree(chains: &[(&str, u64)]) -> ContextTree<char> {
        let mut tree = ContextTree::default();
        for &(chain, count) in chains {
            let mut parent = None;
            for (index, function) in chain.char_indices() {
                let (id, context) =
                    tree.child(parent, Some(CallSite { block: 0, call: 0 }), function);
                if index + 1 == chain.len() && count > 0 {
                    context.paths.entry(0).or_default().count += count;
                }
                parent = Some(id);
            }
        }
        tree
    }

    fn renamed(tree: &ContextTree<char>, rename: fn(char) -> Option<char>) -> ContextTree<char> {
        let mut new = ContextTree::default();
        new.add(tree, rename);
        new
    }

    #[test]
    fn a_sum_is_the_same_in_either_order_and_can_be_undone() {
        let (one, other) = (tree(&[("mbc", 1), ("ma", 2)]), tree(&[("mac", 4), ("mbc", 8)]));
        let sum = |mut first: ContextTree<char>, second| {
            first.add(second, Some);
            renamed(&first, Some)
        };
        let mut both = sum(one.clone(), &other);
        assert_eq!(both, tree(&[("ma", 2), ("mac", 4), ("mbc", 9)]));
        assert_eq!(both, sum(other.clone(), &one));
        assert_eq!(both.subtract(&one), Ok(()));
        assert_eq!(both, tree(&[("ma", 0), ("mac", 4), ("mbc", 8)]));
        assert_eq!(both.subtract(&one), Err(NotEarlier));
    }

    #[test]
    fn the_callees_of_a_function_that_is_left_out_become_roots() {
        let kept =
            renamed(&tree(&[("mac", 1), ("mbc", 2), ("m", 4)]), |f| "mc".contains(f).then_some(f));
        assert_eq!(kept, tree(&[("m", 4), ("c", 3)]));
    }
}
