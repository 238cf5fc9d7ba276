//! `mode=trace`: each marker becomes a call that hands its event to the runtime.

use pathprof_abi::symbol;
use pathprof_abi::trace::TracedModule;
use pathprof_format::hash;
use pathprof_options::Link;

use super::access::may_be_library;
use crate::llvm::{Builder, Module, Storage, Type, Value};
use crate::marker::{self, Marker};
use crate::{descriptor, effects, tail_calls};

/// Adds the module's [`TracedModule`]. It has a section of its own, so it makes no profile.
pub fn embed(module: Module, map: &[u8]) {
    let fields: [Value; size_of::<TracedModule>() / 8] = [
        module.word(hash(map)),
        module.define("__pathprof_map", module.bytes(map), Storage::Constant),
        module.word(map.len() as u64),
        module.word(0),
    ];
    let section = Storage::Section(symbol!(traced_section));
    module.define(descriptor::PENDING, module.structure(&fields), section);
    // Before the program's own constructors, which may clear the environment or drop privileges.
    let start = module.runtime_function(symbol!(trace_start));
    module.define("__pathprof_hook", start, Storage::Section(".init_array.00051"));
}

pub fn is_traced(descriptor: Value) -> bool {
    descriptor.section() == symbol!(traced_section).as_bytes()
}

pub fn lower(module: Module, descriptor: Value, link: Link) {
    // Even one word of static TLS would stop some libraries from loading.
    let ticket = if may_be_library(module, link) {
        module.null()
    } else {
        module.shared_thread_local(symbol!(trace_ticket), module.word(0), link == Link::Executable)
    };
    let parameters = [Type::Pointer, Type::Pointer, Type::Word, Type::Word];
    let entry = module.runtime_call(symbol!(trace_entry), &parameters[..3]);
    let path = module.runtime_call(symbol!(trace_path), &parameters);
    for function in module.functions().into_iter().filter(|&function| marker::any_in(function)) {
        tail_calls::count_first(function, false);
        for call in function.instructions().collect::<Vec<_>>() {
            let (callee, arguments) = match Marker::of(call) {
                Some(Marker::Entry { function }) => (entry, vec![ticket, descriptor, function]),
                Some(Marker::Path { function, number }) => {
                    (path, vec![ticket, descriptor, function, number])
                }
                _ => continue,
            };
            Builder::before(call).call(callee, &arguments);
            call.erase();
        }
        effects::admit_side_effects(function);
    }
    marker::remove_declarations(module);
}
