//! The first stage: numbers a module's paths, marks where they end, and builds their maps.

mod call_sites;
mod counters;
pub mod defer;
mod describe;
mod graph;
mod path_ends;
mod path_register;
mod peel;
mod select;
mod tables;

use std::collections::HashMap;
use std::path::Path;

use pathprof_format::layout::SlabLayout;
use pathprof_format::{digest, function_key, hash};
use pathprof_options::Options;
use pathprof_paths::Plan;
use pathprof_profile::map::{At, Counters, FunctionMap, Mode, ModuleMap, Skipped};
use pathprof_profile::names;
use pathprof_toolchain::{Platform, Processor, platform};

use rustc_hash::{FxHashMap, FxHashSet};

use self::counters::{CounterLocation, EARLY_COUNT_LIMIT, SlabAllocator};
use self::graph::Graph;
use self::path_register::Register;
use self::select::Selection;
pub use self::select::directory_of;
use self::tables::{Tables, full_path};
use crate::ir::{Marker, Unit, effects};
use crate::llvm::{Builder, Function, Module};

/// Inline functions' units come first. There are none if there is nothing to profile.
pub fn run(module: Module, options: &Options, is_o0: bool) -> Result<Vec<Unit>, String> {
    let mode = options.recorded_mode().map_err(|error| error.to_string())?;
    let selection = Selection::new(module, &options.filter);
    let has_work = !selection.chosen.is_empty() || !selection.skipped.is_empty();
    let processor = if has_work { processor_of(module)? } else { None };
    // Tests throw on purpose, and the code that led to the exception has run.
    if options.keeps_unused() && processor.is_some() {
        for function in &selection.chosen {
            // Rust is instrumented at the link, which hides its level, and promises no tail calls.
            function.add_cleanups(!is_o0 && !names::is_rust(function.name()));
        }
    }
    if let (Some(_), Some(folder)) = (processor, &options.save_ir) {
        save_ir(module, folder)?;
    }
    selection.mark_as_seen();
    let Some(processor) = processor else { return Ok(Vec::new()) };

    let directory = directory_of(module);
    let instrumenter = Instrumenter {
        module,
        at: options.at,
        keeps_unused: options.keeps_unused(),
        self_contained: (mode.samples() && mode.has_contexts())
            .then(|| call_sites::self_contained(&selection.chosen)),
        is_for_pgo: options.is_pgo(),
        mode,
        processor,
        is_o0,
        origin: hash(full_path(&directory, module.source_name()).as_os_str().as_encoded_bytes()),
        directory,
        blocks: selection.chosen.iter().map(|each| each.blocks().count()).sum(),
        probe_checksums: module.probe_checksums(),
    };
    // Markers that are still to be inlined must all be of one unit.
    let stands_alone = |function: &Function| {
        options.at == At::Optimized && (is_o0 || function.has("optnone")) && function.is_link_once()
    };
    let (inline, others): (Vec<_>, Vec<_>) = selection.chosen.into_iter().partition(stands_alone);
    let mut units = Vec::new();
    for function in inline {
        units
            .push(Unit { inline_function: Some(function), ..instrumenter.unit(&[function], &[])? });
    }
    if !others.is_empty() || !selection.skipped.is_empty() {
        units.push(instrumenter.unit(&others, &selection.skipped)?);
    }
    Ok(units)
}

/// `None` for the device half of an offloading build.
fn processor_of(module: Module) -> Result<Option<Processor>, String> {
    let (triple, name) = (module.triple(), String::from_utf8_lossy(module.source_name()));
    if ["nvptx", "amdgcn", "r600", "spir"].iter().any(|gpu| triple.starts_with(gpu)) {
        eprintln!("pathprof: skipped the {triple} code of {name:?}: GPU code is not profiled");
        return Ok(None);
    }
    let platform = if triple.is_empty() { Platform::host().ok() } else { Platform::of(&triple) };
    let platform = platform.ok_or_else(|| format!("{name:?}: {}", platform::refusal(&triple)))?;
    Ok(Some(platform.processor))
}

/// Named by its contents too, since files of one name and builds of one file can share the folder.
fn save_ir(module: Module, folder: &Path) -> Result<(), String> {
    let text = module.to_text();
    let source = full_path(b"", module.source_name());
    let mut name = source.file_name().unwrap_or("module".as_ref()).to_owned();
    name.push(format!(".{:016x}.ll", hash(&text)));
    let file = folder.join(name);
    std::fs::create_dir_all(folder)
        .and_then(|()| std::fs::write(&file, text))
        .map_err(|error| format!("save-ir: cannot write {file:?}: {error}"))
}

struct Instrumenter {
    module: Module,
    at: At,
    /// Only when calls are to be timed.
    self_contained: Option<FxHashSet<Function>>,
    is_for_pgo: bool,
    mode: Mode,
    keeps_unused: bool,
    processor: Processor,
    is_o0: bool,
    directory: Vec<u8>,
    /// Tells this module's own functions from others of the same name and shape.
    origin: u64,
    /// In the whole module.
    blocks: usize,
    probe_checksums: HashMap<u64, u64>,
}

