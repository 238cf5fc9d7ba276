//! The samples that running programs add to a file.

use std::collections::BTreeMap;
use std::mem::offset_of;

use pathprof_abi::sample::{SAMPLE_SLOTS, SAMPLE_TAG, SampleRecord, SampleSlot, slot};

use super::records::{Fields, Records};
use crate::Error;
use pathprof_profile::counts::{BuildId, Loss, Profile, SampleTotals, SampledEvent, Tally};

#[derive(Default)]
struct EventSamples {
    taken: u64,
    /// Build, function, path and samples.
    charged: Vec<(BuildId, u32, u64, u64)>,
}

/// Read before the modules, so that a running program cannot add samples of one that was missed.
pub(super) struct Samples(BTreeMap<SampledEvent, EventSamples>);

impl Samples {
    pub fn read(records: &mut Records, first: u64) -> Result<Self, Error> {
        let mut events = BTreeMap::<_, EventSamples>::new();
        records.walk::<SampleRecord>(first, |_, record, _| {
            let event = events.entry(sampled_event(record)?).or_default();
            event.taken = event.taken.saturating_add(record.u64(offset_of!(SampleRecord, taken)));
            for index in 0..SAMPLE_SLOTS {
                let at = offset_of!(SampleRecord, slots) + index * size_of::<SampleSlot>();
                match record.u32(at + offset_of!(SampleSlot, state)) {
                    slot::FREE | slot::CLAIMED => {}
                    slot::READY => event.charged.push((
                        record.u64(at + offset_of!(SampleSlot, build)),
                        record.u32(at + offset_of!(SampleSlot, function)),
                        record.u64(at + offset_of!(SampleSlot, path)),
                        record.u64(at + offset_of!(SampleSlot, samples)),
                    )),
                    _ => return Err(Error::damaged("a slot for samples is in no known state")),
                }
            }
            Ok(())
        })?;
        Ok(Self(events))
    }

    pub fn add_to(self, profile: &mut Profile) -> Result<(), Error> {
        for (event, EventSamples { taken, charged }) in self.0 {
            let mut on_paths = 0u64;
            for (build, function, path, samples) in charged {
                // A module that found no room in the file is reported as a loss.
                let Some(build) = profile.builds.get_mut(&build) else { continue };
                let tally = Tally { count: 0, samples: [(event.0.clone(), samples)].into() };
                if build.record(function, path, &tally)? {
                    profile.losses.insert(Loss::Saturated);
                }
                on_paths = on_paths.saturating_add(samples);
            }
            // A running program may have charged a sample since `taken` was read.
            let taken = taken.max(on_paths);
            profile.add_sampling(event, SampleTotals { taken, pathless: taken - on_paths });
        }
        Ok(())
    }
}

fn sampled_event(record: &Fields) -> Result<SampledEvent, Error> {
    let name = &record.0[offset_of!(SampleRecord, event)..offset_of!(SampleRecord, period)];
    let name: String = name.iter().take_while(|&&byte| byte != 0).map(|&b| char::from(b)).collect();
    let period = record.u64(offset_of!(SampleRecord, period));
    let is_plain = !name.is_empty() && name.chars().all(|character| character.is_ascii_graphic());
    if record.u64(offset_of!(SampleRecord, tag)) != SAMPLE_TAG || period == 0 || !is_plain {
        return Err(Error::damaged("a link to samples leads to something else"));
    }
    Ok((name, period))
}
