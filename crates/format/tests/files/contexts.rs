//! Trees of calling contexts, in live and merged files.

use pathprof_profile::context::CallSite;
use pathprof_profile::map::Call;

use crate::fixtures::*;

const NODE_WORDS: u64 = COUNT_WORD + 7;
const TREE_WORDS: u64 = 200;
/// The byte offsets of the root, of its child, and of a twin that a racing thread made.
const ROOT: u64 = 64;
const CHILD: u64 = 400;
const TWIN: u64 = 800;

/// The one function calls itself from block 3, as far as the tree knows. Also returns the child.
fn example() -> (LiveFile, u64) {
    let mut map = module("a.c");
    let call = Call { callee: None, location: None, after_path_end: false };
    (map.functions[0].blocks[1].calls, map.functions[0].blocks[3].calls) = (vec![call], vec![call]);
    let mut file = LiveFile::new();
    let module = file.add_module(&map);
    let counters = file.add_counters(&[(module, 0)], SLAB_WORDS);
    file.add_image_slab(counters, true, &[(1, 1000)]);

    let (tag, image) = (u64::from_le_bytes(*b"contexts"), file.get(counters + 16));
    let tree = file.push(56, &[tag, 7, TREE_WORDS, 0, 0, 0, 0, 0, 0, 0, image, 0], &[]);
    let mut node = |offset: u64, parent: u64, site: u64, kind: u64| {
        let build = file.get(module + 8);
        let fields = [0, 0, build, 0, NODE_WORDS, offset | parent << 32, site | kind << 32];
        file.push(tree + 96, &fields, &[])
    };
    node(ROOT, 0, 0, 0);
    let child = node(CHILD, ROOT, ROOT - 16, 0);
    node(TWIN, ROOT, ROOT - 16, 1);
    node(ROOT, CHILD, CHILD - 8, 2);
    let word = |node: u64, word: u64| node / 8 + 1 + word;
    let hashed = [(word(TWIN, KEY_WORD), 41), (word(TWIN, COUNT_WORD), 5)];
    file.add_image_slab(tree, true, &[(ROOT / 8, u64::MAX), (word(ROOT, 1), 1)]);
    file.add_image_slab(
        tree,
        false,
        &[(word(CHILD, 1), 20), (word(TWIN, 1), 300), hashed[0], hashed[1]],
    );
    (file, child)
}

#[test]
fn each_node_counts_in_its_context_and_in_its_function() {
    let profile = read(&example().0.0).unwrap();
    assert_eq!(counts(&profile), [(1, 1321), (40, 5)].into());
    let [root, child] = &profile.contexts[..] else { panic!("the twins are one context") };
    assert_eq!((root.parent, root.paths[&1].count), (None, 1));
    assert_eq!((child.parent, child.site), (Some(0), Some(CallSite { block: 3, call: 0 })));
    assert_eq!((child.paths[&1].count, child.paths[&40].count), (320, 5));
    let recursive = (Some(CallSite { block: 1, call: 0 }), root.function);
    assert_eq!(child.recursive_calls, [(recursive, 0)].into());
}

#[test]
fn contexts_are_merged_and_subtracted() {
    let once = read(&example().0.0).unwrap();
    assert_eq!(read(&merged(&once)).unwrap(), once);
    let mut twice = once.clone();
    twice.add(read(&merged(&once)).unwrap());
    let twice = read(&merged(&twice)).unwrap();
    assert_eq!(twice.contexts[1].paths[&1].count, 640);
    assert_eq!(twice.since(&once).unwrap(), once);
}

#[test]
fn a_node_that_does_not_fit_is_refused() {
    let (file, child) = example();
    for (offset, value) in [
        (32, 1),
        (48, (ROOT + 8) | ROOT << 32),
        (48, (8 * TREE_WORDS) | ROOT << 32),
        (56, ROOT - 24),
        (56, ROOT),
        (56, (ROOT - 16) | 4 << 32),
    ] {
        let mut damaged = LiveFile(file.0.clone());
        damaged.set(child + offset, value);
        assert!(refusal(&damaged.0).contains("do not fit together"), "{value} at {offset}");
    }
}
