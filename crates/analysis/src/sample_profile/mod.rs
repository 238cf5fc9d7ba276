//! LLVM's sample profile: for each function a tree of the calls inlined into it, with counts by site.

mod build_flags;
mod collect;
mod discriminator;

use std::collections::{BTreeMap, HashMap};
use std::fmt;

pub use self::build_flags::{BuildFlag, missing_flags};
pub use self::collect::collect;

/// A place in a function: a line less the function's own line, or a probe's index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub offset: u32,
    pub discriminator: u32,
}

impl fmt::Display for Site {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.discriminator {
            0 => write!(out, "{}", self.offset),
            discriminator => write!(out, "{}.{discriminator}", self.offset),
        }
    }
}

/// An index into [`SampleProfile::instances`].
pub type InstanceId = usize;

/// One function, on its own or as inlined at one site.
#[derive(Debug, Default)]
pub struct Instance<'a> {
    pub symbol: &'a [u8],
    /// Left at zero in an inlined instance, where the format has no place for it.
    pub entries: u64,
    pub records: BTreeMap<Site, Record<'a>>,
    pub inlined: BTreeMap<(Site, &'a [u8]), InstanceId>,
}

#[derive(Debug, Default)]
pub struct Record<'a> {
    pub count: u64,
    pub callees: BTreeMap<&'a [u8], u64>,
}

#[derive(Debug, Default)]
pub struct SampleProfile<'a> {
    /// An inlined instance comes after the instance that it is in.
    pub instances: Vec<Instance<'a>>,
    pub functions: BTreeMap<&'a [u8], InstanceId>,
    pub is_keyed_by_probe: bool,
    /// The graph that each function's probes belong to.
    pub checksums: HashMap<&'a [u8], u64>,
}

impl<'a> SampleProfile<'a> {
    /// The instance of `symbol` as inlined at a site of another instance, or else on its own.
    fn instance(&mut self, call: Option<(InstanceId, Site)>, symbol: &'a [u8]) -> InstanceId {
        let new = self.instances.len();
        let id = *match call {
            Some((caller, site)) => {
                self.instances[caller].inlined.entry((site, symbol)).or_insert(new)
            }
            None => self.functions.entry(symbol).or_insert(new),
        };
        if id == new {
            self.instances.push(Instance { symbol, ..Instance::default() });
        }
        id
    }

    fn record(&mut self, (instance, site): (InstanceId, Site)) -> &mut Record<'a> {
        self.instances[instance].records.entry(site).or_default()
    }

    /// The least scaling under which no weight overflows, even if clang inlines nothing and so adds
    /// up all the instances of a function.
    pub fn scale(&self) -> Scale {
        let mut sums: HashMap<(&[u8], Option<Site>), u64> = HashMap::new();
        for instance in &self.instances {
            let records = instance.records.iter().map(|(&site, record)| (Some(site), record.count));
            for (site, count) in records.chain([(None, instance.entries)]) {
                add(sums.entry((instance.symbol, site)).or_default(), count);
            }
        }
        Scale::to_fit(sums.into_values().max().unwrap_or(0))
    }

    /// Each instance's counts, with those of the instances inlined into it.
    pub fn totals(&self, scale: Scale) -> Vec<u64> {
        let mut totals = vec![0; self.instances.len()];
        for (id, instance) in self.instances.iter().enumerate().rev() {
            let mut total = 0;
            instance.records.values().for_each(|record| add(&mut total, scale.apply(record.count)));
            instance.inlined.values().for_each(|&inlined| add(&mut total, totals[inlined]));
            totals[id] = total.max(scale.apply(instance.entries));
        }
        totals
    }
}

fn add(sum: &mut u64, count: u64) {
    *sum = sum.saturating_add(count);
}

#[derive(Clone, Copy, Debug)]
pub struct Scale {
    pub divisor: u64,
}

impl Scale {
    /// Just under 2^32, with room for rounding and for the ones that clang adds.
    const LIMIT: u64 = 4_000_000_000;

    fn to_fit(largest: u64) -> Self {
        Self { divisor: largest.div_ceil(Self::LIMIT).max(1) }
    }

    /// Code that ran keeps a count, since clang takes zero to mean never.
    pub fn apply(self, count: u64) -> u64 {
        (count.saturating_add(self.divisor / 2) / self.divisor).max(count.min(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_that_fit_stay_exact() {
        assert_eq!(Scale::to_fit(Scale::LIMIT).apply(123_456_789), 123_456_789);
    }

    #[test]
    fn scaling_keeps_zero_and_non_zero_apart() {
        let scale = Scale::to_fit(u64::MAX);
        assert_eq!([0, 1].map(|count| scale.apply(count)), [0, 1]);
        assert!(scale.apply(u64::MAX) <= Scale::LIMIT);
    }

    #[test]
    fn inlined_copies_are_scaled_by_their_sum() {
        let mut profile = SampleProfile::default();
        let site = |offset| Site { offset, discriminator: 0 };
        let main = profile.instance(None, b"main");
        for call in 1..=3 {
            let copy = profile.instance(Some((main, site(call))), b"step");
            profile.record((copy, site(1))).count = Scale::LIMIT;
        }
        assert_eq!(profile.scale().divisor, 3);
    }
}
