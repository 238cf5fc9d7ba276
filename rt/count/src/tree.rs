//! Finds and adds the nodes of the calling context tree. [`pathprof_abi::context`] describes it.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU32, AtomicU64};

use pathprof_abi::context::{
    BUCKETS, CONTEXTS_TAG, ContextFunction, ContextNode, ContextTree, MAX_NODE_HALF,
    MAX_SLAB_BYTES, NodeRecord, SLOT_BYTES, kind,
};
use pathprof_abi::file::{RECORD_ALIGN, loss};
use rt_core::{HASH_MULTIPLIER, arch, sys};

use crate::file::{self, DAMAGED, ProfileFile, publish};

/// A node that any function may use and nobody reads. Each slab starts with it.
pub const SCRATCH_NODE: u32 = MAX_NODE_HALF;
pub const SCRATCH_BYTES: u32 = 2 * MAX_NODE_HALF + GRANULE;
/// Nodes take whole granules, and a directory after the tree's record leads from each to its node.
const GRANULE: u32 = 64;
/// The site of every truncated node. No slot has this offset.
const TRUNCATED_SITE: u32 = 1;
/// No list or chain of callers is longer, unless the file is damaged.
const LONGEST: usize = (MAX_SLAB_BYTES / GRANULE as u64) as usize;

/// How records are reached: through what is already mapped, or else under the lock.
pub trait Records {
    /// `None` if the record is out of reach.
    fn node(&mut self, link: u64) -> Option<&'static NodeRecord>;
    /// `None` if nothing can be added.
    fn file(&mut self) -> Option<&mut ProfileFile>;
}

pub struct Unlocked;

impl Records for Unlocked {
    fn node(&mut self, link: u64) -> Option<&'static NodeRecord> {
        file::mapped(link, size_of::<NodeRecord>() as u64)
    }

    fn file(&mut self) -> Option<&mut ProfileFile> {
        None
    }
}

