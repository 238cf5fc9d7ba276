//! The first stage: numbers a module's paths, marks where they end, and embeds their maps.

use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use pathprof_format::{function_key, hash};
use pathprof_options::Options;
use pathprof_paths::Plan;
use pathprof_profile::map::{Counters, FunctionMap, ModuleMap, Skipped};
use pathprof_profile::names;

use crate::apply::apply;
use crate::arch::{self, Target};
use crate::describe::{self, describe_blocks};
use crate::graph::Graph;
use crate::layout::{EARLY_COUNT_LIMIT, Home, Slab, lay_out};
use crate::llvm::{Analyses, Builder, Module, Value};
use crate::marker::Marker;
use crate::select::Selection;
use crate::tables::{Tables, full_path};
use crate::{descriptor, effects, peel};

/// Returns whether the module changed. `is_optimized` says that the optimiser has had its turn.
pub fn run(module: Module, options: &Options, is_optimized: bool) -> Result<bool, String> {
    let (directory, debug_info_for_profiling) = (directory_of(module), module.compile_unit().1);
    let selection = Selection::new(module, &options.filter, &directory);
    let has_work = !selection.chosen.is_empty() || !selection.skipped.is_empty();
    if !has_work || !is_supported(module)? {
        selection.mark_as_seen();
        return Ok(false);
    }
    if let Some(folder) = &options.save_ir {
        save_ir(module, folder)?;
    }
    selection.mark_as_seen();

    let mut instrumenter = Instrumenter {
        options,
        is_optimized,
        origin: hash(full_path(&directory, module.source_name()).as_os_str().as_encoded_bytes()),
        tables: Tables::new(module.probe_checksums()),
        slab: Slab::for_module(selection.chosen.iter().map(|each| each.blocks().count()).sum()),
    };
    let chosen = (0..).zip(selection.chosen);
    let functions =
        chosen.map(|(index, function)| instrumenter.function(function, index)).collect();
    let Instrumenter { mut tables, slab, .. } = instrumenter;
    let skipped = (selection.skipped.iter())
        .map(|&(function, why)| Skipped {
            symbol: tables.name(function.name()),
            reason: why.into(),
        })
        .collect();
    let map = ModuleMap {
        name: module.source_name().to_vec(),
        directory,
        at: options.at,
        mode: options.mode,
        debug_info_for_profiling,
        names: tables.names.items,
        files: tables.files.items,
        scopes: tables.scopes.items,
        locations: tables.locations.items,
        functions,
        skipped,
        slab_words: slab.words,
    };
    descriptor::embed(module, &map);
    Ok(true)
}

/// Where the module was compiled.
pub fn directory_of(module: Module) -> Vec<u8> {
    match module.compile_unit().0 {
        [] => std::env::current_dir().unwrap_or_default().into_os_string().into_vec(),
        given => given.to_vec(),
    }
}

fn is_supported(module: Module) -> Result<bool, String> {
    let (triple, name) = (module.triple(), String::from_utf8_lossy(module.source_name()));
    match arch::classify(&triple) {
        Target::Supported => Ok(true),
        Target::Accelerator => {
            eprintln!("pathprof: skipped the {triple} code of {name:?}: GPU code is not profiled");
            Ok(false)
        }
        Target::Unsupported => {
            Err(format!("{name:?} is for {triple}, but only x86-64 Linux is supported"))
        }
    }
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
    slab: Slab,
}

impl Instrumenter<'_> {
    fn function(&mut self, function: Value, index: u64) -> FunctionMap {
        let analyses = Analyses::new(function);
        let mut graph = Graph::new(function, &analyses);
        let blocks = describe_blocks(&graph.blocks, &analyses, &mut self.tables);
        let optimized = self.is_optimized && !function.has("optnone");
        let mode = self.options.mode;
        let may_grow = optimized && !function.has("optsize") && !function.has("presplitcoroutine");
        if may_grow {
            peel::peel_loops(&mut graph, &analyses);
        }
        drop(analyses);
        // The time in a path's last blocks would go to the next path.
        let may_count_early = may_grow && !mode.samples();
        let plan = Plan::new(graph.cfg, if may_count_early { EARLY_COUNT_LIMIT } else { 0 });
        let layout = mode.counts().then(|| lay_out(&plan.sites, blocks.len(), &mut self.slab));

        let index = function.module().word(index);
        apply(&plan, &graph.blocks, optimized, &mut |builder, site, number_plus| {
            let first_path = plan.sites[site].first_path;
            let count = layout.as_ref().map(|layout| match layout.homes[site] {
                Home::Array(first_word) => Marker::Count {
                    word: number_plus(first_word.wrapping_sub(first_path)),
                    amount: builder.word(1),
                },
                Home::Table(table) => Marker::Hash { table, key: number_plus(1) },
            });
            let event = (mode.samples() || mode.traces())
                .then(|| Marker::Path { function: index, number: number_plus(0) });
            for marker in count.into_iter().chain(event) {
                marker.insert(builder);
            }
        });
        if mode.samples() || mode.traces() {
            Marker::Entry { function: index }.insert(&Builder::at_start(function));
        }
        effects::admit_side_effects(function);

        // rustc gives each crate's copy of an inline function internal linkage, but one symbol.
        let is_shared = function.may_have_copies() || names::is_rust(function.name());
        let origin = (!is_shared).then_some(self.origin);
        let shape = describe::digest(&blocks, &self.tables);
        FunctionMap {
            key: function_key(
                function.name(),
                origin,
                self.options.at,
                mode,
                shape,
                &plan.numbering,
            ),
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
