//! Progress points: counters that the program adds to and the command reads.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU64};

const POINTS: usize = 256;
const NAME_BYTES: usize = 224;

/// The numbers are those of `coz.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PointKind {
    Throughput = 1,
    Begin = 2,
    End = 3,
}

impl PointKind {
    pub fn from_number(number: u64) -> Option<Self> {
        [Self::Throughput, Self::Begin, Self::End].into_iter().find(|&kind| kind as u64 == number)
    }
}

#[repr(C, align(64))]
struct Point {
    /// Laid out as `coz_counter_t`: visits, then a word that is not used.
    counter: [AtomicU64; 2],
    /// A hash of the kind and name, or 0 if the slot is free.
    identity: AtomicU64,
    /// Written last, when the name is whole.
    kind: AtomicU64,
    /// Padded with zeros.
    name: [AtomicU8; NAME_BYTES],
}

#[repr(C)]
pub struct Points {
    slots: [Point; POINTS],
    refused: AtomicU64,
}

impl Points {
    /// The counter for a point, which is the same in every process. `None` if there are too many.
    pub fn counter(&self, kind: PointKind, name: &[u8]) -> Option<&[AtomicU64; 2]> {
        let identity = pathprof_abi::file::image_checksum([kind as u64].into_iter(), name).max(1);
        for point in &self.slots {
            match point.identity.compare_exchange(0, identity, Relaxed, Relaxed) {
                Ok(_) => {
                    // A name is often FILE:LINE, whose end says the most.
                    let tail = &name[name.len().saturating_sub(NAME_BYTES)..];
                    point.name.iter().zip(tail).for_each(|(to, &byte)| to.store(byte, Relaxed));
                    point.kind.store(kind as u64, Release);
                    return Some(&point.counter);
                }
                Err(other) if other == identity => return Some(&point.counter),
                Err(_) => {}
            }
        }
        self.refused.store(1, Relaxed);
        None
    }

    /// Whether the program has more points than fit.
    pub fn overflowed(&self) -> bool {
        self.refused.load(Relaxed) != 0
    }

    /// The kind, name and visits of each point that has been reached.
    pub fn read(&self) -> impl Iterator<Item = (PointKind, Vec<u8>, u64)> {
        self.slots.iter().take_while(|point| point.identity.load(Relaxed) != 0).filter_map(
            |point| {
                let kind = PointKind::from_number(point.kind.load(Acquire))?;
                let name = point.name.iter().map(|byte| byte.load(Relaxed));
                Some((
                    kind,
                    name.take_while(|&byte| byte != 0).collect(),
                    point.counter[0].load(Relaxed),
                ))
            },
        )
    }
}
