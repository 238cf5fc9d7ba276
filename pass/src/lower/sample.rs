//! Turns each entry and path marker into a poll of the thread's sample flag.
//!
//! ```text
//! path(%f, %n)   =>   if (stack pointer >= *flag) thunk(%f, %n)
//! ```
//!
//! The flag is set low when a sample is due, so the first path to end after that is charged.

use pathprof_abi::sample::{AT_CALL, ENTRY};
use rustc_hash::{FxHashMap, FxHashSet};

use super::placement::{Effect, Placement};
use super::symbols::UnitSymbols;
use crate::ir::Marker;
use crate::ir::effects::may_leave;
use crate::llvm::{Analyses, Builder, Function, Instruction, Opcode, Storage, Type, Value};
use crate::target::{Image, Poll, Target};

/// Each level of inlining takes a byte of the frame. Deeper ones share the last.
const DEEPEST: u64 = 127;

pub struct SampleLowering {
    target: &'static dyn Target,
    image: Image,
    /// Adds what is the same for the whole unit to a poll, so that each site stays small.
    thunk: Value,
}

impl SampleLowering {
    /// Adds what the runtime needs to name a sampled path.
    pub fn new(symbols: &UnitSymbols, target: &'static dyn Target, image: Image) -> Self {
        let module = symbols.module;
        let keys = symbols.map.functions.iter().map(|function| module.word(function.key));
        let keys = module
            .structure(&[module.word(symbols.build)].into_iter().chain(keys).collect::<Vec<_>>());
        let keys = symbols.define("__pathprof_keys", keys, Storage::Constant);
        let body = symbols.define_naked("__pathprof_poll");
        target.poll_thunk(&Builder::before(body), keys.value());
        Self { target, image, thunk: body.function().value() }
    }

    pub fn plan(&self, function: Function, analyses: Option<&Analyses>) -> Placement {
        let polls = |at| {
            matches!(
                Marker::of(at),
                Some(Marker::Entry { .. } | Marker::Path { .. } | Marker::AtCall { .. })
            )
        };
        // A thread's first poll gives it a flag. A loop that kept the word from before that would
        // call the runtime on every iteration.
        let has_loops = analyses.is_some_and(|analyses| analyses.loops().next().is_some());
        let first = function.instructions().find(|&at| polls(at)).filter(|_| has_loops);
        let effect = |at| Effect { uses: polls(at), kills: may_leave(at) || Some(at) == first };
        Placement::new(function, analyses, None, &effect)
    }

    /// `node` is the frame's, in a function that keeps contexts.
    pub fn lower(&self, function: Function, placement: Placement, node: Option<Value>) {
        let depths = inlining_depths(function);
        let deepest = depths.values().copied().max().unwrap_or(0);
        // Inlined functions share a stack pointer, so they take positions inside the frame. A
        // coroutine's slots would move to the heap. An array would bring in the stack protector.
        let positions = (deepest > 0 && !function.has("presplitcoroutine"))
            .then(|| Builder::at_start(function).stack_slot(Type::Int(8 * (deepest as u32 + 1))));
        let polls = placement.build(|builder, _| self.target.load_sample_word(builder, self.image));
        for (call, sample_word) in polls {
            let builder = Builder::before(call);
            let (function, number, node) = match Marker::of(call) {
                Some(Marker::Path { function, number }) => (function, number, node),
                Some(Marker::AtCall { call }) => (builder.word(AT_CALL as u64), call, None),
                _ => (builder.word(ENTRY as u64), builder.word(0), None),
            };
            let depth = depths.get(&call).copied().unwrap_or(0);
            let position = positions.map(|first| builder.field(first, (deepest - depth) as usize));
            let path = split_sum(number).unwrap_or((number, 0));
            self.target.poll(
                &builder,
                Poll { sample_word, position, thunk: self.thunk, function, path, node },
            );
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
