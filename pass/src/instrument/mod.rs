//! The first stage: numbers a module's paths, marks where they end, and builds their maps.

mod counters;
pub mod defer;
mod describe;
mod graph;
mod path_ends;
mod path_register;
mod peel;
mod select;
mod tables;

use std::path::Path;

use pathprof_format::layout::SlabLayout;
use pathprof_format::{function_key, hash};
use pathprof_options::Options;
use pathprof_paths::Plan;
use pathprof_profile::map::{Counters, FunctionMap, ModuleMap, Skipped};
use pathprof_profile::names;
use pathprof_toolchain::{Platform, Processor, platform};

use self::counters::{CounterLocation, EARLY_COUNT_LIMIT, SlabAllocator};
use self::graph::Graph;
use self::select::{Selection, directory_of};
use self::tables::{Tables, full_path};
use crate::ir::{Marker, ModuleState, effects};
use crate::llvm::{Builder, Function, Module};

/// `None` if there is nothing to profile. `is_optimized` says that the optimiser has already run.
pub fn run(
    module: Module,
    options: &Options,
    is_optimized: bool,
) -> Result<Option<ModuleState>, String> {
    let selection = Selection::new(module, &options.filter);
    let has_work = !selection.chosen.is_empty() || !selection.skipped.is_empty();
    let processor = if has_work { processor_of(module)? } else { None };
    if let (Some(_), Some(folder)) = (processor, &options.save_ir) {
        save_ir(module, folder)?;
    }
    selection.mark_as_seen();
    let Some(processor) = processor else { return Ok(None) };

    let directory = directory_of(module);
    let blocks = selection.chosen.iter().map(|each| each.blocks().count()).sum();
    let mut instrumenter = Instrumenter {
        options,
        is_optimized,
        origin: hash(full_path(&directory, module.source_name()).as_os_str().as_encoded_bytes()),
        tables: Tables::new(module.probe_checksums()),
        slab: SlabAllocator::for_module(blocks),
    };
    let chosen = selection.chosen.into_iter().zip(0..);
    let functions = chosen.map(|(each, index)| instrumenter.function(each, index)).collect();
    let Instrumenter { mut tables, slab, .. } = instrumenter;
    let skipped = (selection.skipped.iter())
        .map(|&(each, why)| Skipped { symbol: tables.name(each.name()), reason: why.into() })
        .collect();
    let map = ModuleMap {
        name: module.source_name().to_vec(),
        directory,
        at: options.at,
        mode: options.mode,
        has_debug_info: !tables.scopes.items.is_empty(),
        debug_info_for_profiling: module.compile_unit().is_for_profiling,
        names: tables.names.into_keys().collect(),
        files: tables.files.into_keys().collect(),
        scopes: tables.scopes.into_keys().collect(),
        locations: tables.locations.into_keys().collect(),
        functions,
        skipped,
        slab_words: slab.words,
    };
    let layout = SlabLayout::of(&map).map_err(|error| error.to_string())?;
    Ok(Some(ModuleState { map, layout, processor }))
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

struct Instrumenter<'a> {
    options: &'a Options,
    is_optimized: bool,
    /// Tells this module's own functions from others of the same name and shape.
    origin: u64,
    tables: Tables,
    slab: SlabAllocator,
}

impl Instrumenter<'_> {
    fn function(&mut self, function: Function, index: u64) -> FunctionMap {
        let Options { at, mode, .. } = *self.options;
        let optimized = self.is_optimized && !function.has("optnone");
        let may_grow = optimized && effects::may_grow(function);
        let analyses = function.analyze();
        let mut graph = Graph::new(function, &analyses);
        let blocks = describe::describe_blocks(&graph.blocks, &analyses, &mut self.tables);
        if may_grow {
            peel::peel_loops(&mut graph, &analyses);
        }
        drop(analyses);
        // A sample in a path's last blocks would go to the next path.
        let may_count_early = may_grow && !mode.samples();
        let plan = Plan::new(graph.cfg, if may_count_early { EARLY_COUNT_LIMIT } else { 0 });
        let layout = mode.counts().then(|| self.slab.allocate(&plan.sites, blocks.len()));

        let has_events = mode.samples() || mode.traces();
        let index = function.module().word(index).value();
        path_register::build(&plan, &graph.blocks, optimized, &mut |builder, site, number_plus| {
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

        // rustc gives each crate's copy of an inline function internal linkage, but one symbol.
        let is_shared = function.may_have_copies() || names::is_rust(function.name());
        let origin = (!is_shared).then_some(self.origin);
        let shape = describe::digest(&blocks, &self.tables);
        FunctionMap {
            key: function_key(function.name(), origin, at, mode, shape, &plan.numbering),
            symbol: self.tables.name(function.name()),
            is_local: function.is_local(),
            optimized,
            scope: function.subprogram().map(|scope| self.tables.scope(scope)),
            blocks,
            numbering: plan.numbering,
            counters: layout.map_or_else(Counters::default, |layout| layout.counters),
        }
    }
}
