//! Turns each entry and path marker into a call that hands its event to the tracing runtime.
//!
//! ```text
//! entry(%f)      =>   call @trace_entry(@module, %f)
//! path(%f, %n)   =>   call @trace_path(@module, %f, %n)
//! ```
//!
//! The calls stand where the markers did, so the events keep their order.

use pathprof_abi::symbol;
use pathprof_abi::trace::TracedModule;

use super::symbols::UnitSymbols;
use crate::ir::marker::{self, Marker};
use crate::llvm::{Builder, Constant, Function, Storage, Value, Variable};

pub struct TraceLowering {
    /// A [`TracedModule`]. It has a section of its own, so it makes no profile.
    pub descriptor: Variable,
}

impl TraceLowering {
    pub fn new(symbols: &UnitSymbols) -> Self {
        let module = symbols.module;
        let [build, length, zero] =
            [symbols.build, symbols.encoded.len() as u64, 0].map(|each| module.word(each));
        let fields: [Constant; size_of::<TracedModule>() / 8] =
            [build, symbols.define_map(), length, zero];
        let storage = Storage::Section(symbol!(traced_section));
        Self { descriptor: symbols.define("__pathprof_module", module.structure(&fields), storage) }
    }

    pub fn lower(&self, function: Function) {
        let descriptor = self.descriptor.value();
        for (call, marker) in marker::collect(function.instructions()) {
            let (callee, arguments): (_, &[Value]) = match marker {
                Marker::Entry { function } => (symbol!(trace_entry), &[descriptor, function]),
                Marker::Path { function, number } => {
                    (symbol!(trace_path), &[descriptor, function, number])
                }
                _ => continue,
            };
            let builder = Builder::before(call);
            builder.call(builder.module.runtime_symbol(callee).value(), arguments);
            call.erase();
        }
    }
}
