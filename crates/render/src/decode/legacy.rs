//! Lists a profile from LLVM 2.9 to 3.3.

use std::collections::BTreeMap;
use std::io::{self, Write};

use pathprof_profile::legacy::LegacyProfile;
use pathprof_profile::program::{Incomplete, Program};
use pathprof_profile::text::{counted, escape_bytes, from_bytes};

use crate::json::{self, object};

/// What the listing lacks, beginning with why it has no blocks.
fn incomplete(profile: &LegacyProfile) -> Vec<Incomplete> {
    let mut all = vec![Incomplete {
        reason: "legacy-format",
        message: "this profile is from LLVM 2.9 to 3.3 and holds no control-flow graph, so its \
                  path numbers cannot be turned into blocks. Function numbers count the module's \
                  defined functions from 1. For blocks and lines, rebuild with `pathprof cc`"
            .to_owned(),
    }];
    if !profile.saturated.is_empty() {
        let paths = counted(profile.saturated.len() as u64, "path");
        let message = format!("the 32-bit counter of {paths} saturated, so the count is a minimum");
        all.push(Incomplete { reason: "saturated", message });
    }
    if profile.other_packets != 0 {
        let packets = counted(profile.other_packets, "packet");
        let message = format!("passed over {packets} of function, block or edge counters");
        all.push(Incomplete { reason: "legacy-counters", message });
    }
    all
}

/// By function number, each path's number, its count and whether that saturated.
fn functions(profile: &LegacyProfile) -> BTreeMap<u32, Vec<(u32, u64, bool)>> {
    let mut functions = BTreeMap::<_, Vec<_>>::new();
    for (key @ &(number, path), &count) in &profile.counts {
        functions.entry(number).or_default().push((path, count, profile.saturated.contains(key)));
    }
    functions
}

pub fn write_text(out: &mut dyn Write, profile: &LegacyProfile) -> io::Result<()> {
    for command in &profile.commands {
        writeln!(out, "run: {}", escape_bytes(command))?;
    }
    for (number, paths) in functions(profile) {
        writeln!(out, "function {number}")?;
        for (id, count, saturated) in paths {
            writeln!(out, "  path {id}  count {count}{}", if saturated { " or more" } else { "" })?;
        }
    }
    writeln!(out)?;
    incomplete(profile).iter().try_for_each(|missing| writeln!(out, "note: {}", missing.message))
}

pub fn write_json(out: &mut dyn Write, profile: &LegacyProfile) -> io::Result<()> {
    let path = |(id, count, saturated): (u32, _, _)| object! { id: String = id.to_string(), count: u64 = count, saturated: bool = saturated };
    let program = Program { incomplete: incomplete(profile), ..Program::default() };
    let document = object! {
        schema: u32 = 1,
        legacy: bool = true,
        commands: Vec<_> = profile.commands.iter().map(|line| from_bytes(line)).collect(),
        functions: Vec<_> = functions(profile).into_iter().map(|(number, paths)| object! {
            number: u32 = number,
            paths: Vec<_> = paths.into_iter().map(path).collect(),
        }).collect(),
        skipped = json::skipped(&program),
        incomplete = json::incomplete(&program),
    };
    json::write(out, &document)
}
