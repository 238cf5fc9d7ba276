//! Finds the one place where a pair of neighbouring runs occurs.

use crate::Run;

pub fn hash(first: Run, second: Run) -> u32 {
    let word = |run: Run| u64::from(run.symbol.bits()) << 32 | u64::from(run.count);
    let product = u128::from(word(first) ^ 0x243f_6a88_85a3_08d3)
        * u128::from(word(second) ^ 0x9e37_79b9_7f4a_7c15);
    let folded = product as u64 ^ (product >> 64) as u64;
    (folded.wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as u32
}

/// A linear-probing set of nodes. The keys stay in the nodes, which halves its size.
pub struct Digrams {
    slots: Vec<Slot>,
    used: usize,
}

/// Free when `node` is 0.
#[derive(Clone, Copy, Default)]
struct Slot {
    hash: u32,
    node: u32,
}

impl Digrams {
    pub fn new() -> Self {
        Self { slots: vec![Slot::default(); 256], used: 0 }
    }

    /// The most memory that it takes until `more` digrams have been added.
    pub fn peak_bytes(&self, more: usize) -> usize {
        let bytes = size_of_val(&self.slots[..]);
        if self.used + more > self.capacity() { 3 * bytes } else { bytes }
    }

    fn capacity(&self) -> usize {
        self.slots.len() / 8 * 5
    }

    /// The node already there that `is_equal` accepts; or else adds this one.
    pub fn find_or_add(
        &mut self,
        hash: u32,
        node: u32,
        is_equal: impl Fn(u32) -> bool,
    ) -> Option<u32> {
        let mask = self.slots.len() - 1;
        let mut at = hash as usize & mask;
        while self.slots[at].node != 0 {
            if self.slots[at].hash == hash && is_equal(self.slots[at].node) {
                return Some(self.slots[at].node);
            }
            at = (at + 1) & mask;
        }
        self.slots[at] = Slot { hash, node };
        self.used += 1;
        if self.used > self.capacity() {
            self.grow();
        }
        None
    }

    /// Removes this very node, if it is there.
    pub fn remove(&mut self, hash: u32, node: u32) {
        let mask = self.slots.len() - 1;
        let mut hole = hash as usize & mask;
        while self.slots[hole].node != node {
            if self.slots[hole].node == 0 {
                return;
            }
            hole = (hole + 1) & mask;
        }
        // Closing the gap, where a tombstone would do, keeps probes short under constant churn.
        let mut at = (hole + 1) & mask;
        while self.slots[at].node != 0 {
            let displaced = at.wrapping_sub(self.slots[at].hash as usize) & mask;
            if displaced >= at.wrapping_sub(hole) & mask {
                self.slots[hole] = self.slots[at];
                hole = at;
            }
            at = (at + 1) & mask;
        }
        self.slots[hole] = Slot::default();
        self.used -= 1;
    }

    #[cold]
    fn grow(&mut self) {
        let mut slots = vec![Slot::default(); 2 * self.slots.len()];
        let mask = slots.len() - 1;
        for slot in self.slots.iter().filter(|slot| slot.node != 0) {
            let mut at = slot.hash as usize & mask;
            while slots[at].node != 0 {
                at = (at + 1) & mask;
            }
            slots[at] = *slot;
        }
        self.slots = slots;
    }
}
