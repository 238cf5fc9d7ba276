//! x86-64, in AT&T syntax.

use pathprof_abi::{symbol, table};
use pathprof_profile::map::CounterTable;

use super::{Poll, Target};
use crate::llvm::{AsmOperand, Builder, Value};

/// The bytes below the stack pointer that a leaf may be using, which a hidden call must step over.
const RED_ZONE: usize = 128;
/// LLVM's address space for `%fs`.
const FS_SEGMENT: u32 = 257;

pub struct X86_64;

fn register_or_immediate(value: &Value) -> &'static str {
    if value.as_integer().is_some() { "er" } else { "r" }
}

impl Target for X86_64 {
    fn add_to_counter(&self, builder: &Builder, counter: Value, amount: Value) {
        let counter = AsmOperand::Memory(counter);
        if amount.as_integer() == Some(1) {
            builder.assembly("incq $0", "=*m,*m,~{flags}", &[counter, counter], false);
        } else {
            let operands = [counter, AsmOperand::Value(amount), counter];
            builder.assembly("addq $1, $0", "=*m,er,*m,~{flags}", &operands, false);
        }
    }

    /// The call for a miss stays inside the function, and its arguments go in registers.
    fn add_to_table(&self, builder: &Builder, slab: Value, table: CounterTable, key: Value) {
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
        let missed = builder.module.runtime_function(symbol!(count_missed), &[]).value();
        let operands = [slab, key, missed].map(AsmOperand::Value);
        builder.assembly(&text, "=&{r11},r,{r10},X,~{flags}", &operands, true);
    }

    fn call_runtime(&self, builder: &Builder, symbol: &str, fields: &[Value], asks: bool) -> Value {
        let (callee, bytes) = (usize::from(asks), 8 * fields.len());
        let mut lines = vec![format!("leaq -{RED_ZONE}(%rsp), %rsp")];
        lines.extend((1..=fields.len()).rev().map(|at| format!("pushq ${}", callee + at)));
        lines.push(format!("callq ${{{callee}:P}}"));
        lines.extend(asks.then(|| format!("movq {}(%rsp), $0", bytes - 8)));
        lines.push(format!("leaq {}(%rsp), %rsp", RED_ZONE + bytes));

        let mut constraints = if asks { vec!["=r", "X"] } else { vec!["X"] };
        constraints.extend(fields.iter().map(register_or_immediate));
        constraints.extend(["~{memory}", "~{flags}"]);
        let function = builder.module.runtime_function(symbol, &[]).value();
        let operands: Vec<_> =
            [function].iter().chain(fields).copied().map(AsmOperand::Value).collect();
        builder.assembly(&lines.join("\n"), &constraints.join(","), &operands, false)
    }

    fn load_thread_word(&self, builder: &Builder, offset: Value) -> Value {
        builder.load_from_space(FS_SEGMENT, offset)
    }

    /// The call is out of line, so this costs one fused instruction.
    fn poll(&self, builder: &Builder, poll: Poll) {
        let Poll { flag, position, thunk, function, path: (path, addend) } = poll;
        let (compared, restore) = match position {
            Some(_) => ("$4", String::new()),
            None => ("%rsp", format!("addq $${RED_ZONE}, (%rsp)\n")),
        };
        let add = if addend == 0 { String::new() } else { format!("addq $${addend}, (%rsp)\n") };
        let label = ".Lpathprof_poll${:uid}";
        let text = format!(
            "cmpq $0, {compared}\njae {label}\n{label}_back:\n\
             .subsection 1\n{label}:\n\
             leaq -{RED_ZONE}(%rsp), %rsp\npushq {compared}\n{restore}pushq $3\n{add}pushq $2\n\
             callq ${{1:P}}\nleaq {}(%rsp), %rsp\njmp {label}_back\n.previous",
            RED_ZONE + 24
        );
        let values = [thunk, function, path].into_iter().chain(position).map(AsmOperand::Value);
        let operands: Vec<_> = [AsmOperand::Memory(flag)].into_iter().chain(values).collect();
        let [function, path] = [&function, &path].map(register_or_immediate);
        let last = if position.is_some() { "r," } else { "" };
        let constraints = format!("*m,X,{function},{path},{last}~{{flags}}");
        builder.assembly(&text, &constraints, &operands, false);
    }

    fn poll_thunk(&self, builder: &Builder, keys: Value) {
        let text = concat!(
            "pushq %rax\nleaq ${0:c}(%rip), %rax\npushq %rax\n",
            "movq ",
            symbol!(sample_flag),
            "@GOTTPOFF(%rip), %rax\naddq %fs:0, %rax\npushq %rax\n",
            "callq ${1:P}\nmovq 16(%rsp), %rax\naddq $$24, %rsp\nretq"
        );
        let handler = builder.module.runtime_function(symbol!(sample_poll), &[]).value();
        builder.assembly(text, "i,X", &[keys, handler].map(AsmOperand::Value), false);
    }
}
