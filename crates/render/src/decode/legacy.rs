//! Lists a profile from LLVM 2.9 to 3.3.

use std::io::{self, Write};

use pathprof_profile::legacy::LegacyProfile;
use pathprof_profile::program::Incomplete;
use pathprof_profile::text::{counted, escape_bytes, from_bytes};
use serde::Serialize;

use crate::json;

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

fn functions(profile: &LegacyProfile) -> Vec<Function> {
    let mut functions: Vec<Function> = Vec::new();
    for (&(number, path), &count) in &profile.counts {
        let saturated = profile.saturated.contains(&(number, path));
        let path = Path { id: path.to_string(), count, saturated };
        match functions.last_mut() {
            Some(function) if function.number == number => function.paths.push(path),
            _ => functions.push(Function { number, paths: vec![path] }),
        }
    }
    functions
}

pub fn write_text(out: &mut dyn Write, profile: &LegacyProfile) -> io::Result<()> {
    for command in &profile.commands {
        writeln!(out, "run: {}", escape_bytes(command))?;
    }
    for function in functions(profile) {
        writeln!(out, "function {}", function.number)?;
        for Path { id, count, saturated } in function.paths {
            writeln!(out, "  path {id}  count {count}{}", if saturated { " or more" } else { "" })?;
        }
    }
    writeln!(out)?;
    incomplete(profile).iter().try_for_each(|missing| writeln!(out, "note: {}", missing.message))
}

#[derive(Serialize)]
struct Document {
    schema: u32,
    legacy: bool,
    commands: Vec<String>,
    functions: Vec<Function>,
    skipped: [json::Skipped; 0],
    incomplete: Vec<json::Incomplete>,
}

#[derive(Serialize)]
struct Function {
    number: u32,
    paths: Vec<Path>,
}

#[derive(Serialize)]
struct Path {
    id: String,
    count: u64,
    saturated: bool,
}

pub fn write_json(out: &mut dyn Write, profile: &LegacyProfile) -> io::Result<()> {
    let document = Document {
        schema: 1,
        legacy: true,
        commands: profile.commands.iter().map(|line| from_bytes(line).into_owned()).collect(),
        functions: functions(profile),
        skipped: [],
        incomplete: incomplete(profile).iter().map(Into::into).collect(),
    };
    json::write(out, &document)
}
