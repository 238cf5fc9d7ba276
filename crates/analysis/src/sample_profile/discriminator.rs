//! Unpacks a debug location's discriminator, as LLVM's `Discriminator.h` and `PseudoProbe.h` pack it.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Discriminator {
    /// Tells apart the blocks, and the calls, of one source line.
    pub base: u32,
    /// How many runs of the source one run of this code stands for, after unrolling or vectorising.
    pub duplication: u32,
    /// A call's pseudo-probe.
    pub probe: Option<u32>,
}

const PROBE_MARK: u32 = 0b111;
const PROBE_HAS_BASE: u32 = 1 << 28;

impl Discriminator {
    pub fn unpack(packed: u32) -> Self {
        if packed & PROBE_MARK == PROBE_MARK && packed != PROBE_MARK {
            let (base, probe) = match packed & PROBE_HAS_BASE {
                0 => (packed >> 3 & 0xffff, packed >> 3 & 0xffff),
                _ => (packed >> 16 & 0b111, packed >> 3 & 0x1fff),
            };
            return Self { base, duplication: 1, probe: Some(probe) };
        }
        let (base, rest) = component(packed);
        Self { base, duplication: component(rest).0.max(1), probe: None }
    }
}

/// The lowest component, which takes 1, 7 or 14 bits, and the bits above it.
fn component(bits: u32) -> (u32, u32) {
    let low = bits >> 1 & 0x1f;
    match (bits & 1, bits & 0x40) {
        (1, _) => (0, bits >> 1),
        (_, 0) => (low, bits >> 7),
        _ => (bits >> 2 & 0xfe0 | low, bits >> 14),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(packed: u32) -> (u32, u32, Option<u32>) {
        let Discriminator { base, duplication, probe } = Discriminator::unpack(packed);
        (base, duplication, probe)
    }

    #[test]
    fn bases_are_short_or_long() {
        assert_eq!(parts(0), (0, 1, None));
        assert_eq!(parts(4), (2, 1, None));
        assert_eq!(parts(62), (31, 1, None));
        assert_eq!(parts(0xc0), (32, 1, None));
        assert_eq!(parts(0x3ffe), (4095, 1, None));
    }

    #[test]
    fn the_duplication_factor_follows_any_base() {
        assert_eq!(parts(33), (0, 8, None));
        assert_eq!(parts(2 | 16 << 7), (1, 8, None));
        assert_eq!(parts(0xc0 | 0xc0 << 14), (32, 32, None));
    }

    #[test]
    fn a_probe_may_carry_a_small_base() {
        let direct_call = 2 << 26 | 100 << 19 | PROBE_MARK;
        assert_eq!(parts(direct_call | 9 << 3), (9, 1, Some(9)));
        assert_eq!(parts(direct_call | PROBE_HAS_BASE | 2 << 16 | 9 << 3), (2, 1, Some(9)));
    }
}
