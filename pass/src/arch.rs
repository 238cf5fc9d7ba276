//! All of the pass that depends on the processor: the few instructions that IR cannot express.

use pathprof_abi::link::RED_ZONE;
use pathprof_abi::{symbol, table};
use pathprof_profile::map::CounterTable;

use crate::llvm::{AsmOperand, Builder, Value};

pub enum Target {
    Supported,
    /// The device half of an offloading build.
    Accelerator,
    Unsupported,
}

pub fn classify(triple: &str) -> Target {
    let is_x86_64_linux =
        triple.starts_with("x86_64") && triple.contains("linux") && !triple.ends_with("x32");
    if triple.is_empty() || is_x86_64_linux {
        Target::Supported
    } else if ["nvptx", "amdgcn", "r600", "spir"].iter().any(|gpu| triple.starts_with(gpu)) {
        Target::Accelerator
    } else {
        Target::Unsupported
    }
}

/// Adds to a counter in one instruction at every `-O`. A signal handler that ran between a load
/// and a store would lose its counts.
pub fn add_to_counter(builder: &Builder, counter: Value, amount: Value) {
    let counter = AsmOperand::Memory(counter);
    if amount.as_integer() == Some(1) {
        builder.assembly("incq $0", "=*m,*m,~{flags}", &[counter, counter]);
    } else {
        let operands = [counter, AsmOperand::Value(amount), counter];
        builder.assembly("addq $1, $0", "=*m,er,*m,~{flags}", &operands);
    }
}

/// Tries a key's first slot, and leaves the rest to the runtime. As branches in the IR this would
/// be three more blocks for each place that hashes, and slow to compile.
///
/// Misses can be frequent, so a signal handler must be able to unwind from any instruction of one.
/// The call therefore stays inside the function, and its arguments go in registers.
pub fn add_to_table(builder: &Builder, slab: Value, table: CounterTable, key: Value) {
    let (bits, multiplier) = (table.bits, table::MULTIPLIER);
    let keys = 8 * (table.first_word + 1);
    let (counts, shift) = (keys + 8 * table::slots(bits), 32 - bits);
    let label = ".Lpathprof_hit${:uid}";
    let text = format!(
        "imull $${multiplier}, ${{2:k}}, ${{0:k}}\nshrl $${shift}, ${{0:k}}\n\
         cmpq $2, {keys}($1,$0,8)\nje {label}\n\
         leaq {keys}($1,$0,8), $0\nleaq {bits}(,$0,8), $0\ncallq ${{3:P}}\njmp {label}_done\n\
         {label}:\nincq {counts}($1,$0,8)\n{label}_done:"
    );
    let missed = builder.module.runtime_function(symbol!(count_missed));
    let operands = [slab, key, missed].map(AsmOperand::Value);
    builder.calling_assembly(&text, "=&{r11},r,{r10},X,~{flags}", &operands);
}

/// Calls the runtime with a structure of words. The compiler sees no call, so a leaf function
/// still needs no frame and no register is spilled for it.
pub fn call_runtime(builder: &Builder, symbol: &str, fields: &[Value]) {
    call(builder, symbol, fields, false);
}

/// The same, for a call that leaves a pointer in the last field.
pub fn ask_runtime(builder: &Builder, symbol: &str, fields: &[Value]) -> Value {
    call(builder, symbol, fields, true)
}

fn call(builder: &Builder, symbol: &str, fields: &[Value], has_result: bool) -> Value {
    let (callee, bytes) = (usize::from(has_result), 8 * fields.len());
    let mut lines = vec![format!("leaq -{RED_ZONE}(%rsp), %rsp")];
    lines.extend((1..=fields.len()).rev().map(|at| format!("pushq ${}", callee + at)));
    lines.push(format!("callq ${{{callee}:P}}"));
    lines.extend(has_result.then(|| format!("movq {}(%rsp), $0", bytes - 8)));
    lines.push(format!("leaq {}(%rsp), %rsp", RED_ZONE + bytes));

    let mut constraints = if has_result { vec!["=r", "X"] } else { vec!["X"] };
    constraints.extend(fields.iter().map(|field| field.as_integer().map_or("r", |_| "er")));
    constraints.extend(["~{memory}", "~{flags}"]);
    let function = builder.module.runtime_function(symbol);
    let operands: Vec<_> =
        [function].iter().chain(fields).copied().map(AsmOperand::Value).collect();
    builder.assembly(&lines.join("\n"), &constraints.join(","), &operands)
}

/// Loads the word at an offset from the thread pointer.
pub fn load_thread_word(builder: &Builder, offset: Value) -> Value {
    const FS_SEGMENT: u16 = 257;
    builder.load_from_space(FS_SEGMENT, offset)
}

/// Calls `thunk` with the end of a [`pathprof_abi::sample::Visit`] unless `position`, or else the
/// stack pointer, is below the bell. The call is out of line, so this costs one fused instruction.
pub fn check_bell(
    builder: &Builder,
    bell: Value,
    position: Option<Value>,
    thunk: Value,
    function: Value,
    (path, addend): (Value, i32),
) {
    let (compared, restore) = match position {
        Some(_) => ("$4", String::new()),
        None => ("%rsp", format!("addq $${RED_ZONE}, (%rsp)\n")),
    };
    let add = if addend == 0 { String::new() } else { format!("addq $${addend}, (%rsp)\n") };
    let label = ".Lpathprof_bell${:uid}";
    let text = format!(
        "cmpq $0, {compared}\njae {label}\n{label}_back:\n\
         .subsection 1\n{label}:\n\
         leaq -{RED_ZONE}(%rsp), %rsp\npushq {compared}\n{restore}pushq $3\n{add}pushq $2\n\
         callq ${{1:P}}\nleaq {}(%rsp), %rsp\njmp {label}_back\n.previous",
        RED_ZONE + 24
    );
    let values = [thunk, function, path].into_iter().chain(position).map(AsmOperand::Value);
    let operands: Vec<_> = [AsmOperand::Memory(bell)].into_iter().chain(values).collect();
    let kind = |value: Value| if value.as_integer().is_some() { "er" } else { "r" };
    let last = if position.is_some() { "r," } else { "" };
    let constraints = format!("*m,X,{},{},{last}~{{flags}}", kind(function), kind(path));
    builder.assembly(&text, &constraints, &operands);
}

/// The whole body of a module's thunk, which completes the visit and keeps every register.
pub fn forward_visit(builder: &Builder, keys: Value) {
    let text = concat!(
        "pushq %rax\nleaq ${0:c}(%rip), %rax\npushq %rax\n",
        "movq ",
        symbol!(sample_bell),
        "@GOTTPOFF(%rip), %rax\naddq %fs:0, %rax\npushq %rax\n",
        "callq ${1:P}\nmovq 16(%rsp), %rax\naddq $$24, %rsp\nretq"
    );
    let visit = builder.module.runtime_function(symbol!(sample_visit));
    builder.assembly(text, "i,X", &[keys, visit].map(AsmOperand::Value));
}
