//! Turns each entry and path marker into a poll of the thread's sample flag.
//!
//! ```text
//! path(%f, %n)   =>   if (stack pointer >= *flag) thunk(%f, %n)
//! ```
//!
//! The flag is set low when a sample is due, so the first path to end after that is charged.

use pathprof_abi::sample::ENTRY;
use pathprof_abi::symbol;
use pathprof_options::Link;
use rustc_hash::{FxHashMap, FxHashSet};

use super::access::thread_local;
use super::descriptor::{CONSTRUCTORS, DESTRUCTORS, EmbeddedMap};
use crate::ir::Preheaders;
use crate::ir::marker::{self, Marker};
use crate::llvm::{Builder, Function, Instruction, Opcode, Storage, Type, Value};
use crate::target::{Poll, Target};

/// Each level of inlining takes a byte of the frame. Deeper ones share the last.
const DEEPEST: u64 = 127;

pub struct Sampler {
    target: &'static dyn Target,
    /// The thread-local that points to the flag.
    flag_pointer: Value,
    /// Adds what is the same for the whole module to a poll, so that each site stays small.
    thunk: Value,
}

impl Sampler {
    /// Adds what the runtime needs to name a sampled path, and has it started and stopped.
    pub fn new(map: &EmbeddedMap, target: &'static dyn Target, link: Link) -> Self {
        let module = map.module;
        let keys = map.map.functions.iter().map(|function| module.word(function.key));
        let keys = module.structure(&[map.build].into_iter().chain(keys).collect::<Vec<_>>());
        let keys = module.define("__pathprof_keys", keys, Storage::Section("pathprof_keys"));
        map.add_hook(CONSTRUCTORS, symbol!(sample_start));
        map.add_hook(DESTRUCTORS, symbol!(sample_finish));
        let unwatched = module.runtime_function(symbol!(sample_first_flag), &[]).constant();
        let pointer = module.define_shared(symbol!(sample_flag), unwatched, thread_local(link));
        let body = module.define_naked("__pathprof_visit");
        target.poll_thunk(&Builder::before(body), keys.value());
        Self { target, flag_pointer: pointer.value(), thunk: body.function().value() }
    }

    pub fn lower(&self, function: Function, preheaders: &Preheaders) {
        let depths = inlining_depths(function);
        let deepest = depths.values().copied().max().unwrap_or(0);
        // Inlined functions share a stack pointer, so they take positions inside the frame. A
        // coroutine's slots would move to the heap. An array would bring in the stack protector.
        let positions = (deepest > 0 && !function.has("presplitcoroutine"))
            .then(|| Builder::at_start(function).stack_slot(Type::Int(8 * (deepest as u32 + 1))));
        let find_flag = |at| Builder::before(at).load_volatile(Type::Pointer, self.flag_pointer);
        let mut loop_flags = FxHashMap::default();
        for (call, marker) in marker::collect(function.instructions()) {
            let builder = Builder::before(call);
            let (function, number) = match marker {
                Marker::Entry { .. } => (builder.word(ENTRY as u64), builder.word(0)),
                Marker::Path { function, number } => (function, number),
                _ => continue,
            };
            let depth = depths.get(&call).copied().unwrap_or(0);
            let position = positions.map(|first| builder.field(first, (deepest - depth) as usize));
            let flag = match preheaders.of(call) {
                Some(jump) => *loop_flags.entry(jump).or_insert_with(|| find_flag(jump)),
                None => find_flag(call),
            };
            let path = split_sum(number).unwrap_or((number, 0));
            self.target.poll(&builder, Poll { flag, position, thunk: self.thunk, function, path });
            call.erase();
        }
    }
}

fn split_sum(number: Value) -> Option<(Value, i32)> {
    let sum = number.as_op(Opcode::ADD)?;
    Some((sum.operand(0), sum.operand(1).as_integer()?.try_into().ok()?))
}

/// One inlined call that is in progress.
struct InlinedCall {
    function: Option<i64>,
    caller: Option<usize>,
    depth: u64,
}

/// For each entry and path marker, a depth that is greater in a callee than in its caller.
///
/// No marker says that a function has returned. That shows when one of an outer function follows,
/// so a call may seem to be inside the one before it, which does no harm.
fn inlining_depths(function: Function) -> FxHashMap<Instruction, u64> {
    let (mut depths, mut calls) = (FxHashMap::default(), Vec::<InlinedCall>::new());
    let entry = function.entry();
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
                    calls.push(InlinedCall {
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
        let unseen = block.successors().filter(|&next| seen.insert(next));
        waiting.extend(unseen.map(|next| (next, innermost)));
    }
    depths
}
