//! Turns path counts into counts of source lines or pseudo-probes.
//!
//! The optimiser may spread one source block over several blocks, or copy it. Block counts cannot
//! tell which, though pieces want their maximum and copies their sum. Paths can: pieces lie on one
//! path and copies on different ones, so a site counts once for each run of a path that meets it.

use std::collections::HashMap;

use pathprof_profile::map::{Location, LocationId, ModuleMap, Terminator};

use super::discriminator::Discriminator;
use super::profile::{FrameId, SampleProfile, Site, add};
use pathprof_profile::flow::Flow;
use pathprof_profile::program::{Function, Program};

type Place = (FrameId, Site);

pub fn has_probes(function: &Function) -> bool {
    function.map().blocks.iter().any(|block| !block.probes.is_empty())
}

pub fn profile(program: &Program) -> SampleProfile<'_> {
    let is_keyed_by_probe = program.functions.iter().any(has_probes);
    let mut profile = SampleProfile { is_keyed_by_probe, ..SampleProfile::default() };
    for function in &program.functions {
        // One file cannot hold both kinds of key.
        if function.map().scope.is_none() || has_probes(function) != is_keyed_by_probe {
            continue;
        }
        let flow = Flow::of(function);
        let root = profile.frame(None, source_symbol(function));
        add(&mut profile.frames[root].entries, flow.entries);
        let mut collector =
            Collector { profile: &mut profile, function, root, inlined_at: HashMap::new() };
        if is_keyed_by_probe {
            collector.count_probes(&flow);
        } else {
            collector.count_lines();
        }
        collector.count_calls(&flow);
    }
    profile
}

/// What clang calls the function when it reads the profile, before any pass renames or clones it.
fn source_symbol(function: &Function) -> &[u8] {
    let module = &*function.module;
    match function.map().scope {
        // Other line tables leave out linkage names.
        Some(scope) if module.debug_info_for_profiling => &module[module[scope].symbol],
        _ => without_link_suffix(function.symbol()),
    }
}

/// ThinLTO adds `.llvm.N` to the static functions that it shares between modules.
fn without_link_suffix(symbol: &[u8]) -> &[u8] {
    let digits = symbol.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    symbol[..symbol.len() - digits].strip_suffix(b".llvm.").unwrap_or(symbol)
}

/// Adds one function to the profile.
struct Collector<'a, 'p> {
    profile: &'p mut SampleProfile<'a>,
    function: &'a Function,
    root: FrameId,
    /// The places of the inlined calls met so far.
    inlined_at: HashMap<LocationId, Place>,
}

/// How many times one run of a path runs a site.
#[derive(Default)]
struct Visits {
    duplication: u32,
    /// A rotated or peeled loop tests its condition twice on one path, and that is two runs.
    tests: u32,
}

impl<'a> Collector<'a, '_> {
    fn module(&self) -> &'a ModuleMap {
        &self.function.module
    }

    fn count_lines(&mut self) {
        let (module, blocks) = (self.module(), &self.function.map().blocks);
        // Making each place's record now gives code that never ran its zero.
        let mut places = HashMap::new();
        for &id in blocks.iter().flat_map(|block| &block.locations) {
            let place = self.place(id);
            self.profile.record(place);
            places.insert(id, place);
        }
        let mut visits: HashMap<Place, Visits> = HashMap::new();
        let mut tests: HashMap<LocationId, u32> = HashMap::new();
        for (_, path, tally) in self.function.decoded_paths() {
            for block in path.blocks.iter().map(|&block| &blocks[block as usize]) {
                for id in &block.locations {
                    let factor = Discriminator::unpack(module[*id].discriminator).duplication;
                    let most = &mut visits.entry(places[id]).or_default().duplication;
                    *most = factor.max(*most);
                }
                if let Terminator::Branch { condition: Some(id), .. } = block.terminator {
                    *tests.entry(id).or_default() += 1;
                }
            }
            for (id, times) in tests.drain() {
                if let Some(visit) = places.get(&id).and_then(|place| visits.get_mut(place)) {
                    visit.tests = times.max(visit.tests);
                }
            }
            for (place, Visits { duplication, tests }) in visits.drain() {
                let runs = tally.count.saturating_mul(duplication.max(tests).into());
                add(&mut self.profile.record(place).count, runs);
            }
        }
    }

    /// The optimiser copies a probe with its block and never splits one, so these are plain sums.
    fn count_probes(&mut self, flow: &Flow) {
        for (block, &count) in self.function.map().blocks.iter().zip(&flow.blocks) {
            for probe in &block.probes {
                let (frame, _) = self.place(probe.location);
                self.profile.checksums.insert(self.profile.frames[frame].symbol, probe.checksum);
                let site = Site { offset: probe.index, discriminator: 0 };
                add(&mut self.profile.record((frame, site)).count, count);
            }
        }
    }

    fn count_calls(&mut self, flow: &Flow) {
        let module = self.module();
        for (block, &count) in self.function.map().blocks.iter().zip(&flow.blocks) {
            for call in &block.calls {
                let Some(id) = call.location else { continue };
                let place = self.place(id);
                if self.profile.is_keyed_by_probe {
                    if Discriminator::unpack(module[id].discriminator).probe.is_none() {
                        continue;
                    }
                    add(&mut self.profile.record(place).count, count);
                }
                let record = self.profile.frames[place.0].records.get_mut(&place.1);
                if let (Some(record), Some(callee), 1..) = (record, call.callee, count) {
                    let callee = without_link_suffix(&module[callee]);
                    add(record.callees.entry(callee).or_default(), count);
                }
            }
        }
    }

    fn place(&mut self, id: LocationId) -> Place {
        let module = self.module();
        let mut unknown = vec![id];
        let mut call = None;
        while let (None, Some(outer)) = (call, module[unknown[unknown.len() - 1]].inlined_at) {
            call = self.inlined_at.get(&outer).copied();
            unknown.extend(call.is_none().then_some(outer));
        }
        for &outer in unknown[1..].iter().rev() {
            let place = self.place_within(call, &module[outer]);
            self.inlined_at.insert(outer, place);
            call = Some(place);
        }
        self.place_within(call, &module[id])
    }

    fn place_within(&mut self, call: Option<Place>, location: &Location) -> Place {
        let scope = &self.module()[location.scope];
        let frame = match call {
            Some(_) => self.profile.frame(call, &self.module()[scope.symbol]),
            None => self.root,
        };
        let Discriminator { base, probe, .. } = Discriminator::unpack(location.discriminator);
        let site = if self.profile.is_keyed_by_probe {
            Site { offset: probe.unwrap_or(0), discriminator: 0 }
        } else {
            // Like clang, wrap a line that comes before the function's or far after it.
            let offset = location.line.wrapping_sub(scope.function_line) & 0xffff;
            Site { offset, discriminator: base }
        };
        (frame, site)
    }
}
