//! Turns the markers that count into adds to the thread's slab.
//!
//! ```text
//!                     entry: if (!attachment.is_attached) attach(module)
//! count(%w, %n)  =>          %slab = load attachment.slab
//!                            add %n to %slab[%w], in one instruction
//! ```
//!
//! No other thread writes the slab, and a signal handler cannot come between the load and the store
//! of one instruction, so no count is lost.

use pathprof_options::Link;
use rustc_hash::{FxHashMap, FxHashSet};

use super::access::SlabAccess;
use super::descriptor::EmbeddedMap;
use super::slab_loads::place_slab_loads;
use crate::ir::{Marker, Preheaders};
use crate::llvm::{Builder, Call, Function, Type};
use crate::target::Target;

pub struct Counter {
    target: &'static dyn Target,
    access: SlabAccess,
    /// The functions that count, and so attach the thread before they call anything.
    attaching: FxHashSet<Function>,
}

impl Counter {
    pub fn new(
        map: &EmbeddedMap,
        target: &'static dyn Target,
        link: Link,
        functions: &[Function],
    ) -> Self {
        let counts =
            |of: &Function| of.instructions().filter_map(Marker::of).any(Marker::uses_slab);
        let attaching = functions.iter().copied().filter(counts).collect();
        Self { target, access: SlabAccess::new(map, target, link), attaching }
    }

    pub fn lower(&self, function: Function, preheaders: &Preheaders) {
        let loads = place_slab_loads(function, preheaders);
        let start = Builder::at_start(function);
        // A coroutine may wake on any thread, so each of its counts finds the slab for itself.
        let attachment = (!function.has("presplitcoroutine") && !loads.is_empty())
            .then(|| self.access.attachment(start, !self.has_attached_callers(function)));
        let mut slabs = FxHashMap::default();
        for &(_, load) in &loads {
            slabs.entry(load).or_insert_with(|| {
                let attach_here = || self.access.attachment(Builder::before(load), true);
                let attachment = attachment.unwrap_or_else(attach_here);
                self.access.slab(&Builder::before(load), attachment)
            });
        }
        for (call, load) in loads {
            let (builder, slab) = (&Builder::before(call), slabs[&load]);
            match Marker::of(call) {
                Some(Marker::Count { word, amount }) => {
                    let counter = builder.element(Type::WORD, slab, word);
                    self.target.add_to_counter(builder, counter, amount);
                }
                Some(Marker::Hash { table, key }) => {
                    self.target.add_to_table(builder, slab, table, key);
                }
                _ => unreachable!("only markers that count load the slab"),
            }
            call.erase();
        }
    }

    /// Whether every call of the function comes from code that has already attached the thread.
    fn has_attached_callers(&self, function: Function) -> bool {
        let is_attached = |call: Call| {
            call.callee() == function.value()
                && call.operands().filter(|&operand| operand == function.value()).count() == 1
                && self.attaching.contains(&call.function())
                && !call.function().has("presplitcoroutine")
        };
        function.is_local() && function.users().all(|user| user.as_call().is_some_and(is_attached))
    }
}
