use pathprof_format::{Reader, validate};
use pathprof_profile::map::*;

use crate::fixtures::{SLAB_WORDS, module};

type Spoil = fn(&mut ModuleMap);

fn entry(map: &mut ModuleMap) -> &mut Block {
    &mut map.functions[0].blocks[0]
}

fn array(map: &mut ModuleMap) -> &mut CounterArray {
    &mut map.functions[0].counters.arrays[0]
}

#[test]
fn every_reference_is_checked() {
    const NOWHERE: LocationId = LocationId(2);
    const CALL: Call = Call { callee: None, location: None, after_path_end: false };
    let cases: &[(Spoil, &str)] = &[
        (|m| m.scopes[0].symbol = NameId(1), "a name"),
        (|m| m.scopes[0].file = FileId(1), "a file"),
        (|m| m.locations[0].scope = ScopeId(1), "a scope"),
        (|m| m.locations[1].inlined_at = Some(LocationId(1)), "out of order"),
        (|m| m.skipped.push(Skipped { symbol: NameId(1), reason: String::new() }), "a name"),
        (|m| m.functions[0].symbol = NameId(1), "a name"),
        (|m| m.functions[0].scope = Some(ScopeId(1)), "a scope"),
        (|m| m.functions[0].blocks.clear(), "no entry block"),
        (|m| m.functions[0].blocks.truncate(12), "a block"),
        (|m| entry(m).name = NameId(1), "a name"),
        (|m| entry(m).locations.push(NOWHERE), "a location"),
        (|m| entry(m).selects.push(NOWHERE), "a location"),
        (
            |m| entry(m).probes.push(Probe { location: NOWHERE, index: 1, checksum: 1 }),
            "a location",
        ),
        (|m| entry(m).calls.push(Call { callee: Some(NameId(1)), ..CALL }), "a name"),
        (|m| entry(m).calls.push(Call { location: Some(NOWHERE), ..CALL }), "a location"),
        (|m| entry(m).terminator = Terminator::Jump(13), "a block"),
        (|m| entry(m).terminator = Terminator::Jump(1), "leaves its graph"),
        (
            |m| {
                let (location, targets) = (Some(NOWHERE), vec![1, 2]);
                entry(m).terminator = Terminator::Indirect { location, targets };
            },
            "a location",
        ),
        (|m| array(m).first_word = SLAB_WORDS - 3, "outside its slab"),
        (|m| array(m).first_word = u64::MAX, "outside its slab"),
        (|m| array(m).first_word = 1, "overlap"),
        (
            |m| {
                let shared = CounterArray { paths: 1, ..*array(m) };
                m.functions[0].counters.arrays = vec![shared; 65];
            },
            "paths with one counter",
        ),
        (|m| array(m).first_path = 61, "paths that do not exist"),
        (|m| m.functions[0].counters.table.as_mut().unwrap().bits = 200, "outside its slab"),
        (|m| m.slab_words = u64::MAX, "the limit is"),
        (
            |m| {
                let at = m.locations[0];
                let deeper = (1..5000).map(|n| Location { inlined_at: Some(LocationId(n)), ..at });
                m.locations.extend(deeper);
            },
            "inlining depth",
        ),
    ];
    for (index, (spoil, cause)) in cases.iter().enumerate() {
        let mut map = module("a.c");
        spoil(&mut map);
        let message = validate(&map).unwrap_err().to_string();
        assert!(message.contains(cause), "case {index}: {message}");
    }
}

#[test]
fn a_length_that_the_bytes_cannot_hold_is_refused() {
    let huge_name = [&[253][..], &(1u64 << 60).to_le_bytes(), b"a.c"].concat();
    assert!(Reader::default().build(&huge_name).unwrap_err().to_string().contains("ends early"));
}
