//! The last stage: embeds the map, and turns markers into code for each thing that the mode records.

mod context;
mod count;
mod hooks;
mod placement;
mod sample;
mod symbols;
mod thread_checks;
mod trace;
mod wide_constants;

use pathprof_abi::symbol;
use pathprof_options::Link;
use pathprof_profile::map::Mode;
use rustc_hash::FxHashSet;

use self::context::ContextLowering;
use self::count::CountLowering;
pub use self::hooks::add_hooks;
use self::sample::SampleLowering;
use self::symbols::UnitSymbols;
use self::thread_checks::ThreadChecks;
use self::trace::TraceLowering;
use crate::ir::{Unit, effects, marker};
use crate::llvm::{Function, Module, Storage, Variable};
use crate::target::{self, Image};

/// Just inside the runtime's own constructor and destructor, and so around the program's, which may
/// clear the environment or drop privileges.
const CONSTRUCTORS: &str = ".init_array.00051";
const DESTRUCTORS: &str = ".fini_array.00051";

pub struct Lowering {
    module: Module,
    image: Image,
    is_o0: bool,
    checks: ThreadChecks,
    need_no_restoring: FxHashSet<Function>,
    /// That of the units so far.
    mode: Mode,
    /// What only the runtime refers to, and the linker must keep.
    retained: Vec<Variable>,
}

impl Lowering {
    pub fn new(module: Module, units: &[Unit], link: Link, is_o0: bool) -> Self {
        let is_pic = module.has_flag("PIC Level") && !module.has_flag("PIE Level");
        let image = if is_pic && link != Link::Executable { Image::Any } else { Image::Executable };
        let checks = ThreadChecks::new(module, units, image, is_o0);
        let need_no_restoring = context::need_no_restoring(units);
        Self {
            module,
            image,
            is_o0,
            checks,
            need_no_restoring,
            mode: Mode::COUNT,
            retained: Vec::new(),
        }
    }

    /// `functions` are those of the unit that have markers.
    pub fn lower(&mut self, unit: &Unit, functions: &[Function]) -> Result<(), String> {
        let (mode, target) = (unit.map.mode, target::of(unit.processor));
        let symbols = UnitSymbols::new(self.module, unit)?;
        let sampler = mode.samples().then(|| SampleLowering::new(&symbols, target, self.image));
        let counting = mode.counts().then(|| CountLowering::new(&symbols, target, self.image));
        let tracer = mode.traces().then(|| TraceLowering::new(&symbols));
        let contexts = ContextLowering { symbols: &symbols, target, image: self.image };
        for &function in functions {
            let is_optimized = !self.is_o0 && !function.has("optnone");
            let owned = (is_optimized && mode.counts()).then(|| function.analyze());
            let (analyses, node) = (owned.as_ref(), unit.nodes.get(&function));
            // All is planned first, because the code that is put in would look like calls.
            let polls = sampler.as_ref().map(|it| (it, it.plan(function, analyses)));
            let in_context = node.map(|node| contexts.plan(function, node, analyses));
            let flat = counting.as_ref().filter(|_| node.is_none());
            let flat = flat.map(|it| (it, it.plan(function, analyses, self.checks.of(function))));
            drop(owned);
            if is_optimized {
                wide_constants::pin_wide_constants(function, target);
            }
            // Polls come last, since the entry's may be what other code is to go before.
            flat.into_iter().for_each(|(counting, plan)| counting.lower(plan));
            let restores_site = !self.need_no_restoring.contains(&function);
            let node = in_context.map(|plan| contexts.lower(function, plan, restores_site));
            polls.into_iter().for_each(|(sampler, plan)| sampler.lower(function, plan, node));
            tracer.iter().for_each(|tracer| tracer.lower(function));
            effects::admit_side_effects(function);
        }
        self.retained.extend(counting.map(|counting| counting.descriptor));
        self.retained.extend(tracer.map(|tracer| tracer.descriptor));
        self.mode = mode;
        Ok(())
    }

    pub fn finish(mut self) {
        let hooks = [
            (self.mode.samples(), CONSTRUCTORS, symbol!(sample_start)),
            (self.mode.samples(), DESTRUCTORS, symbol!(sample_finish)),
            (self.mode.traces(), CONSTRUCTORS, symbol!(trace_start)),
        ];
        for (_, section, symbol) in hooks.into_iter().filter(|hook| hook.0) {
            let (hook, storage) = (self.module.runtime_symbol(symbol), Storage::Section(section));
            self.retained.push(self.module.define("__pathprof_hook", hook, storage));
        }
        if self.mode.has_contexts() && self.image == Image::Executable {
            self.retained.push(context::define_arena(self.module));
        }
        self.module.retain(&self.retained);
        marker::remove_declarations(self.module);
    }
}