impl Instrumenter {
    fn unit(&self, functions: &[Function], skipped: &[(Function, &str)]) -> Result<Unit, String> {
        let mut tables = Tables::new(&self.probe_checksums);
        // An inline function's counters must not depend on which module its copy is in.
        let is_alone = matches!(functions, [only] if only.is_link_once());
        let mut slab = match self.mode.has_contexts() {
            true => SlabAllocator::for_contexts(),
            false => SlabAllocator::for_module(if is_alone { 0 } else { self.blocks }),
        };
        let (mut maps, mut nodes) = (Vec::new(), FxHashMap::default());
        for (&function, index) in functions.iter().zip(0..) {
            let first_word = slab.words;
            maps.push(self.function(function, index, &mut tables, &mut slab));
            if self.mode.has_contexts() {
                let node = call_sites::node(
                    function,
                    index,
                    first_word..slab.words,
                    &maps[index as usize],
                );
                nodes.extend(node.map(|node| (function, node)));
            }
        }
        let skipped = (skipped.iter())
            .map(|&(each, why)| Skipped { symbol: tables.name(each.name()), reason: why.into() })
            .collect();
        let compile_unit = self.module.compile_unit();
        let map = ModuleMap {
            name: self.module.source_name().to_vec(),
            directory: self.directory.clone(),
            at: self.at,
            mode: self.mode,
            has_debug_info: compile_unit.exists,
            keeps_unused: self.keeps_unused,
            debug_info_for_profiling: compile_unit.is_for_profiling,
            is_for_pgo: self.is_for_pgo,
            names: tables.names.into_keys().collect(),
            files: tables.files.into_keys().collect(),
            scopes: tables.scopes.into_keys().collect(),
            locations: tables.locations.into_keys().collect(),
            functions: maps,
            skipped,
            slab_words: slab.words,
        };
        let layout = SlabLayout::of(&map).map_err(|error| error.to_string())?;
        Ok(Unit { map, layout, processor: self.processor, inline_function: None, nodes })
    }

    fn function(
        &self,
        function: Function,
        index: u32,
        tables: &mut Tables,
        slab: &mut SlabAllocator,
    ) -> FunctionMap {
        let Self { at, mode, .. } = *self;
        let is_unoptimized = self.is_o0 || function.has("optnone");
        let optimized = !is_unoptimized && at == At::Optimized;
        // rustc gives each crate's copy of an inline function internal linkage, but one symbol.
        let is_shared = function.may_have_copies() || names::is_rust(function.name());
        // A prefix map can give two programs' files one path, so the code is part of the origin.
        let origin = (!is_shared).then(|| digest(&(self.origin, describe::code_digest(function))));
        let may_grow = optimized && effects::may_grow(function);
        let analyses = function.analyze();
        let mut graph = Graph::new(function, &analyses);
        let blocks = describe::describe_blocks(&graph.blocks, &analyses, tables);
        if mode.has_contexts() {
            call_sites::mark(function, self.self_contained.as_ref());
        }
        if may_grow {
            peel::peel_loops(&mut graph, &analyses);
        }
        drop(analyses);
        // A sample in a path's last blocks would go to the next path.
        let may_count_early = may_grow && !mode.samples();
        let plan = Plan::new(graph.cfg, if may_count_early { EARLY_COUNT_LIMIT } else { 0 });
        let layout = mode.counts().then(|| slab.allocate(&plan.sites, blocks.len()));

        let has_events = mode.samples() || mode.traces();
        let index = function.module().word(index.into()).value();
        let register = match (optimized, is_unoptimized && !function.has("presplitcoroutine")) {
            (true, _) => Register::Final,
            (_, true) => Register::InMemory,
            _ => Register::ToBeOptimized,
        };
        path_register::build(&plan, &graph.blocks, register, &mut |builder, site, number_plus| {
            let count = layout.as_ref().map(|layout| match layout.locations[site] {
                CounterLocation::Array { first_word } => Marker::Count {
                    word: number_plus(first_word.wrapping_sub(plan.sites[site].first_path)),
                    amount: builder.word(1),
                },
                CounterLocation::Table(table) => Marker::Hash { table, key: number_plus(1) },
            });
            let event =
                has_events.then(|| Marker::Path { function: index, number: number_plus(0) });
            count.into_iter().chain(event).for_each(|marker| marker.insert(builder));
        });
        if has_events {
            Marker::Entry { function: index }.insert(&Builder::at_start(function));
        }
        effects::admit_side_effects(function);

        let shape = describe::digest(&blocks, tables);
        FunctionMap {
            key: function_key(function.name(), origin, at, mode, shape, &plan.numbering),
            symbol: tables.name(function.name()),
            is_local: function.is_local(),
            optimized,
            scope: function.subprogram().map(|scope| tables.scope(scope)),
            blocks,
            numbering: plan.numbering,
            counters: layout.map_or_else(Counters::default, |layout| layout.counters),
        }
    }
}
