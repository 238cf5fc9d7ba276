//! x86-64, in AT&T syntax.

use pathprof_abi::{symbol, table};
use pathprof_profile::map::CounterTable;

use super::{Counters, Entered, Image, Poll, Target};
use crate::llvm::{AsmOperand, Assembly, Builder, Type, Value};

/// The bytes below the stack pointer that a leaf may be using, which a hidden call must step over.
const RED_ZONE: usize = 128;
/// From the thread pointer to the word of glibc's that is always 0.
const ZERO_WORD: usize = 0x38;
const THREAD_WORD: &str = concat!("%fs:", symbol!(thread_word), "@tpoff");
const CONTEXT_WORD: &str = concat!("%fs:", symbol!(context_word), "@tpoff");
/// The other word of glibc's thread header that it does not use.
const SITE: &str = "%fs:0x40";

pub struct X86_64;

fn register_or_immediate(value: &Value) -> &'static str {
    if value.as_integer().is_some() { "er" } else { "r" }
}

/// Runs `rare` out of line if `jump` is taken, with the red zone stepped over and `pushed` bytes
/// dropped afterwards, and then `after`.
fn out_of_line(jump: &str, rare: &str, pushed: usize, after: &str) -> String {
    let (label, back) = (format!(".Lpathprof_{jump}${{:uid}}"), RED_ZONE + pushed);
    format!(
        "{jump} {label}\n{label}_back:\n.subsection 1\n{label}:\nleaq -{RED_ZONE}(%rsp), %rsp\n\
         {rare}\nleaq {back}(%rsp), %rsp\n{after}jmp {label}_back\n.previous"
    )
}

/// The runtime leaves the thread's word in r11.
fn attach_if(jump: &str, after: &str) -> String {
    out_of_line(jump, concat!("callq ", symbol!(attach)), 0, after)
}

/// Leaves the address of a library's context slab in r11.
fn find_context_slab() -> String {
    let attach = out_of_line("jz", concat!("callq ", symbol!(context_attach)), 0, "");
    let offset = symbol!(context_word_offset);
    format!("movq {offset}(%rip), %r11\nmovq %fs:(%r11), %r11\ntestq %r11, %r11\n{attach}\n")
}

impl Target for X86_64 {
    /// An attached thread's word is 64 modulo 256, so the parity of the sum tells it from 0.
    fn counter_alignment(&self) -> u32 {
        256
    }

    fn load_slab(&self, builder: &Builder, counters: Counters, checks: bool) -> Value {
        let (find, word) = match counters.image {
            Image::Executable => ("", THREAD_WORD),
            Image::Any => {
                (concat!("movq ", symbol!(thread_word_offset), "(%rip), %r11\n"), "%fs:(%r11)")
            }
        };
        let add = |word| format!("leaq ${{1:c}}(%rip), $0\naddq {word}, $0\n");
        let text = match (checks, counters.is_aligned) {
            (false, _) => add(word),
            (true, true) => add(word) + &attach_if("jp", "addq %r11, $0\n"),
            (true, false) => {
                format!(
                    "movq {word}, %r11\ntestq %r11, %r11\n{}\n{}",
                    attach_if("jz", ""),
                    add("%r11")
                )
            }
        };
        let constraints = if checks { "=r,i,~{r11},~{flags}" } else { "=r,i,~{flags}" };
        let code = Assembly::new(find.to_owned() + &text, constraints).giving(Type::Pointer);
        builder.assembly(code, &[AsmOperand::Value(counters.array)])
    }

    fn check_thread(&self, builder: &Builder) {
        let text = format!("cmpq $$0, {THREAD_WORD}\n{}", attach_if("je", ""));
        builder.assembly(Assembly::new(text, "~{r11},~{flags}"), &[]);
    }

    fn add_to_counter(&self, builder: &Builder, counter: Value, amount: Value) {
        let counter = AsmOperand::Memory(counter);
        if amount.as_integer() == Some(1) {
            builder.assembly(Assembly::new("incq $0", "=*m,*m,~{flags}"), &[counter, counter]);
        } else {
            let operands = [counter, AsmOperand::Value(amount), counter];
            builder.assembly(Assembly::new("addq $1, $0", "=*m,er,*m,~{flags}"), &operands);
        }
    }

    /// The call for a miss stays inside the function, and its arguments go in registers.
    fn add_to_table(&self, builder: &Builder, slab: Value, table: CounterTable, key: Value) {
        let (bits, multiplier) = (table.bits, table::MULTIPLIER);
        let keys = 8 * (table.first_word + 1);
        let (counts, shift) = (keys + 8 * table::slots(bits), 32 - bits);
        let (label, missed) = (".Lpathprof_hit${:uid}", symbol!(count_missed));
        let text = format!(
            "imull $${multiplier}, ${{2:k}}, ${{0:k}}\nshrl $${shift}, ${{0:k}}\n\
             cmpq $2, {keys}($1,$0,8)\nje {label}\n\
             leaq {keys}($1,$0,8), $0\nleaq {bits}(,$0,8), $0\ncallq {missed}\njmp {label}_done\n\
             {label}:\nincq {counts}($1,$0,8)\n{label}_done:"
        );
        let code = Assembly::new(text, "=&{r11},r,{r10},~{flags}").giving(Type::WORD);
        builder.assembly(Assembly { calls: true, ..code }, &[slab, key].map(AsmOperand::Value));
    }

