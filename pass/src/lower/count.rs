//! Turns the markers that count into adds to the thread's slab.
//!
//! ```text
//!                     %slab = @counters + the thread's word, attaching first if that is 0
//! count(%w, %n)  =>   add %n to %slab[%w], in one instruction
//! ```
//!
//! No other thread writes the slab, and a signal handler cannot come between the load and the store
//! of one instruction, so no count is lost. [`pathprof_abi::link`] describes the runtime's side.

use pathprof_abi::link::ModuleDescriptor;
use pathprof_abi::symbol;

use super::placement::{Effect, Placement};
use super::symbols::UnitSymbols;
use super::thread_checks::ThreadCheck;
use crate::ir::Marker;
use crate::ir::effects::may_leave;
use crate::llvm::{
    Analyses, Builder, Constant, Function, Instruction, Storage, Type, Value, Variable,
};
use crate::target::{Counters, Image, Target};

/// A check is too large to repeat more often than this to save an instruction.
const MOST_CHECKED_LOADS: usize = 2;

pub struct CountLowering {
    target: &'static dyn Target,
    counters: Counters,
    pub descriptor: Variable,
}

pub struct CountPlan {
    placement: Placement,
    check: ThreadCheck,
}

impl CountLowering {
    pub fn new(symbols: &UnitSymbols, target: &'static dyn Target, image: Image) -> Self {
        let (module, words) = (symbols.module, symbols.map.slab_words);
        let storage = Storage::Zeros(symbol!(counters_section));
        let array = symbols.define("__pathprof_counters", module.zero_words(words.max(1)), storage);
        // Unoptimised code has a unit for each of very many tiny inline functions.
        let is_aligned = !symbols.is_shared();
        if is_aligned {
            array.set_alignment(target.counter_alignment());
        }

        let mut fields = [module.word(0); size_of::<ModuleDescriptor>() / 8];
        let storage = Storage::Section(symbol!(modules_section));
        let descriptor = symbols.define("__pathprof_module", module.structure(&fields), storage);
        let distance = |to: Constant| to.distance_from(descriptor.constant());
        fields = [
            module.word(symbols.build),
            distance(symbols.define_map()),
            module.word(symbols.encoded.len() as u64),
            distance(array.constant()),
            module.word(words),
            distance(module.runtime_symbol(symbol!(attach))),
        ];
        descriptor.set_initializer(module.structure(&fields));
        descriptor.set_constant();
        Self { target, counters: Counters { array: array.value(), is_aligned, image }, descriptor }
    }

    pub fn plan(&self, of: Function, analyses: Option<&Analyses>, check: ThreadCheck) -> CountPlan {
        if check != ThreadCheck::OnEntry {
            let placement = Placement::new(of, analyses, None, &slab_effect);
            let runs = |analyses: &Analyses| -> f64 {
                placement.loads.iter().map(|load| analyses.frequency(load.block())).sum()
            };
            if check != ThreadCheck::BeforeCounting
                || (placement.loads.len() <= MOST_CHECKED_LOADS
                    && analyses.is_some_and(|it| runs(it) < 1.01))
            {
                return CountPlan { placement, check };
            }
        }
        let start = Builder::at_start(of).position;
        CountPlan {
            placement: Placement::new(of, analyses, Some(start), &slab_effect),
            check: ThreadCheck::OnEntry,
        }
    }

    pub fn lower(&self, CountPlan { placement, check }: CountPlan) {
        let first = std::cell::Cell::new(None);
        let uses = placement.build(|builder, index| {
            let is_on_entry = check == ThreadCheck::OnEntry && index == 0;
            let checks = is_on_entry || !matches!(check, ThreadCheck::Never | ThreadCheck::OnEntry);
            let slab = self.target.load_slab(builder, self.counters, checks);
            if is_on_entry {
                first.set(slab.as_instruction());
            }
            slab
        });
        for (call, slab) in uses {
            let marker = Marker::of(call).expect("only markers use the slab");
            add_to_slab(self.target, &Builder::before(call), marker, slab);
            call.erase();
        }
        if let Some(unused) = first.get().filter(|load| load.users().next().is_none()) {
            self.target.check_thread(&Builder::before(unused));
            unused.erase();
        }
    }
}

pub fn slab_effect(at: Instruction) -> Effect {
    Effect { uses: Marker::of(at).is_some_and(Marker::uses_slab), kills: may_leave(at) }
}

pub fn add_to_slab(target: &dyn Target, builder: &Builder, marker: Marker, slab: Value) {
    match marker {
        Marker::Count { word, amount } => {
            target.add_to_counter(builder, builder.element(Type::WORD, slab, word), amount);
        }
        Marker::Hash { table, key } => target.add_to_table(builder, slab, table, key),
        _ => unreachable!("only markers that count use the slab"),
    }
}
