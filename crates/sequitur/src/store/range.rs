//! A range coder. The models are written once, against [`Coder`], and run in both directions.

/// The range is kept at or above this, so any 32-bit total divides it finely enough.
const MIN_RANGE: u64 = 1 << 56;

pub trait Coder {
    /// Starts a choice among `total` units. A decoder says which unit was chosen.
    fn begin(&mut self, total: u32) -> Option<u32>;

    /// Ends the choice: it fell in the `width` units from `start`.
    fn narrow(&mut self, start: u32, width: u32);

    /// A choice in which `false` has `zeros` chances in 65,536. A decoder ignores `bit`.
    fn bit(&mut self, zeros: u16, bit: bool) -> bool {
        let zeros = u32::from(zeros);
        let bit = self.begin(1 << 16).map_or(bit, |unit| unit >= zeros);
        if bit {
            self.narrow(zeros, (1 << 16) - zeros)
        } else {
            self.narrow(0, zeros)
        }
        bit
    }
}

pub struct Encoder {
    low: u64,
    range: u64,
    bytes: Vec<u8>,
}

impl Encoder {
    pub fn new() -> Self {
        Self { low: 0, range: u64::MAX, bytes: Vec::new() }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.extend(self.low.to_be_bytes());
        self.bytes
    }
}

impl Coder for Encoder {
    fn begin(&mut self, total: u32) -> Option<u32> {
        self.range /= u64::from(total);
        None
    }

    fn narrow(&mut self, start: u32, width: u32) {
        let mut carry;
        (self.low, carry) = self.low.overflowing_add(self.range * u64::from(start));
        let mut written = self.bytes.iter_mut().rev();
        while carry && let Some(byte) = written.next() {
            (*byte, carry) = byte.overflowing_add(1);
        }
        self.range *= u64::from(width);
        while self.range < MIN_RANGE {
            self.bytes.push((self.low >> 56) as u8);
            self.low <<= 8;
            self.range <<= 8;
        }
    }
}

pub struct Decoder<'a> {
    /// How far the coded number is above the bottom of the range.
    offset: u64,
    range: u64,
    bytes: std::slice::Iter<'a, u8>,
    /// Whether it met something that no encoder writes.
    pub failed: bool,
}

impl<'a> Decoder<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let mut decoder = Self { offset: 0, range: u64::MAX, bytes: bytes.iter(), failed: false };
        (0..8).for_each(|_| decoder.shift());
        decoder
    }

    fn shift(&mut self) {
        let byte = self.bytes.next();
        self.failed |= byte.is_none();
        self.offset = self.offset << 8 | u64::from(*byte.unwrap_or(&0));
    }
}

impl Coder for Decoder<'_> {
    fn begin(&mut self, total: u32) -> Option<u32> {
        self.range /= u64::from(total);
        let unit = self.offset / self.range;
        self.failed |= unit >= u64::from(total);
        Some(unit.min(u64::from(total) - 1) as u32)
    }

    fn narrow(&mut self, start: u32, width: u32) {
        self.offset -= self.range * u64::from(start);
        self.range *= u64::from(width);
        while self.range < MIN_RANGE {
            self.shift();
            self.range <<= 8;
        }
    }
}
