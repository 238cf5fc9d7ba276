//! The few instructions that IR cannot express, with one file for each processor.

mod x86_64;

use pathprof_profile::map::CounterTable;
use pathprof_toolchain::Processor;

use crate::llvm::{Builder, Value};

pub fn of(processor: Processor) -> &'static dyn Target {
    match processor {
        Processor::X86_64 => &x86_64::X86_64,
    }
}

/// One test of whether a sample is due. [`pathprof_abi::sample`] describes the runtime's side.
pub struct Poll {
    /// The address of the thread's sample flag.
    pub flag: Value,
    /// What to compare with the flag in place of the stack pointer.
    pub position: Option<Value>,
    pub thunk: Value,
    pub function: Value,
    /// The path number is their sum, which is computed only when a sample is due.
    pub path: (Value, i32),
}

pub trait Target {
    /// Adds so that no signal handler can run between the load and the store, at every `-O`.
    fn add_to_counter(&self, builder: &Builder, counter: Value, amount: Value);

    /// Tries a key's first slot, and leaves the rest to the runtime. As branches in the IR this
    /// would be three more blocks for each place that hashes, and slow to compile. Misses can be
    /// frequent, so a signal handler must be able to unwind from any instruction of one.
    fn add_to_table(&self, builder: &Builder, slab: Value, table: CounterTable, key: Value);

    /// Calls the runtime with a structure of words, and if it `asks`, gives the pointer that is left
    /// in the last. The compiler sees no call, so a leaf needs no frame and nothing is spilled.
    fn call_runtime(&self, builder: &Builder, symbol: &str, fields: &[Value], asks: bool) -> Value;

    /// Loads the word at an offset from the thread pointer.
    fn load_thread_word(&self, builder: &Builder, offset: Value) -> Value;

    /// Calls the thunk with the end of a poll frame, unless the position is below the flag.
    fn poll(&self, builder: &Builder, poll: Poll);

    /// The whole body of a module's thunk, which completes the frame and keeps every register.
    fn poll_thunk(&self, builder: &Builder, keys: Value);
}
