//! The few instructions that IR cannot express, with one file for each processor.
//!
//! Thread-locals are reached in assembly too, so that no flag, such as `-femulated-tls`, moves them.

mod x86_64;

use pathprof_profile::map::CounterTable;
use pathprof_toolchain::Processor;

use crate::llvm::{Builder, Instruction, Value};

pub fn of(processor: Processor) -> &'static dyn Target {
    match processor {
        Processor::X86_64 => &x86_64::X86_64,
    }
}

/// What the code will be linked into.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Image {
    /// Its thread-locals are at offsets that the linker knows.
    Executable,
    /// It may be a library, whose runtime finds the offsets when it is loaded.
    Any,
}

/// A unit's part of the counters' section.
#[derive(Clone, Copy)]
pub struct Counters {
    pub array: Value,
    /// Whether it has [`Target::counter_alignment`].
    pub is_aligned: bool,
    pub image: Image,
}

/// One test of whether a sample is due. [`pathprof_abi::sample`] describes the runtime's side.
pub struct Poll {
    /// What [`Target::load_sample_word`] gave.
    pub sample_word: Value,
    /// What to compare with the flag in place of the stack pointer.
    pub position: Option<Value>,
    pub thunk: Value,
    pub function: Value,
    /// The path number is their sum, which is computed only when a sample is due.
    pub path: (Value, i32),
    /// The frame's node, which goes in the high half of `function`.
    pub node: Option<Value>,
}

/// A frame's place in the calling context tree.
pub struct Entered {
    pub node: Value,
    /// Of the node, in the thread's context slab.
    pub address: Value,
    /// The instruction that finds them.
    pub first: Instruction,
}

/// Where these call the runtime, the compiler sees no call, so nothing is spilled for it.
pub trait Target {
    /// The alignment with which a check is cheapest.
    fn counter_alignment(&self) -> u32;

    /// The address of the thread's copy of the counters. If it `checks`, a new thread is attached.
    fn load_slab(&self, builder: &Builder, counters: Counters, checks: bool) -> Value;

    /// Attaches a new thread, in an executable.
    fn check_thread(&self, builder: &Builder);

    /// Adds so that no signal handler can run between the load and the store, at every `-O`.
    fn add_to_counter(&self, builder: &Builder, counter: Value, amount: Value);

    /// Tries a key's first slot, and leaves the rest to the runtime. As branches in the IR this
    /// would be three more blocks for each place that hashes, and slow to compile. Misses can be
    /// frequent, so a signal handler must be able to unwind from any instruction of one.
    fn add_to_table(&self, builder: &Builder, slab: Value, table: CounterTable, key: Value);

    /// Finds the node that the site leads to. If it lacks this `id`, the runtime is asked for the
    /// one that fits `description`.
    fn enter_context(
        &self,
        builder: &Builder,
        image: Image,
        description: Value,
        id: u64,
    ) -> Entered;

    fn load_node_address(&self, builder: &Builder, image: Image, node: Value) -> Value;

    fn load_site(&self, builder: &Builder) -> Value;

    /// Stores `value + addend`, wrapping.
    fn store_site(&self, builder: &Builder, value: Value, addend: u64);

    /// Loads a word just here, out of the code generator's sight.
    fn load_constant(&self, builder: &Builder, constant: Value) -> Value;

    fn load_sample_word(&self, builder: &Builder, image: Image) -> Value;

    /// Calls the thunk with the end of a poll frame, unless the position is below the flag.
    fn poll(&self, builder: &Builder, poll: Poll);

    /// The whole body of a unit's thunk, which completes the frame and keeps every register.
    fn poll_thunk(&self, builder: &Builder, keys: Value);
}
