//! Gives `rt/context` a thread's context slab, and a function's node.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64};

use pathprof_abi::context::{CONTEXTS_TAG, ContextFunction, ContextTree, MAX_SLAB_BYTES};
use pathprof_abi::file::SlabRecord;
use rt_core::{arch, sys, thread};

use crate::file::{self, DAMAGED, ProfileFile, publish};
use crate::image;
use crate::owner::SlabOwner;
use crate::state::{Contexts, State, lock, with_state};
use crate::tree::{SCRATCH_BYTES, SCRATCH_NODE, Tree, Unlocked};

/// The process's tree, for use without the lock. Null if there is none.
static TREE: AtomicPtr<ContextTree> = AtomicPtr::new(core::ptr::null_mut());
static SCRATCH: AtomicPtr<u8> = AtomicPtr::new(core::ptr::null_mut());

/// The calling thread's context slab, which is the same in every image. `arena` is null, or the
/// memory in which the executable's threads count until they have come here.
pub extern "C" fn slab(arena: *mut u8) -> *mut u8 {
    static ARENA_TREE: AtomicU64 = AtomicU64::new(0);
    with_state(|state, image, process| {
        // An image that could not store its maps must still follow the sites of those that could.
        let checksum = image.counters(state).map_or(0, |record| record.checksum);
        let Some(tree) = current_tree(state, checksum) else { return scratch_slab() };
        TREE.store(core::ptr::from_ref(tree.0).cast_mut(), Release);
        let (bytes, shared) = (tree.slab_bytes(), tree.0.counters.shared_slab);
        if !arena.is_null()
            && ARENA_TREE.swap(state.file.generation, Relaxed) != state.file.generation
        {
            // SAFETY: the arena is whole pages, and at least as large as any slab.
            state.write(|file| unsafe { file.map_over(arena as usize, bytes as usize, shared) });
            state.file.note_range(arena as usize, bytes as usize);
        }
        let me = state.owner(process);
        let is_own = |slab: &&SlabRecord| SlabOwner(slab.owner.load(Relaxed)) == me;
        if let Some(slab) = state.contexts.slabs.find(me.thread()).filter(is_own) {
            return file::after(slab);
        }
        match state.write(|file| file.claim_slab(&tree.0.counters, me)) {
            Some(slab) => {
                state.contexts.slabs.assign(me.thread(), slab);
                file::after(slab)
            }
            // The loss has been noted, and sharing loses less than not counting does.
            None => state
                .file
                .reach(shared, bytes)
                .map_or_else(|_| scratch_slab(), <*const u8>::cast_mut),
        }
    })
}

/// Where threads count if there is no tree, which nobody reads. Frames may hold any node all the
/// same, if their process had a tree before it forked.
fn scratch_slab() -> *mut u8 {
    static mut LAST_RESORT: [u64; SCRATCH_BYTES as usize / 8] = [0; _];
    if SCRATCH.load(Relaxed).is_null() {
        let memory = sys::map_private(MAX_SLAB_BYTES as usize);
        SCRATCH.store(memory.unwrap_or((&raw mut LAST_RESORT).cast()), Relaxed);
    }
    SCRATCH.load(Relaxed)
}

/// The slab that [`slab`] last gave this thread in any image, or null. It takes no lock.
/// `is_current` says whether this image has seen the process's tree, which changes with its file.
pub extern "C" fn known_slab(is_current: &mut bool) -> *mut u8 {
    let id = thread::id();
    let is_own = |slab: &&SlabRecord| SlabOwner(slab.owner.load(Relaxed)).thread() == id;
    // SAFETY: the list may be read at any time, and a tree is replaced only when no other thread runs.
    let Contexts { slabs, tree, .. } = unsafe { &(*lock().unguarded()).contexts };
    *is_current = tree.is_some_and(|tree| core::ptr::eq(tree, TREE.load(Acquire)));
    slabs.find(id).filter(is_own).map_or(core::ptr::null_mut(), file::after)
}

/// Whether this address is in the calling thread's scratch node, whose words have no one meaning.
pub fn is_in_scratch_node(state: &State, address: usize) -> bool {
    let slab = state.contexts.tree.and_then(|_| state.contexts.slabs.find(thread::id()));
    let offset = slab.map(|slab| address.wrapping_sub(file::after::<_, u8>(slab) as usize));
    offset.is_some_and(|offset| offset < SCRATCH_BYTES as usize)
}

/// The node for this entry to `function`, which is left in the caller's slot for the next time.
pub extern "C" fn node(function: &ContextFunction, slab: *mut u8) -> u32 {
    // SAFETY: the tree is mapped for good.
    let tree = unsafe { TREE.load(Acquire).as_ref() }.map(Tree);
    let Some(tree) = tree.filter(|_| slab != SCRATCH.load(Relaxed)) else {
        return SCRATCH_NODE;
    };
    let site = arch::site_word().load(Relaxed);
    let locked = || with_state(|state, _, _| state.write(|file| tree.enter(file, site, function)));
    let node =
        tree.enter(&mut Unlocked, site, function).ok().or_else(locked).unwrap_or(SCRATCH_NODE);
    if node != SCRATCH_NODE && u64::from(site as u32) < tree.slab_bytes() {
        // SAFETY: both lie inside the slab. A signal handler that finds the slot must find the id.
        unsafe {
            AtomicU64::from_ptr(slab.add(node as usize).cast()).store(function.id, Relaxed);
            AtomicU32::from_ptr(slab.add(site as u32 as usize).cast()).store(node, Release);
        }
    }
    node
}

/// The tree in the file that is open now.
fn current_tree(state: &mut State, image: u64) -> Option<Tree> {
    if state.contexts.generation != state.file.generation {
        let Contexts { tree: earlier, view, .. } = state.contexts;
        let (link, tree) = state.write(|file| match earlier.map(Tree) {
            // A forked child with a file of its own has frames that hold its parent's nodes.
            Some(earlier) => {
                let (link, tree) = Tree::add(file, earlier.0.image, earlier.slab_bytes())?;
                tree.copy_nodes(file, earlier, view)?;
                publish(&file.header()?.tagged, &tree.0.counters.next, link);
                Ok((link, tree))
            }
            None => find_or_add_tree(file, image),
        })?;
        state.contexts.slabs.forget_threads();
        (state.contexts.tree, state.contexts.link) = (Some(tree.0), link);
        state.contexts.generation = state.file.generation;
    }
    state.contexts.tree.map(Tree)
}

/// The first image to need a tree names it and sets its size, so a rebuilt program starts afresh.
fn find_or_add_tree(file: &mut ProfileFile, image: u64) -> sys::Result<(u64, Tree)> {
    let maps: u64 = image::modules().iter().map(|module| module.map_bytes).sum();
    let bytes = ((4 << 20) + 16 * maps).next_multiple_of(1 << 20).min(MAX_SLAB_BYTES);
    let is_this = |tree: &ContextTree| tree.image == image;
    if let Some((link, _)) = file.find_tagged(CONTEXTS_TAG, is_this)? {
        let tree = Tree(file.get(link, Tree::directory_bytes(bytes))?);
        return (tree.slab_bytes() == bytes).then_some((link, tree)).ok_or(DAMAGED);
    }
    let (link, tree) = Tree::add(file, image, bytes)?;
    publish(&file.header()?.tagged, &tree.0.counters.next, link);
    Ok((link, tree))
}
