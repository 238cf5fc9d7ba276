//! The calling context trees that running programs add to a file.

use std::collections::{BTreeMap, HashMap};

use pathprof_profile::context::{CallSite, ContextId};
use pathprof_profile::counts::{FunctionId, Loss, Profile, Tally};

use super::linked::Linked;
use super::records::Records;
use super::slab::{Slabs, count_words};
use crate::Error;
use crate::v1::records::SlabRecord;
use crate::v2::records::{NodeRecord, RECURSIVE, TRUNCATED, TreeRecord};

/// The bytes of a slot for a call, and of a function's id before its counters.
const WORD: u32 = 8;

pub(super) struct Tree {
    /// Where its record starts, which is how samples name it.
    pub link: u64,
    record: TreeRecord,
    /// In the order of their offsets, and so each after its parent.
    nodes: Vec<NodeRecord>,
    recursive_calls: Vec<NodeRecord>,
    /// By offset. A node is missing if the file lacks its module, and so its counts.
    pub contexts: BTreeMap<u32, ContextId>,
}

fn damaged() -> Error {
    Error::damaged("its calling contexts do not fit together")
}

impl Tree {
    /// `body` follows the link and the tag.
    pub fn read(records: &mut Records, body: u64) -> Result<Self, Error> {
        let (record, _) = records.read::<TreeRecord>(body)?;
        let mut all = Vec::new();
        records.walk(record.nodes.get(), |_, node: &NodeRecord, _| {
            all.push(*node);
            Ok(())
        })?;
        let (recursive_calls, mut nodes): (_, Vec<_>) =
            all.into_iter().partition(|node| node.kind == RECURSIVE);
        nodes.sort_unstable_by_key(|node| node.offset.get());
        let mut end = 0;
        for node in &nodes {
            let is_placed = node.offset % WORD == 0 && node.words().start > end;
            end = node.words().end;
            if !is_placed || node.kind > TRUNCATED || end > record.counters.slab_words.get() {
                return Err(damaged());
            }
        }
        Ok(Self { link: body - 16, record, nodes, recursive_calls, contexts: BTreeMap::new() })
    }

    pub fn add_contexts(&mut self, profile: &mut Profile, linked: &Linked) -> Result<(), Error> {
        let mut sites = CallSites::default();
        for node in &self.nodes {
            let in_first_image = node.build.get() ^ self.record.image.get();
            let ids = [in_first_image, node.build.get()].map(|id| linked.resolve(id));
            let Some(id) = ids.into_iter().find(|id| profile.builds.contains_key(id)) else {
                continue;
            };
            if node.function.get() as usize >= profile.builds[&id].map.functions.len() {
                return Err(damaged());
            }
            let (parent, site) = self.caller(node, profile, &mut sites)?.unzip();
            let (id, context) = profile.contexts.child(parent, site, (id, node.function.get()));
            context.is_truncated |= node.kind == TRUNCATED;
            self.contexts.insert(node.offset.get(), id);
        }
        for call in &self.recursive_calls {
            let caller = self.caller(call, profile, &mut sites)?;
            let Some(((caller, site), &callee)) = caller.zip(self.contexts.get(&call.offset.get()))
            else {
                continue;
            };
            let callee = profile.contexts[callee].function;
            if profile.contexts.chain(caller).any(|ancestor| ancestor.function == callee) {
                profile
                    .contexts
                    .get_mut(caller)
                    .recursive_calls
                    .entry((Some(site), callee))
                    .or_default();
            }
        }
        Ok(())
    }

    fn caller(
        &self,
        node: &NodeRecord,
        profile: &Profile,
        sites: &mut CallSites,
    ) -> Result<Option<(ContextId, CallSite)>, Error> {
        let Some(&parent) = self.contexts.get(&node.parent.get()) else { return Ok(None) };
        let slot = node
            .parent
            .get()
            .checked_sub(node.site.get())
            .and_then(|it| (it / WORD).checked_sub(1));
        let sites = sites.of(profile, profile.contexts[parent].function)?;
        Ok(Some((parent, *slot.and_then(|slot| sites.get(slot as usize)).ok_or_else(damaged)?)))
    }

    pub fn add_counts(&self, records: &mut Records, slabs: &mut Slabs) -> Result<(), Error> {
        let counters = &self.record.counters;
        if counters.shared_slab != 0 {
            self.add_slab(records, slabs, counters.shared_slab.get())?;
        }
        records.walk(counters.slabs.get(), |records, slab: &SlabRecord, body| {
            if slab.build != counters.checksum {
                return Err(Error::damaged("a tree links to counters that are not its own"));
            }
            self.add_slab(records, slabs, body)
        })
    }

    fn add_slab(&self, records: &mut Records, slabs: &mut Slabs, start: u64) -> Result<(), Error> {
        let words =
            records.nonzero_words(start, self.nodes.last().map_or(0, |it| it.words().end))?;
        for node in &self.nodes {
            let [first, end] = [node.words().start, node.words().end]
                .map(|bound| words.partition_point(|&(word, _)| word < bound));
            let Some(&context) = self.contexts.get(&node.offset.get()).filter(|_| first < end)
            else {
                continue;
            };
            let (build, own_function) = slabs.profile.contexts[context].function;
            let (profile, layout) = slabs.with_layout(build)?;
            let bias = node.words().start.wrapping_sub(node.first_word.get().into());
            count_words(
                records,
                layout,
                &words[first..end],
                bias,
                &mut |function, path, count| {
                    if function != own_function {
                        return Err(damaged());
                    }
                    add_tally(profile, context, path, &Tally { count, ..Tally::default() })
                },
            )?;
        }
        Ok(())
    }
}

/// Adds to a path both in a context and in its function.
pub(super) fn add_tally(
    profile: &mut Profile,
    context: ContextId,
    path: u64,
    tally: &Tally,
) -> Result<(), Error> {
    let context = profile.contexts.get_mut(context);
    let (build, function) = context.function;
    let build = profile.builds.get_mut(&build).expect("each context has its build");
    // A context's sum is no larger than its function's, so it saturates no sooner.
    if build.record(function, path, tally)? {
        profile.losses.insert(Loss::Saturated);
    }
    if tally.count != 0 || tally.samples.values().any(|&samples| samples != 0) {
        let _ = context.paths.entry(path).or_default().add(tally);
    }
    Ok(())
}

/// Each function's calls, in the order in which the pass numbers them.
#[derive(Default)]
struct CallSites(HashMap<FunctionId, Vec<CallSite>>);

impl CallSites {
    fn of(&mut self, profile: &Profile, id: FunctionId) -> Result<&[CallSite], Error> {
        let map = profile.builds[&id.0].map.open_function(id.1).map_err(Error::Part)?;
        Ok(self.0.entry(id).or_insert_with(|| {
            let blocks = (0..).zip(&map.blocks);
            let sites = blocks.flat_map(|(block, it)| {
                (0..it.calls.len() as u32).map(move |call| CallSite { block, call })
            });
            sites.collect()
        }))
    }
}
