//! What is known of a module from when it is instrumented until it is lowered.

use pathprof_format::layout::SlabLayout;
use pathprof_profile::map::ModuleMap;
use pathprof_toolchain::Processor;

pub struct ModuleState {
    /// It can still gain counters. Lowering encodes it.
    pub map: ModuleMap,
    /// The counters that instrumenting gave out, which are those that name a single path.
    pub layout: SlabLayout,
    pub processor: Processor,
}
