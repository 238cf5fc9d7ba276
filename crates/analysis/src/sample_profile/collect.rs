//! Turns path counts into counts of source lines or pseudo-probes.
//!
//! The optimiser may spread one source block over several blocks, or copy it. Block counts cannot
//! tell which, though pieces want their maximum and copies their sum. Paths can: pieces lie on one
//! path and copies on different ones, so a site counts once for each run of a path that meets it.

use std::collections::{BTreeMap, HashMap};

use pathprof_paths::StartKind;
use pathprof_profile::context::CallSite;
use pathprof_profile::map::{Location, LocationId, ModuleMap, Terminator};

use super::discriminator::Discriminator;
use super::{InstanceId, SampleProfile, Site, add};
use pathprof_profile::flow::Flow;
use pathprof_profile::program::{Function, Program};

type RecordKey = (InstanceId, Site);

pub(super) fn has_probes(function: &Function) -> bool {
    function.map().blocks.iter().any(|block| !block.probes.is_empty())
}

pub fn collect(program: &Program) -> SampleProfile<'_> {
    let is_keyed_by_probe = program.functions.iter().any(has_probes);
    let mut profile = SampleProfile { is_keyed_by_probe, ..SampleProfile::default() };
    let callees = callees_by_site(program);
    for (index, function) in program.functions.iter().enumerate() {
        // One file cannot hold both kinds of key.
        if function.map().scope.is_none() || has_probes(function) != is_keyed_by_probe {
            continue;
        }
        let flow = Flow::of(function);
        let root = profile.instance(None, source_symbol(function));
        add(&mut profile.instances[root].entries, flow.entries);
        let mut collector =
            Collector { profile: &mut profile, function, root, inlined_at: HashMap::new() };
        if is_keyed_by_probe {
            collector.count_probes(&flow);
        } else {
            collector.count_lines();
        }
        collector.count_calls(&flow, |site| callees.get(&(index, site)));
    }
    profile
}

/// Symbols, each with its calls.
type Callees<'a> = BTreeMap<&'a [u8], u64>;

/// What each function's calls led to, as far as its calling contexts tell.
fn callees_by_site(program: &Program) -> HashMap<(usize, CallSite), Callees<'_>> {
    let mut sites = HashMap::<_, Callees>::new();
    for context in program.contexts.iter() {
        let Some((parent, site)) = context.parent.zip(context.site) else { continue };
        let callee = &program.functions[context.function];
        let callees = sites.entry((program.contexts[parent].function, site)).or_default();
        let calls = callees.entry(source_symbol(callee)).or_default();
        for (&path, tally) in &context.paths {
            if callee.decode(path).start == StartKind::Entry {
                add(calls, tally.count);
            }
        }
    }
    sites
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
    root: InstanceId,
    /// The keys of the inlined calls met so far.
    inlined_at: HashMap<LocationId, RecordKey>,
}

/// How many times one run of a path runs a site.
#[derive(Default)]
struct Repeats {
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
        // Making each key's record now gives code that never ran its zero.
        let mut keys = HashMap::new();
        for &id in blocks.iter().flat_map(|block| &block.locations) {
            let key = self.key(id);
            self.profile.record(key);
            keys.insert(id, key);
        }
        let mut repeats: HashMap<RecordKey, Repeats> = HashMap::new();
        let mut tests: HashMap<LocationId, u32> = HashMap::new();
        for (_, path, tally) in self.function.decoded_paths() {
            for block in path.blocks.iter().map(|&block| &blocks[block as usize]) {
                for id in &block.locations {
                    let factor = Discriminator::unpack(module[*id].discriminator).duplication;
                    let most = &mut repeats.entry(keys[id]).or_default().duplication;
                    *most = factor.max(*most);
                }
                if let Terminator::Branch { condition: Some(id), .. } = block.terminator {
                    *tests.entry(id).or_default() += 1;
                }
            }
            for (id, times) in tests.drain() {
                if let Some(repeat) = keys.get(&id).and_then(|key| repeats.get_mut(key)) {
                    repeat.tests = times.max(repeat.tests);
                }
            }
            for (key, Repeats { duplication, tests }) in repeats.drain() {
                let runs = tally.count.saturating_mul(duplication.max(tests).into());
                add(&mut self.profile.record(key).count, runs);
            }
        }
    }

    /// The optimiser copies a probe with its block and never splits one, so these are plain sums.
    fn count_probes(&mut self, flow: &Flow) {
        for (block, &count) in self.function.map().blocks.iter().zip(&flow.blocks) {
            for probe in &block.probes {
                let (instance, _) = self.key(probe.location);
                self.profile
                    .checksums
                    .insert(self.profile.instances[instance].symbol, probe.checksum);
                let site = Site { offset: probe.index, discriminator: 0 };
                add(&mut self.profile.record((instance, site)).count, count);
            }
        }
    }

    fn count_calls<'c>(
        &mut self,
        flow: &Flow,
        callees: impl Fn(CallSite) -> Option<&'c Callees<'a>>,
    ) where
        'a: 'c,
    {
        let module = self.module();
        for ((block, &count), index) in self.function.map().blocks.iter().zip(&flow.blocks).zip(0..)
        {
            for (call, place) in block.calls.iter().zip(0..) {
                let Some(id) = call.location else { continue };
                let key = self.key(id);
                if self.profile.is_keyed_by_probe {
                    if Discriminator::unpack(module[id].discriminator).probe.is_none() {
                        continue;
                    }
                    add(&mut self.profile.record(key).count, count);
                }
                let record = self.profile.instances[key.0].records.get_mut(&key.1);
                let Some(record) = record.filter(|_| count > 0) else { continue };
                if let Some(callee) = call.callee {
                    add(
                        record.callees.entry(without_link_suffix(&module[callee])).or_default(),
                        count,
                    );
                    continue;
                }
                // A context's entries include the recursive calls that return to it.
                for (&callee, &calls) in
                    callees(CallSite { block: index, call: place }).into_iter().flatten()
                {
                    add(record.callees.entry(callee).or_default(), calls.min(count));
                }
            }
        }
    }

    fn key(&mut self, id: LocationId) -> RecordKey {
        let module = self.module();
        let mut unknown = vec![id];
        let mut call = None;
        while let (None, Some(outer)) = (call, module[unknown[unknown.len() - 1]].inlined_at) {
            call = self.inlined_at.get(&outer).copied();
            unknown.extend(call.is_none().then_some(outer));
        }
        for &outer in unknown[1..].iter().rev() {
            let key = self.key_within(call, &module[outer]);
            self.inlined_at.insert(outer, key);
            call = Some(key);
        }
        self.key_within(call, &module[id])
    }

    fn key_within(&mut self, call: Option<RecordKey>, location: &Location) -> RecordKey {
        let scope = &self.module()[location.scope];
        let instance = match call {
            Some(_) => self.profile.instance(call, &self.module()[scope.symbol]),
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
        (instance, site)
    }
}
