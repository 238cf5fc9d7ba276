//! The sealed part, which `merge` writes: a frame of counts, then the maps, each stored once.

use std::borrow::Cow;
use std::collections::BTreeMap;

use pathprof_profile::counts::{Build, Loss, Profile, SampleTotals};

use super::columns::{Frame, OUT_OF_RANGE, Writer};
use super::map::encode_map;
use super::tallies::{self, COLUMNS, COUNT, FUNCTION, HASH, NUMBER, PATH, TEXT};
use super::{TAG, contexts};
use crate::{Error, limits, losses};

/// Equal profiles give equal bytes. Fails if a reader would refuse them as too large.
pub(crate) fn encode(profile: &Profile) -> Result<Vec<u8>, Error> {
    let maps = profile.builds.values().map(|build| match &*build.map.stored {
        // It was read from version 1, whole.
        [] => encode_map(build.map.part(0)).map(Cow::Owned),
        stored => Ok(Cow::Borrowed(stored)),
    });
    let maps = maps.collect::<Result<Vec<_>, Error>>()?;
    let mut out = Writer::new(COLUMNS);
    out.number(NUMBER, losses::to_bits(&profile.losses));
    out.length(COUNT, profile.sampling.len());
    for ((event, period), totals) in &profile.sampling {
        out.text(TEXT, event.as_bytes());
        [*period, totals.taken, totals.pathless].into_iter().for_each(|it| out.number(NUMBER, it));
    }
    out.length(COUNT, profile.images.len());
    for (image, starts) in &profile.images {
        out.text(TEXT, image);
        out.length(COUNT, starts.len());
        let mut last = 0;
        for (&build, &started) in starts {
            out.hash(HASH, build);
            out.near(NUMBER, std::mem::replace(&mut last, started), started);
        }
    }
    out.length(COUNT, profile.builds.len());
    let (mut distinct, mut places) = (Vec::new(), BTreeMap::new());
    for ((&id, build), map) in profile.builds.iter().zip(&maps) {
        out.hash(HASH, id);
        let place = *places.entry((map.len(), map)).or_insert(distinct.len());
        let is_new = place == distinct.len();
        out.length(NUMBER, if is_new { 0 } else { place + 1 });
        if is_new {
            out.length(NUMBER, map.len());
            distinct.push(map);
        }
        out.length(COUNT, build.tallies.len());
        let mut last = (0, 0);
        for (&(function, path), tally) in &build.tallies {
            out.number(FUNCTION, function - last.0);
            out.number(PATH, if function == last.0 { path - last.1 } else { path });
            tallies::write(&mut out, tally);
            last = (function, path);
        }
    }
    if !profile.contexts.is_empty() {
        contexts::write(&mut out, profile);
    }
    let mut bytes = vec![TAG];
    Error::check_output("the size of its counts", out.finish(&mut bytes), limits::HELD_BYTES)?;
    let size = distinct.iter().fold(bytes.len(), |size, map| size + map.len());
    Error::check_output("the size of its sealed part", size as u64, limits::HELD_BYTES)?;
    distinct.iter().for_each(|map| bytes.extend_from_slice(map));
    Ok(bytes)
}

pub(crate) fn decode(
    bytes: &[u8],
    mut build_of: impl FnMut(&[u8]) -> Result<Build, Error>,
) -> Result<Profile, Error> {
    let damaged = |cause| Error::damaged(format!("its sealed part cannot be decoded: {cause}"));
    let mut maps = &bytes[1..];
    let frame = Frame::take(&mut maps).map_err(damaged)?;
    Error::check_limit("the size of its counts", frame.size, limits::HELD_BYTES)?;
    let mut profile = Profile::default();
    // Why a build was refused, which says more than a frame's own errors can.
    let mut refusal = None;
    let mut distinct: Vec<Build> = Vec::new();
    let read = frame.expand(|from| {
        let losses = from.number(NUMBER)?;
        from.list(COUNT, |from| {
            let event = (from.string(TEXT)?, from.number(NUMBER)?);
            let (taken, pathless) = (from.number(NUMBER)?, from.number(NUMBER)?);
            profile.add_sampling(event, SampleTotals { taken, pathless });
            Ok(())
        })?;
        from.list(COUNT, |from| {
            let (image, mut started) = (from.text(TEXT)?, 0_u64);
            let starts = from.list(COUNT, |from| {
                let build = from.hash(HASH)?;
                started = from.near(NUMBER, started)?;
                Ok((build, started))
            })?;
            profile.add_starts(image, starts);
            Ok(())
        })?;
        from.list(COUNT, |from| {
            let id = from.hash(HASH)?;
            let mut build = match from.number::<usize>(NUMBER)?.checked_sub(1) {
                Some(earlier) => distinct.get(earlier).ok_or(OUT_OF_RANGE)?.clone(),
                None => {
                    let map = maps.split_off(..from.number::<usize>(NUMBER)?);
                    let build = build_of(map.ok_or("it ends early")?).map_err(|error| {
                        refusal = Some(error);
                        "a map is refused"
                    })?;
                    distinct.push(build.clone());
                    build
                }
            };
            let (mut function, mut path) = (0_u32, 0_u64);
            from.list(COUNT, |from| {
                let step = from.number(FUNCTION)?;
                function = function.checked_add(step).ok_or(OUT_OF_RANGE)?;
                let base = if step == 0 { path } else { 0 };
                path = base.checked_add(from.number(PATH)?).ok_or(OUT_OF_RANGE)?;
                let saturated = build.record(function, path, &tallies::read(from)?);
                if saturated.map_err(|_| "it counts a path that does not exist")? {
                    profile.losses.insert(Loss::Saturated);
                }
                Ok(())
            })?;
            profile.add_build(id, build);
            Ok(())
        })?;
        if !from.is_used_up() {
            contexts::read(from, &mut profile)?;
        }
        maps.is_empty().then_some(losses).ok_or("it has bytes left over")
    });
    let losses = read.map_err(|cause| refusal.unwrap_or_else(|| damaged(cause)))?;
    profile.losses.extend(losses::from_bits(losses)?);
    Ok(profile)
}
