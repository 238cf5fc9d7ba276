//! `mode=sample`: looks at the thread's bell at each function entry and path end.
//! [`pathprof_abi::sample`] describes the runtime's side.

use pathprof_abi::sample::ENTRY;
use pathprof_abi::symbol;
use pathprof_options::Link;
use pathprof_profile::map::ModuleMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::arch;
use crate::llvm::{Builder, Module, Opcode, Storage, Type, Value};
use crate::marker::Marker;

/// Only a sampled module has this global.
const KEYS: &str = "pathprof.keys";
/// Each level of inlining takes a byte of the frame. Deeper ones share the last.
const DEEPEST: u64 = 127;

/// Adds what the runtime needs to name a sampled path, and has it started and stopped.
pub fn embed(module: Module, build: u64, map: &ModuleMap) {
    let keys = map.functions.iter().map(|function| function.key);
    let words: Vec<_> = [build].into_iter().chain(keys).map(|word| module.word(word)).collect();
    module.define(KEYS, module.structure(&words), Storage::Section("pathprof_keys"));
    // Just inside the runtime's own constructor and destructor.
    for (function, section) in [
        (symbol!(sample_start), ".init_array.00051"),
        (symbol!(sample_finish), ".fini_array.00051"),
    ] {
        module.define(
            "__pathprof_hook",
            module.runtime_function(function),
            Storage::Section(section),
        );
    }
}

pub struct Sampler {
    bell: Value,
    /// Adds what is the same for the whole module to a visit, so that each site stays small.
    thunk: Value,
}

impl Sampler {
    /// `None` unless the module is sampled.
    pub fn new(module: Module, link: Link) -> Option<Self> {
        let keys = module.global(KEYS)?;
        keys.rename("__pathprof_keys");
        let unwatched = module.runtime_function(symbol!(sample_unwatched));
        let bell =
            module.shared_thread_local(symbol!(sample_bell), unwatched, link == Link::Executable);
        let (thunk, body) = module.naked_function("__pathprof_visit");
        arch::forward_visit(&Builder::before(body), keys);
        Some(Self { bell, thunk })
    }

    /// Adds a check before each of the function's entry and path markers, and leaves the markers.
    /// For a marker in a loop without calls, `preheaders` gives a place to find the bell just once.
    pub fn lower(&self, function: Value, preheaders: &FxHashMap<Value, Value>) {
        let depths = inlining_depths(function);
        let deepest = depths.values().copied().max().unwrap_or(0);
        // Inlined functions share a stack pointer, so they take positions inside the frame. A
        // coroutine's slots would move to the heap.
        let positions = (deepest > 0 && !function.has("presplitcoroutine"))
            .then(|| Builder::at_start(function).stack_bytes(deepest as u32 + 1));
        let find_bell = |before| Builder::before(before).load_volatile(Type::Pointer, self.bell);
        let mut loop_bells = FxHashMap::default();
        for call in function.instructions().collect::<Vec<_>>() {
            let builder = Builder::before(call);
            let (index, number) = match Marker::of(call) {
                Some(Marker::Entry { .. }) => (builder.word(ENTRY as u64), builder.word(0)),
                Some(Marker::Path { function, number }) => (function, number),
                _ => continue,
            };
            let depth = depths.get(&call).copied().unwrap_or(0);
            let position = positions.map(|first| builder.field(first, (deepest - depth) as usize));
            let bell = match preheaders.get(&call) {
                Some(&jump) => *loop_bells.entry(jump).or_insert_with(|| find_bell(jump)),
                None => find_bell(call),
            };
            arch::check_bell(&builder, bell, position, self.thunk, index, split_sum(number));
            call.erase();
        }
    }
}

/// A path's number as a value and a constant, so that they are added only when a sample is due.
fn split_sum(number: Value) -> (Value, i32) {
    let constant = || i32::try_from(number.operand(1).as_integer()?).ok();
    match number.is(Opcode::LLVMAdd).then(constant).flatten() {
        Some(constant) => (number.operand(0), constant),
        None => (number, 0),
    }
}

/// One inlined call that is in progress.
struct Call {
    function: Option<i64>,
    caller: Option<usize>,
    depth: u64,
}

/// For each entry and path marker, a depth that is greater in a callee than in its caller.
///
/// No marker says that a function has returned. That shows when one of an outer function follows,
/// so a call may seem to be inside the one before it, which does no harm.
fn inlining_depths(function: Value) -> FxHashMap<Value, u64> {
    let (mut depths, mut calls) = (FxHashMap::default(), Vec::<Call>::new());
    let entry = function.blocks().next().expect("a function has an entry");
    let (mut seen, mut waiting) = (FxHashSet::from_iter([entry]), vec![(entry, None)]);
    while let Some((block, mut innermost)) = waiting.pop() {
        for instruction in block.instructions() {
            match Marker::of(instruction) {
                Some(Marker::Entry { function }) => {
                    let depth = innermost.map_or(0, |at: usize| calls[at].depth + 1);
                    let caller = if depth > DEEPEST {
                        innermost.and_then(|at| calls[at].caller)
                    } else {
                        innermost
                    };
                    calls.push(Call {
                        function: function.as_integer(),
                        caller,
                        depth: depth.min(DEEPEST),
                    });
                    innermost = Some(calls.len() - 1);
                }
                Some(Marker::Path { function, .. }) => {
                    let mut outwards = std::iter::successors(innermost, |&at| calls[at].caller);
                    let own = outwards.find(|&at| calls[at].function == function.as_integer());
                    innermost = own.or(innermost);
                }
                _ => continue,
            }
            depths.insert(instruction, innermost.map_or(0, |at| calls[at].depth));
        }
        let unseen = block.terminator().successors().filter(|&next| seen.insert(next));
        waiting.extend(unseen.map(|next| (next, innermost)));
    }
    depths
}
