//! The strings whose extensions are being counted.

use rustc_hash::FxHashMap;

pub const ROOT: u32 = 0;

#[derive(Clone, Copy)]
pub struct Prefix {
    pub parent: u32,
    pub last: u32,
    pub length: usize,
}

pub struct Trie {
    pub prefixes: Vec<Prefix>,
    children: FxHashMap<(u32, u32), u32>,
}

impl Trie {
    pub fn new() -> Self {
        let empty = Prefix { parent: ROOT, last: 0, length: 0 };
        Self { prefixes: vec![empty], children: FxHashMap::default() }
    }

    pub fn child(&self, parent: u32, last: u32) -> Option<u32> {
        self.children.get(&(parent, last)).copied()
    }

    pub fn add(&mut self, parent: u32, last: u32) -> u32 {
        let (node, length) = (self.prefixes.len() as u32, self.length(parent) + 1);
        self.prefixes.push(Prefix { parent, last, length });
        self.children.insert((parent, last), node);
        node
    }

    pub fn length(&self, node: u32) -> usize {
        self.prefixes[node as usize].length
    }

    pub fn spell(&self, mut node: u32) -> Vec<u32> {
        let mut string = vec![0; self.length(node)];
        for terminal in string.iter_mut().rev() {
            Prefix { parent: node, last: *terminal, .. } = self.prefixes[node as usize];
        }
        string
    }

    pub fn shortest_first(&self) -> Vec<u32> {
        let mut nodes: Vec<u32> = (0..self.prefixes.len() as u32).collect();
        nodes.sort_by_key(|&node| self.length(node));
        nodes
    }

    /// For each string, its longest proper suffix in the trie, as in Aho and Corasick's automaton.
    pub fn suffix_links(&self) -> Vec<u32> {
        let mut links = vec![ROOT; self.prefixes.len()];
        for node in self.shortest_first() {
            let Prefix { parent, last, length } = self.prefixes[node as usize];
            if length > 1 {
                links[node as usize] = self.step(&links, links[parent as usize], last);
            }
        }
        links
    }

    /// The longest suffix in the trie of a string followed by a terminal.
    pub fn step(&self, links: &[u32], mut node: u32, terminal: u32) -> u32 {
        loop {
            match self.child(node, terminal) {
                Some(child) => return child,
                None if node == ROOT => return ROOT,
                None => node = links[node as usize],
            }
        }
    }
}
