//! The code that counts one path.

use pathprof_abi::{symbol, table};
use pathprof_format::map::CounterTable;

use crate::arch::{add_to_counter, call_runtime};
use crate::llvm::{Builder, Predicate, Type, Value};

/// 2^32 over the golden ratio, which spreads the arithmetic progressions that path numbers form.
const MULTIPLIER: u64 = 0x9e37_79b9;

pub fn in_array(marker: Value, slab: Value, word: Value, amount: Value) {
    let builder = Builder::before(marker);
    add_to_counter(&builder, builder.element(Type::Word, slab, word), amount);
}

/// Tries the key's first slot inline, and leaves the rest to the runtime.
pub fn in_table(marker: Value, slab: Value, table: CounterTable, key: Value) {
    let builder = Builder::before(marker);
    // Hashing only the low half saves two instructions. Keys that it cannot tell apart are rare,
    // and merely take the slower way.
    let half = |value| builder.module.integer(Type::Half, value);
    let mixed = builder.multiply(builder.resize(key, Type::Half), half(MULTIPLIER));
    let slot = builder.shift_right(mixed, half(32 - u64::from(table.bits)));
    let slot = builder.resize(slot, Type::Word);
    // Computed anew in each block, so that it folds into the instruction that uses it.
    let word_at = |builder: &Builder, first: u64| {
        builder.element(Type::Word, slab, builder.plus(slot, first))
    };
    let (first_key, slots) = (table.first_word + 1, table::slots(table.bits));
    let held = builder.load(Type::Word, word_at(&builder, first_key));
    let is_missing = builder.compare(Predicate::LLVMIntNE, held, key);
    let (miss, hit) = builder.rarely_or_else(is_missing);
    add_to_counter(&hit, word_at(&hit, first_key + slots), hit.word(1));
    let overflow = miss.element(Type::Word, slab, miss.word(table.first_word));
    let fields = [miss.word(8 * slots), word_at(&miss, first_key), key, overflow];
    call_runtime(&miss, symbol!(count_missed), &fields);
}
