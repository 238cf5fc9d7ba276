//! A function's blocks. Targets are stored as distances, so that like code has like bytes.

use pathprof_profile::map::{Block, Call, LocationId, NameId, Probe, Terminator};

use super::Decoded;
use super::columns::{Column, OUT_OF_RANGE, Reader, Writer, bits, flags};
use super::kinds::*;

/// Codes ids in tables that are in the order of first use, where most references are to the next
/// entry or a recent one.
#[derive(Default)]
pub struct References {
    /// One more than the highest location so far.
    next_location: u32,
    last_location: u32,
    highest_name: u32,
    last_checksum: u64,
}

impl References {
    fn write_location(&mut self, out: &mut Writer, column: Column, at: Option<LocationId>) {
        let Some(LocationId(id)) = at else { return out.number(column, 0_u8) };
        let code = match id.checked_sub(self.next_location) {
            _ if id == self.last_location => 1,
            Some(ahead) => 2 + 2 * u64::from(ahead),
            None => 1 + 2 * u64::from(self.next_location - id),
        };
        out.number(column, code);
        self.note(id);
    }

    fn read_location(&mut self, from: &mut Reader, column: Column) -> Decoded<Option<LocationId>> {
        let id = match from.number::<u32>(column)? {
            0 => return Ok(None),
            1 => Some(self.last_location),
            code if code % 2 == 0 => self.next_location.checked_add(code / 2 - 1),
            code => self.next_location.checked_sub(code / 2),
        };
        Ok(Some(self.note(id.ok_or(OUT_OF_RANGE)?)))
    }

    fn read_present(&mut self, from: &mut Reader, column: Column) -> Decoded<LocationId> {
        self.read_location(from, column)?.ok_or(OUT_OF_RANGE)
    }

    fn note(&mut self, id: u32) -> LocationId {
        self.last_location = id;
        self.next_location = self.next_location.max(id.saturating_add(1));
        LocationId(id)
    }

    /// A name that was used before keeps its number, since a few callees have most of the calls.
    fn write_name(&mut self, out: &mut Writer, column: Column, NameId(id): NameId) {
        match id.checked_sub(self.highest_name + 1) {
            Some(ahead) => out.number(column, 2 * u64::from(ahead)),
            None => out.number(column, 2 * u64::from(id) + 1),
        }
        self.highest_name = self.highest_name.max(id);
    }

    fn read_name(&mut self, from: &mut Reader, column: Column) -> Decoded<NameId> {
        let code: u32 = from.number(column)?;
        let id =
            if code % 2 == 1 { code / 2 } else { self.highest_name.saturating_add(code / 2 + 1) };
        self.highest_name = self.highest_name.max(id);
        Ok(NameId(id))
    }
}

pub fn write(out: &mut Writer, blocks: &[Block], ids: &mut References) {
    out.length(BLOCKS, blocks.len());
    let mut last_name = None;
    for (index, block) in (0..).zip(blocks) {
        let Block { name, instructions, locations, calls, selects, probes, .. } = block;
        let is_renamed = last_name.replace(*name) != Some(*name);
        let (has_selects, has_probes) = (!selects.is_empty(), !probes.is_empty());
        let kind = [is_renamed, has_selects, has_probes, block.vectorized, block.unrolled];
        out.number(BLOCK_KIND, bits(kind));
        if is_renamed {
            ids.write_name(out, BLOCK_NAME, *name);
        }
        out.length(LOCATIONS, locations.len());
        locations.iter().for_each(|&at| ids.write_location(out, LOCATION, Some(at)));
        out.near(INSTRUCTIONS, locations.len() as u64, *instructions);
        out.length(CALLS, calls.len());
        for call in calls {
            out.number(CALL_KIND, bits([call.callee.is_some(), call.after_path_end]));
            call.callee.into_iter().for_each(|callee| ids.write_name(out, CALLEE, callee));
            ids.write_location(out, CALL_LOCATION, call.location);
        }
        if has_selects {
            out.length(SELECT, selects.len());
            selects.iter().for_each(|&at| ids.write_location(out, SELECT, Some(at)));
        }
        if has_probes {
            out.length(PROBE, probes.len());
            for probe in probes {
                ids.write_location(out, PROBE, Some(probe.location));
                out.number(PROBE, probe.index);
                out.near(DIGEST, ids.last_checksum, probe.checksum);
                ids.last_checksum = probe.checksum;
            }
        }
        write_terminator(out, &block.terminator, index, ids);
    }
}

