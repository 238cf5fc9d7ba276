//! All of the pass that depends on the processor: the few instructions that IR cannot express.

use pathprof_abi::link::RED_ZONE;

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

/// Calls the runtime with a structure of words. The compiler sees no call, so a leaf function
/// still needs no frame and no register is spilled for it.
pub fn call_runtime(builder: &Builder, symbol: &str, fields: &[Value]) {
    let pushes: String = (1..=fields.len()).rev().map(|at| format!("pushq ${at}\n")).collect();
    let moved = RED_ZONE + 8 * fields.len();
    let text =
        format!("leaq -{RED_ZONE}(%rsp), %rsp\n{pushes}callq ${{0:P}}\nleaq {moved}(%rsp), %rsp");
    let kinds = fields.iter().map(|field| if field.as_integer().is_some() { "er," } else { "r," });
    let constraints = format!("X,{}~{{memory}},~{{flags}}", String::from_iter(kinds));
    let function = builder.module.runtime_function(symbol);
    let operands: Vec<_> =
        [function].iter().chain(fields).copied().map(AsmOperand::Value).collect();
    builder.assembly(&text, &constraints, &operands);
}
