//! The last stage: embeds the map, and turns markers into code for each thing that the mode records.

mod access;
mod count;
mod descriptor;
mod sample;
mod slab_loads;
mod trace;

use pathprof_options::Link;

use self::count::Counter;
use self::descriptor::EmbeddedMap;
use self::sample::Sampler;
use self::trace::Tracer;
use crate::ir::{ModuleState, Preheaders, effects};
use crate::llvm::{Function, Module};
use crate::target;

pub struct Lowering {
    counter: Option<Counter>,
    sampler: Option<Sampler>,
    tracer: Option<Tracer>,
}

impl Lowering {
    /// Adds the module's data. `functions` are those that have markers.
    pub fn new(module: Module, state: &ModuleState, link: Link, functions: &[Function]) -> Self {
        let (mode, target) = (state.map.mode, target::of(state.processor));
        let map = EmbeddedMap::new(module, &state.map);
        Self {
            sampler: mode.samples().then(|| Sampler::new(&map, target, link)),
            counter: mode.counts().then(|| Counter::new(&map, target, link, functions)),
            tracer: mode.traces().then(|| Tracer::new(&map, link)),
        }
    }

    pub fn lower(&self, function: Function, preheaders: &Preheaders) {
        self.sampler.iter().for_each(|sampler| sampler.lower(function, preheaders));
        self.tracer.iter().for_each(|tracer| tracer.lower(function));
        self.counter.iter().for_each(|counter| counter.lower(function, preheaders));
        effects::admit_side_effects(function);
    }
}