impl Records for ProfileFile {
    fn node(&mut self, link: u64) -> Option<&'static NodeRecord> {
        self.get(link, 0).ok()
    }

    fn file(&mut self) -> Option<&mut ProfileFile> {
        Some(self)
    }
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Tree(pub &'static ContextTree);

impl Tree {
    /// Adds an empty tree whose slabs have this size. The caller publishes it.
    pub fn add(file: &mut ProfileFile, image: u64, bytes: u64) -> sys::Result<(u64, Self)> {
        let (shared_slab, _) = file.add_aligned::<()>(bytes, arch::page_size() as u64)?;
        let (link, tree) = file.add::<ContextTree>(Self::directory_bytes(bytes))?;
        let counters = &mut tree.counters;
        (counters.tag, counters.checksum) = (CONTEXTS_TAG, !image);
        (counters.slab_words, counters.shared_slab) = (bytes / 8, shared_slab);
        (tree.image, tree.used) = (image, u64::from(SCRATCH_BYTES).into());
        Ok((link, Self(tree)))
    }

    pub fn directory_bytes(slab_bytes: u64) -> u64 {
        slab_bytes / u64::from(GRANULE) * size_of::<AtomicU32>() as u64
    }

    pub fn slab_bytes(self) -> u64 {
        8 * self.0.counters.slab_words
    }

    /// Each entry is a link divided by `RECORD_ALIGN`.
    fn directory(self) -> &'static [AtomicU32] {
        let granules = (self.slab_bytes() / u64::from(GRANULE)) as usize;
        // SAFETY: the tree was mapped with room for its directory.
        unsafe { core::slice::from_raw_parts(file::after(self.0), granules) }
    }

    fn bucket(self, site: u32, id: u64) -> &'static AtomicU64 {
        let hash = (id ^ u64::from(site) << 24).wrapping_mul(HASH_MULTIPLIER);
        &self.0.buckets[(hash >> (64 - BUCKETS.ilog2())) as usize]
    }

    /// The node that takes up this offset.
    fn owner(self, records: &mut dyn Records, offset: u32) -> sys::Result<Option<ContextNode>> {
        match self.directory().get((offset / GRANULE) as usize).map(|entry| entry.load(Acquire)) {
            None | Some(0) => Ok(None),
            Some(entry) => {
                Ok(Some(records.node(u64::from(entry) * RECORD_ALIGN).ok_or(DAMAGED)?.node))
            }
        }
    }

    fn find(self, records: &mut dyn Records, site: u32, id: u64) -> sys::Result<Option<u32>> {
        let mut link = self.bucket(site, id).load(Acquire);
        for _ in 0..LONGEST {
            if link == 0 {
                return Ok(None);
            }
            let record = records.node(link).ok_or(DAMAGED)?;
            if (record.node.site, record.node.id) == (site, id) {
                return Ok(Some(record.node.offset));
            }
            link = record.next_in_bucket.load(Acquire);
        }
        Err(DAMAGED)
    }

    /// The node in which `function` counts when it is entered with this site word. Without the lock
    /// an error only means that the lock is needed.
    #[inline(never)]
    pub fn enter(
        self,
        records: &mut dyn Records,
        site_word: u64,
        function: &ContextFunction,
    ) -> sys::Result<u32> {
        let (mut site, tail_callee) = (site_word as u32, (site_word >> 32) as u32);
        let is_tail_call = tail_callee == function.symbol;
        if tail_callee != 0 && !is_tail_call {
            site = self.site_before_tail_calls(records, site)?;
        }
        let offset = match self.find(records, site, function.id)? {
            Some(offset) => offset,
            None => self.add_child(records, site, is_tail_call, function)?,
        };
        // The offset comes from the file, and code will write on both sides of it.
        let end = u64::from(offset) + 8 + 8 * u64::from(function.words);
        let fits = offset >= SLOT_BYTES * function.calls && end <= self.slab_bytes();
        (fits && offset.is_multiple_of(8)).then_some(offset).ok_or(DAMAGED)
    }

    /// A frame that made a tail call has gone, so what comes next was called from its caller's site.
    fn site_before_tail_calls(self, records: &mut dyn Records, mut site: u32) -> sys::Result<u32> {
        for _ in 0..LONGEST {
            match self.owner(records, site)? {
                Some(node) if node.kind == kind::TAIL_CALL => site = node.site,
                Some(node) => return Ok(node.site),
                None => return Ok(site),
            }
        }
        Err(DAMAGED)
    }

    fn add_child(
        self,
        records: &mut dyn Records,
        site: u32,
        is_tail_call: bool,
        function: &ContextFunction,
    ) -> sys::Result<u32> {
        let &ContextFunction { id, build, calls, words, first_word, .. } = function;
        let parent = self.owner(records, site)?;
        let mut node = ContextNode {
            id,
            build,
            function: function.function,
            first_word: first_word as u32,
            words,
            calls,
            offset: 0,
            parent: parent.map_or(0, |parent| parent.offset),
            site,
            kind: if is_tail_call { kind::TAIL_CALL } else { kind::CALL },
        };
        let mut ancestor = parent;
        for _ in 0..LONGEST {
            let Some(caller) = ancestor.filter(|caller| caller.id != id) else { break };
            ancestor = self.owner(records, caller.parent)?;
        }
        if let Some(ancestor) = ancestor {
            (node.offset, node.kind) = (ancestor.offset, kind::RECURSIVE);
            return self.insert(records.file().ok_or(DAMAGED)?, node);
        }
        // The last quarter is kept for truncated nodes, so that totals stay exact.
        if (site == 0 || parent.is_some())
            && let Some(offset) = self.place(records, node, self.slab_bytes() / 4 * 3)?
        {
            return Ok(offset);
        }
        if let Some(offset) = self.find(records, TRUNCATED_SITE, id)? {
            return Ok(offset);
        }
        (node.parent, node.site, node.kind) = (0, TRUNCATED_SITE, kind::TRUNCATED);
        let offset = self.place(records, node, self.slab_bytes())?;
        if offset.is_none() {
            records.file().ok_or(DAMAGED)?.note_loss(loss::NO_CONTEXTS);
        }
        Ok(offset.unwrap_or(SCRATCH_NODE))
    }

    /// Gives the node room in the slabs, unless it would end beyond `limit`.
    fn place(
        self,
        records: &mut dyn Records,
        mut node: ContextNode,
        limit: u64,
    ) -> sys::Result<Option<u32>> {
        let grown = |used: u64| used.checked_add(span(&node).into()).filter(|&end| end <= limit);
        if grown(self.0.used.load(Relaxed)).is_none() {
            return Ok(None);
        }
        let file = records.file().ok_or(DAMAGED)?;
        let Ok(start) = self.0.used.fetch_update(Relaxed, Relaxed, grown) else { return Ok(None) };
        node.offset = start as u32 + SLOT_BYTES * node.calls;
        self.insert(file, node).map(Some)
    }

    /// The bucket comes last, since no code uses a node before it can be found there.
    fn insert(self, file: &mut ProfileFile, node: ContextNode) -> sys::Result<u32> {
        let (link, record) = file.add::<NodeRecord>(0)?;
        record.node = node;
        publish(&self.0.nodes, &record.next, link);
        if node.kind != kind::RECURSIVE {
            let first = node.offset.saturating_sub(SLOT_BYTES * node.calls) / GRANULE;
            let entries = self.directory().iter().skip(first as usize);
            for entry in entries.take((span(&node) / GRANULE) as usize) {
                entry.store((link / RECORD_ALIGN) as u32, Release);
            }
        }
        publish(self.bucket(node.site, node.id), &record.next_in_bucket, link);
        Ok(node.offset)
    }

    /// Gives this unpublished tree the nodes of one in another file, at the same offsets.
    pub fn copy_nodes(
        self,
        file: &mut ProfileFile,
        from: Self,
        view: file::View,
    ) -> sys::Result<()> {
        let mut link = from.0.nodes.load(Acquire);
        self.0.used.store(from.0.used.load(Relaxed), Relaxed);
        while let Some(record) = view.record::<NodeRecord>(link, size_of::<NodeRecord>() as u64) {
            self.insert(file, record.node)?;
            link = record.next.load(Acquire);
        }
        Ok(())
    }
}

/// The bytes that a node takes in each slab.
fn span(node: &ContextNode) -> u32 {
    (SLOT_BYTES * node.calls + 8 + 8 * node.words).next_multiple_of(GRANULE)
}
