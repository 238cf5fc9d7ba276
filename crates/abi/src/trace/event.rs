//! An event as one word, or as two if its numbers are large.
//!
//! ```text
//! main:   1 | 0 | has prefix | is entry | module: 16 | function: low 20 | path: low 24
//! prefix: 1 | 1 | 0: 10 | function: high 12 | path: high 40
//! ```

/// Set in every word of an event, and in no empty cell of a ring.
pub(super) const FILLED: u64 = 1 << 63;
const IS_PREFIX: u64 = 1 << 62;
const HAS_PREFIX: u64 = 1 << 61;
const IS_ENTRY: u64 = 1 << 60;

const PATH_BITS: u32 = 24;
const FUNCTION_BITS: u32 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Event {
    /// An index into the channel's modules.
    pub module: u16,
    pub function: u32,
    /// `None` for the function's entry.
    pub path: Option<u64>,
}

pub fn is_prefix(word: u64) -> bool {
    word & IS_PREFIX != 0
}

fn low(word: u64, bits: u32) -> u64 {
    word & ((1 << bits) - 1)
}

impl Event {
    /// The prefix, if it needs one, and the main word.
    #[inline(always)]
    pub fn pack(self) -> (Option<u64>, u64) {
        let (function, path) = (u64::from(self.function), self.path.unwrap_or(0));
        let main = FILLED
            | if self.path.is_none() { IS_ENTRY } else { 0 }
            | u64::from(self.module) << (FUNCTION_BITS + PATH_BITS)
            | low(function, FUNCTION_BITS) << PATH_BITS
            | low(path, PATH_BITS);
        match (function >> FUNCTION_BITS) << (64 - PATH_BITS) | path >> PATH_BITS {
            0 => (None, main),
            high => (Some(FILLED | IS_PREFIX | high), main | HAS_PREFIX),
        }
    }

    /// What of the word before a main word belongs to its event: all of it, or 0.
    #[inline]
    pub fn prefix_of(main: u64, previous: u64) -> u64 {
        if main & HAS_PREFIX != 0 { previous } else { 0 }
    }

    pub fn unpack(prefix: u64, main: u64) -> Self {
        let function_high = low(prefix >> (64 - PATH_BITS), 32 - FUNCTION_BITS);
        Self {
            module: (main >> (FUNCTION_BITS + PATH_BITS)) as u16,
            function: (function_high << FUNCTION_BITS | low(main >> PATH_BITS, FUNCTION_BITS))
                as u32,
            path: (main & IS_ENTRY == 0).then_some(prefix << PATH_BITS | low(main, PATH_BITS)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Event;

    #[test]
    fn every_field_keeps_its_extremes() {
        for module in [0, u16::MAX] {
            for function in [0, (1 << 20) - 1, 1 << 20, u32::MAX] {
                for path in [None, Some(0), Some((1 << 24) - 1), Some(1 << 24), Some(u64::MAX)] {
                    let event = Event { module, function, path };
                    let (prefix, main) = event.pack();
                    let prefix = Event::prefix_of(main, prefix.unwrap_or(u64::MAX));
                    assert_eq!(Event::unpack(prefix, main), event);
                }
            }
        }
    }
}
