//! The last stage: embeds the map, and turns markers into code for each thing that the mode records.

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
    /// That of the units so far.
    mode: Mode,
    /// What only the runtime refers to, and the linker must keep.
    retained: Vec<Variable>,
}

impl Lowering {
    pub fn new(module: Module, link: Link, is_o0: bool) -> Self {
        let is_pic = module.has_flag("PIC Level") && !module.has_flag("PIE Level");
        let image = if is_pic && link != Link::Executable { Image::Any } else { Image::Executable };
        let checks = ThreadChecks::new(module, image, is_o0);
        Self { module, image, is_o0, checks, mode: Mode::COUNT, retained: Vec::new() }
    }

    /// `functions` are those of the unit that have markers.
    pub fn lower(&mut self, unit: &Unit, functions: &[Function]) -> Result<(), String> {
        let (mode, target) = (unit.map.mode, target::of(unit.processor));
        let symbols = UnitSymbols::new(self.module, unit)?;
        let sampler = mode.samples().then(|| SampleLowering::new(&symbols, target, self.image));
        let counting = mode.counts().then(|| CountLowering::new(&symbols, target, self.image));
        let tracer = mode.traces().then(|| TraceLowering::new(&symbols));
        for &function in functions {
            let is_optimized = !self.is_o0 && !function.has("optnone");
            let analyses = (is_optimized && mode.counts()).then(|| function.analyze());
            // All is planned first, because the code that is put in would look like calls.
            let polls = sampler.as_ref().map(|it| (it, it.plan(function, analyses.as_ref())));
            let check = self.checks.of(function);
            let counts =
                counting.as_ref().map(|it| (it, it.plan(function, analyses.as_ref(), check)));
            drop(analyses);
            if is_optimized {
                wide_constants::pin_wide_constants(function, target);
            }
            // The entry's poll may be what the check goes before.
            counts.into_iter().for_each(|(counting, plan)| counting.lower(plan));
            polls.into_iter().for_each(|(sampler, plan)| sampler.lower(function, plan));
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
        self.module.retain(&self.retained);
        marker::remove_declarations(self.module);
    }
}