    fn enter_context(
        &self,
        builder: &Builder,
        image: Image,
        description: Value,
        id: u64,
    ) -> Entered {
        let enter =
            concat!("leaq ${2:c}(%rip), %r11\ncallq ", symbol!(context_enter), "\nmovq %r11, $0");
        // Entering may attach the thread, so the slab is found again.
        let (find, again) = match image {
            Image::Executable => {
                let find = format!("movq {CONTEXT_WORD}, $1");
                (find.clone(), find)
            }
            Image::Any => (
                find_context_slab() + "movq %r11, $1",
                concat!("callq ", symbol!(context_attach), "\nmovq %r11, $1").into(),
            ),
        };
        let miss = out_of_line("jne", &format!("{enter}\n{again}"), 0, "addq $0, $1\n");
        let text = format!(
            "{find}\nmovl {SITE}, ${{0:k}}\nmovl ($1,$0), ${{0:k}}\naddq $0, $1\n\
             movabsq $${}, %r11\ncmpq %r11, ($1)\n{miss}",
            id as i64
        );
        let code = Assembly::new(text, "=r,=r,i,~{r11},~{flags}").giving(Type::WordAndPointer);
        let pair = builder.assembly(code, &[AsmOperand::Value(description)]);
        let first = pair.as_instruction().expect("assembly is a call");
        Entered { node: builder.extract(pair, 0), address: builder.extract(pair, 1), first }
    }

    fn load_node_address(&self, builder: &Builder, image: Image, node: Value) -> Value {
        let code = match image {
            Image::Executable => Assembly::new(format!("addq {CONTEXT_WORD}, $0"), "=r,0,~{flags}"),
            Image::Any => {
                Assembly::new(find_context_slab() + "addq %r11, $0", "=r,0,~{r11},~{flags}")
            }
        };
        builder.assembly(code.giving(Type::Pointer), &[AsmOperand::Value(node)])
    }

    fn load_site(&self, builder: &Builder) -> Value {
        builder.assembly(Assembly::new(format!("movq {SITE}, $0"), "=r").giving(Type::WORD), &[])
    }

    /// The sum is in the assembly, or it would be hoisted out of loops and then spilled.
    fn store_site(&self, builder: &Builder, value: Value, addend: u64) {
        let store =
            |sum: String| Assembly::new(format!("{sum}\nmovq %r11, {SITE}"), "r,~{r11},~{flags}");
        let code = match i32::try_from(addend as i64) {
            Ok(0) => Assembly::new(format!("movq $0, {SITE}"), "r"),
            Ok(addend) => store(format!("leaq {addend}($0), %r11")),
            Err(_) => store(format!("movabsq $${}, %r11\naddq $0, %r11", addend as i64)),
        };
        builder.assembly(code, &[AsmOperand::Value(value)]);
    }

    fn load_constant(&self, builder: &Builder, constant: Value) -> Value {
        let code = Assembly::new("movabsq $1, $0", "=r,n").giving(Type::WORD);
        builder.assembly(code, &[AsmOperand::Value(constant)])
    }

    fn load_sample_word(&self, builder: &Builder, image: Image) -> Value {
        let text = match image {
            Image::Executable => concat!("movq %fs:", symbol!(sample_word), "@tpoff, $0"),
            Image::Any => {
                concat!("movq ", symbol!(sample_word_offset), "(%rip), $0\nmovq %fs:($0), $0")
            }
        };
        builder.assembly(Assembly::new(text, "=r").giving(Type::WORD), &[])
    }

    /// The call is out of line, so this costs one fused instruction.
    fn poll(&self, builder: &Builder, poll: Poll) {
        let Poll { sample_word, position, thunk, function, path: (path, addend), node } = poll;
        let (compared, restore) = match position {
            Some(_) => ("$4", String::new()),
            None => ("%rsp", format!("addq $${RED_ZONE}, (%rsp)\n")),
        };
        let add = if addend == 0 { String::new() } else { format!("addq $${addend}, (%rsp)\n") };
        let last = 4 + usize::from(position.is_some());
        let set_node = node.map_or(String::new(), |_| format!("movl ${{{last}:k}}, 4(%rsp)\n"));
        let call =
            format!("pushq {compared}\n{restore}pushq $3\n{add}pushq $2\n{set_node}callq ${{1:P}}");
        let text =
            format!("cmpq %fs:{ZERO_WORD}($0), {compared}\n{}", out_of_line("jae", &call, 24, ""));
        let values = [sample_word, thunk, function, path].into_iter().chain(position).chain(node);
        let [function, path] = [&function, &path].map(register_or_immediate);
        let last = "r,".repeat(position.iter().chain(&node).count());
        let code = Assembly::new(text, format!("r,X,{function},{path},{last}~{{flags}}"));
        builder.assembly(code, &values.map(AsmOperand::Value).collect::<Vec<_>>());
    }

    fn poll_thunk(&self, builder: &Builder, keys: Value) {
        let text = concat!(
            "pushq %rax\nleaq ${0:c}(%rip), %rax\npushq %rax\ncallq ",
            symbol!(sample_poll),
            "\npopq %rax\npopq %rax\nretq"
        );
        builder.assembly(Assembly::new(text, "i"), &[AsmOperand::Value(keys)]);
    }
}
