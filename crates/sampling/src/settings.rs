//! The events, and the variables that choose one. The command and the runtime parse them alike.

use core::ffi::CStr;

pub const EVENT_VARIABLE: &CStr = c"PATHPROF_EVENT";
pub const PERIOD_VARIABLE: &CStr = c"PATHPROF_PERIOD";
pub const FUZZ_VARIABLE: &CStr = c"PATHPROF_FUZZ";
/// For sandboxes that kill a program for calling `perf_event_open`.
pub const NO_PERF_VARIABLE: &CStr = c"PATHPROF_NO_PERF";

pub const DEFAULT_FUZZ: u64 = 25;
const MAX_FUZZ: u64 = 50;
/// Far enough from 2^64 that sums of periods cannot overflow.
const MAX_PERIOD: u64 = 1_000_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Time,
    PageFaults,
    ContextSwitches,
    Cycles,
    CacheMisses,
    BranchMisses,
}

impl Event {
    pub const ALL: [Self; 6] = [
        Self::Time,
        Self::PageFaults,
        Self::ContextSwitches,
        Self::Cycles,
        Self::CacheMisses,
        Self::BranchMisses,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Time => "time",
            Self::PageFaults => "page-faults",
            Self::ContextSwitches => "context-switches",
            Self::Cycles => "cycles",
            Self::CacheMisses => "cache-misses",
            Self::BranchMisses => "branch-misses",
        }
    }

    pub fn parse(name: &[u8]) -> Result<Self, &'static str> {
        Self::ALL.into_iter().find(|event| event.name().as_bytes() == name).ok_or(
            "the events are time, page-faults, context-switches, cycles, cache-misses and \
             branch-misses",
        )
    }

    /// In nanoseconds for time, and otherwise in events.
    pub fn default_period(self) -> u64 {
        match self {
            Self::Time => 1_000_000,
            Self::PageFaults | Self::ContextSwitches => 1,
            Self::Cycles => 2_000_000,
            Self::CacheMisses | Self::BranchMisses => 10_000,
        }
    }

    /// A time with its unit, which is `us` if left out, or a number of events.
    pub fn parse_period(self, text: &[u8]) -> Result<u64, &'static str> {
        let (number, unit) = split_number(text);
        let (least, expected) = match self {
            Self::Time => (
                50_000,
                "the period of time is a whole number of ns, us, ms or s, from 50us to 1000s",
            ),
            Self::PageFaults | Self::ContextSwitches => {
                (1, "the period is a number of events, from 1 to 10^12")
            }
            Self::Cycles => (100_000, "the period is a number of cycles, from 100000 to 10^12"),
            Self::CacheMisses | Self::BranchMisses => {
                (1000, "the period is a number of misses, from 1000 to 10^12")
            }
        };
        let scale = match (self, unit) {
            (Self::Time, b"" | b"us") => 1_000,
            (Self::Time, b"ms") => 1_000_000,
            (Self::Time, b"s") => 1_000_000_000,
            (Self::Time, b"ns") | (_, b"") => 1,
            _ => return Err(expected),
        };
        number
            .and_then(|number| number.checked_mul(scale))
            .filter(|period| (least..=MAX_PERIOD).contains(period))
            .ok_or(expected)
    }
}

/// A percentage, with or without its sign.
pub fn parse_fuzz(text: &[u8]) -> Result<u64, &'static str> {
    match split_number(text) {
        (Some(fuzz @ ..=MAX_FUZZ), b"" | b"%") => Ok(fuzz),
        _ => Err("the fuzz is a whole percentage from 0 to 50"),
    }
}

fn split_number(mut text: &[u8]) -> (Option<u64>, &[u8]) {
    let mut number = None;
    while let [digit @ b'0'..=b'9', rest @ ..] = text {
        let tens = number.unwrap_or(0u64).saturating_mul(10);
        number = Some(tens.saturating_add(u64::from(digit - b'0')));
        text = rest;
    }
    (number, text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_take_units_and_counts_do_not() {
        for (text, period) in [("250", 250_000), ("250us", 250_000), ("2ms", 2_000_000)] {
            assert_eq!(Event::Time.parse_period(text.as_bytes()), Ok(period));
        }
        for text in ["", "ms", "49us", "1.5ms", "-1", "1001s", "99999999999999999999999s"] {
            assert!(Event::Time.parse_period(text.as_bytes()).is_err(), "{text}");
        }
        assert_eq!(Event::PageFaults.parse_period(b"1"), Ok(1));
        assert!(Event::PageFaults.parse_period(b"1ms").is_err());
        assert!(Event::PageFaults.parse_period(b"0").is_err());
    }

    #[test]
    fn fuzz_stops_at_a_half() {
        assert_eq!(parse_fuzz(b"0"), Ok(0));
        assert_eq!(parse_fuzz(b"50%"), Ok(50));
        for text in ["51", "", "0.2", "%"] {
            assert!(parse_fuzz(text.as_bytes()).is_err(), "{text}");
        }
    }
}
