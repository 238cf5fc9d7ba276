//! Turns each entry and path marker into a call that hands its event to the tracing runtime.

use pathprof_abi::symbol;
use pathprof_abi::trace::TracedModule;
use pathprof_options::Link;

use super::access::{may_be_library, thread_local};
use super::descriptor::{CONSTRUCTORS, EmbeddedMap};
use crate::ir::marker::{self, Marker};
use crate::llvm::{Builder, Constant, Function, Type, Value};

pub struct Tracer {
    ticket: Value,
    descriptor: Value,
    on_entry: Function,
    on_path: Function,
}

impl Tracer {
    /// Adds the module's [`TracedModule`]. It has a section of its own, so it makes no profile.
    pub fn new(map: &EmbeddedMap, link: Link) -> Self {
        let (module, zero) = (map.module, map.module.word(0));
        let fields: [Constant; size_of::<TracedModule>() / 8] =
            [map.build, map.bytes, map.length, zero];
        let descriptor = map.describe(symbol!(traced_section), &fields).value();
        map.add_hook(CONSTRUCTORS, symbol!(trace_start));
        // Even one word of static TLS would stop some libraries from loading.
        let ticket = if may_be_library(module, link) {
            module.null().value()
        } else {
            module.define_shared(symbol!(trace_ticket), zero, thread_local(link)).value()
        };
        let parameters = [Type::Pointer, Type::Pointer, Type::WORD, Type::WORD];
        let on_entry = module.runtime_function(symbol!(trace_entry), &parameters[..3]);
        let on_path = module.runtime_function(symbol!(trace_path), &parameters);
        [on_entry, on_path].iter().for_each(|each| each.add_attributes(&["nounwind"]));
        Self { ticket, descriptor, on_entry, on_path }
    }

    pub fn lower(&self, function: Function) {
        let Self { ticket, descriptor, on_entry, on_path } = *self;
        for (call, marker) in marker::collect(function.instructions()) {
            let (callee, arguments): (_, &[Value]) = match marker {
                Marker::Entry { function } => (on_entry, &[ticket, descriptor, function]),
                Marker::Path { function, number } => {
                    (on_path, &[ticket, descriptor, function, number])
                }
                _ => continue,
            };
            Builder::before(call).call(callee, arguments);
            call.erase();
        }
    }
}