pub fn read(from: &mut Reader, ids: &mut References) -> Decoded<Vec<Block>> {
    let (mut name, mut index) = (NameId(0), 0);
    from.list(BLOCKS, |from| {
        let [is_renamed, has_selects, has_probes, vectorized, unrolled] =
            flags(from.number(BLOCK_KIND)?)?;
        if is_renamed {
            name = ids.read_name(from, BLOCK_NAME)?;
        }
        let locations = from.list(LOCATIONS, |from| ids.read_present(from, LOCATION))?;
        let instructions = from.near(INSTRUCTIONS, locations.len() as u64)?;
        let calls = from.list(CALLS, |from| {
            let [is_direct, after_path_end] = flags(from.number(CALL_KIND)?)?;
            let callee = is_direct.then(|| ids.read_name(from, CALLEE)).transpose()?;
            Ok(Call { callee, location: ids.read_location(from, CALL_LOCATION)?, after_path_end })
        })?;
        let (mut selects, mut probes) = (Vec::new(), Vec::new());
        if has_selects {
            selects = from.list(SELECT, |from| ids.read_present(from, SELECT))?;
        }
        if has_probes {
            probes = from.list(PROBE, |from| {
                let (location, index) = (ids.read_present(from, PROBE)?, from.number(PROBE)?);
                ids.last_checksum = from.near(DIGEST, ids.last_checksum)?;
                Ok(Probe { location, index, checksum: ids.last_checksum })
            })?;
        }
        let terminator = read_terminator(from, index, ids)?;
        index += 1;
        Ok(Block {
            name,
            instructions,
            locations,
            calls,
            selects,
            probes,
            vectorized,
            unrolled,
            terminator,
        })
    })
}

fn write_terminator(out: &mut Writer, terminator: &Terminator, block: u32, ids: &mut References) {
    let kind: u8 = match terminator {
        Terminator::Exit => 0,
        Terminator::Jump(_) => 1,
        Terminator::Branch { .. } => 2,
        Terminator::Switch { .. } => 3,
        Terminator::Invoke { .. } => 4,
        Terminator::Indirect { .. } => 5,
    };
    out.number(TERMINATOR, kind);
    if matches!(kind, 2 | 3 | 5) {
        ids.write_location(out, DECISION, terminator.decision());
    }
    match *terminator {
        Terminator::Exit => {}
        Terminator::Jump(target) => out.near(JUMP, block, target),
        Terminator::Branch { if_true: first, if_false: second, .. }
        | Terminator::Invoke { normal: first, unwind: second } => {
            out.near(TARGET, block, first);
            out.near(TARGET, block, second);
        }
        Terminator::Switch { default, ref cases, .. } => {
            out.near(CASE_TARGET, block, default);
            out.length(CASE, cases.len());
            let mut last = (0, block);
            for &(value, target) in cases {
                out.near(CASE, last.0 as u64, value as u64);
                out.near(CASE_TARGET, last.1, target);
                last = (value, target);
            }
        }
        Terminator::Indirect { ref targets, .. } => {
            out.length(CASE, targets.len());
            targets.iter().for_each(|&target| out.number(CASE_TARGET, target));
        }
    }
}

fn read_terminator(from: &mut Reader, block: u32, ids: &mut References) -> Decoded<Terminator> {
    let kind: u8 = from.number(TERMINATOR)?;
    let condition =
        if matches!(kind, 2 | 3 | 5) { ids.read_location(from, DECISION)? } else { None };
    let mut target = || from.near(TARGET, block);
    Ok(match kind {
        0 => Terminator::Exit,
        1 => Terminator::Jump(from.near(JUMP, block)?),
        2 => Terminator::Branch { condition, if_true: target()?, if_false: target()? },
        3 => {
            let default = from.near(CASE_TARGET, block)?;
            let (mut value, mut target) = (0_u64, block);
            let cases = from.list(CASE, |from| {
                (value, target) = (from.near(CASE, value)?, from.near(CASE_TARGET, target)?);
                Ok((value as i64, target))
            })?;
            Terminator::Switch { condition, default, cases }
        }
        4 => Terminator::Invoke { normal: target()?, unwind: target()? },
        5 => {
            let targets = from.list(CASE, |from| from.number(CASE_TARGET))?;
            Terminator::Indirect { location: condition, targets }
        }
        _ => return Err(OUT_OF_RANGE),
    })
}
