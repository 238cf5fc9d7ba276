//! Adaptive estimates of how likely each choice is. In every `code`, a decoder ignores the value
//! passed in, and both directions return the value that was coded.

use super::range::Coder;

/// One yes-or-no question. It learns fast at first, then settles.
#[derive(Clone, Copy)]
pub struct Bit {
    zeros: u16,
    seen: u8,
}

impl Bit {
    pub const EVEN: Self = Self { zeros: 1 << 15, seen: 0 };
    pub const RARE: Self = Self { zeros: 62_000, seen: 2 };

    /// Starts from this one's odds, but is ready to leave them.
    pub fn offspring(self) -> Self {
        Self { seen: self.seen.min(2), ..self }
    }

    pub fn code(&mut self, coder: &mut impl Coder, bit: bool) -> bool {
        let bit = coder.bit(self.zeros, bit);
        self.learn(bit);
        bit
    }

    pub fn learn(&mut self, bit: bool) {
        let (zeros, goal) = (i32::from(self.zeros), if bit { 16 } else { (1 << 16) - 16 });
        self.zeros = (zeros + (goal - zeros) / (i32::from(self.seen) + 2)) as u16;
        self.seen = (self.seen + 1).min(126);
    }
}

/// Numbers, as their width in unary and then their bits, each question with odds of its own in
/// each context. Questions share a table by hash; a collision only costs space.
pub struct Numbers(Vec<Bit>);

impl Numbers {
    pub fn new(table_bits: u32) -> Self {
        Self(vec![Bit::EVEN; 1 << table_bits])
    }

    pub fn code(&mut self, coder: &mut impl Coder, context: u64, number: u32) -> u32 {
        let mut ask = |question: u64, bit: bool| {
            let hash = (context.wrapping_mul(0xd6e8_feb8_6659_fd93) ^ question)
                .wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let slot = (hash >> 40) as usize & (self.0.len() - 1);
            self.0[slot].code(coder, bit)
        };
        let wanted = u64::from(number) + 1;
        let mut width = 0;
        while width < 32 && ask(width, wanted >> (width + 1) != 0) {
            width += 1;
        }
        let value = (0..width).rev().fold(1, |high: u64, bit| {
            high << 1 | u64::from(ask(high << 6 | width, wanted >> bit & 1 != 0))
        });
        (value - 1) as u32
    }
}

/// A choice among any number of items, in proportion to their weights: a Fenwick tree.
#[derive(Default)]
pub struct Weights {
    sums: Vec<u32>,
    total: u32,
}

impl Weights {
    fn sum_before(&self, mut item: usize) -> u32 {
        let mut sum = 0;
        while item > 0 {
            sum += self.sums[item - 1];
            item &= item - 1;
        }
        sum
    }

    /// The weight of the items that an item's entry covers, apart from its own.
    fn covered(&self, item: usize) -> u32 {
        (0..item.trailing_ones()).map(|level| self.sums[item - (1 << level)]).sum()
    }

    pub fn push(&mut self, weight: u32) {
        self.sums.push(self.covered(self.sums.len()) + weight);
        self.total += weight;
    }

    /// Codes one of the items, of which there must be some, and adds `gain` to its weight.
    pub fn code(&mut self, coder: &mut impl Coder, item: usize, gain: u32) -> usize {
        let (item, start) = match coder.begin(self.total) {
            Some(unit) => self.find(unit),
            None => (item, self.sum_before(item)),
        };
        coder.narrow(start, self.sums[item] - self.covered(item));
        // The other half of 32 bits is for `push`.
        if self.total < 1 << 31 {
            self.total += gain;
            let mut at = item;
            while let Some(sum) = self.sums.get_mut(at) {
                *sum += gain;
                at |= at + 1;
            }
        }
        item
    }

    /// The item that holds a unit, and that item's first unit.
    fn find(&self, unit: u32) -> (usize, u32) {
        let (mut item, mut start) = (0, 0);
        for level in (0..=self.sums.len().ilog2()).rev() {
            if let Some(sum) = self.sums.get(item + (1 << level) - 1)
                && start + sum <= unit
            {
                item += 1 << level;
                start += sum;
            }
        }
        (item, start)
    }
}

/// The values seen in one context, commonest first, with room for one that is none of them.
#[derive(Default)]
pub struct Successors {
    counts: Vec<(u32, u32)>,
    total: u32,
}

impl Successors {
    const MAX_VALUES: usize = 512;
    const MAX_TOTAL: u32 = 1 << 14;

    /// `None` if the value is new here; the caller then codes it otherwise and calls `add`.
    pub fn code(&mut self, coder: &mut impl Coder, value: u32) -> Option<u32> {
        if self.counts.is_empty() {
            return None;
        }
        let escape = self.counts.len() as u32;
        let unit = coder.begin(self.total + escape);
        let mut start = 0;
        for (index, &(candidate, count)) in self.counts.iter().enumerate() {
            if unit.map_or(candidate == value, |unit| unit < start + count) {
                coder.narrow(start, count);
                self.promote(index);
                return Some(candidate);
            }
            start += count;
        }
        coder.narrow(start, escape);
        None
    }

    pub fn add(&mut self, value: u32) {
        if self.counts.len() == Self::MAX_VALUES {
            self.total -= self.counts.pop().map_or(0, |rarest| rarest.1);
        }
        self.counts.push((value, 1));
        self.total += 1;
    }

    fn promote(&mut self, index: usize) {
        self.counts[index].1 += 2;
        self.total += 2;
        let count = self.counts[index].1;
        let place = self.counts[..index].partition_point(|other| other.1 >= count);
        self.counts[place..=index].rotate_right(1);
        if self.total > Self::MAX_TOTAL {
            self.counts.iter_mut().for_each(|entry| entry.1 = entry.1.div_ceil(2));
            self.total = self.counts.iter().map(|entry| entry.1).sum();
        }
    }
}
