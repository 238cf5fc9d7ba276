//! Adds the calls that log a module's blocks, and remembers what each call means.

use std::collections::HashSet;

use super::flow::Flow;
use super::ir::{self, Block, Instruction, Item};
use crate::decoded::End;

const DECLARATIONS: &str = "declare i32 @oracle_enter(i32) nounwind
declare i32 @oracle_enter_with_caller(i32) nounwind
declare void @oracle_log(i32, i32) nounwind
";

/// What has happened when a probe runs.
#[derive(Clone, Debug)]
pub enum Meaning {
    Called,
    EnteredBlock,
    Ends(End),
    /// The function's last call begins, and only these blocks lie between it and the return.
    LastCall {
        onward: Vec<u32>,
    },
    /// The program is about to run `unreachable`, with no call that could have kept it from that.
    Undefined,
    /// A call that may return twice begins.
    MayReturnTwice,
    /// Such a call has returned.
    Returned,
}

pub struct Probe {
    pub function: usize,
    pub block: u32,
    pub meaning: Meaning,
}

pub struct LoggedFunction {
    pub symbol: String,
    pub flow: Flow,
}

/// The probes of a whole program. A log entry is an index into `probes`.
#[derive(Default)]
pub struct Probes {
    pub probes: Vec<Probe>,
    pub functions: Vec<LoggedFunction>,
    /// Functions whose body runs only where the optimiser chooses to inline it.
    pub unpredictable: HashSet<String>,
    /// Whether each frame's caller is logged. A tail call must then leave its caller on the stack.
    pub logs_callers: bool,
}

impl Probes {
    /// Returns the module's text with the probes in it.
    pub fn add_to(&mut self, module: &str) -> String {
        let attributes = Attributes::of(module);
        let mut text = String::new();
        for item in ir::parse(module) {
            match item {
                Item::Line(line) if line.starts_with("attributes #") => {
                    // Each function must keep a frame of its own, for the unwinder to find.
                    text += &without_memory_promise(line).replace(" alwaysinline", " noinline");
                }
                Item::Line(line) => text += line,
                Item::Function(function) => self.print(&function, &attributes, &mut text),
            }
            text += "\n";
        }
        text + DECLARATIONS
    }

    fn print(&mut self, function: &ir::Function, attributes: &Attributes, text: &mut String) {
        let name = ir::globals(function.header).next().expect("a function has a name");
        let symbol = ir::unescape(name).trim_start_matches('\u{1}').to_owned();
        let mut logged = !attributes.is_off_limits(function.header, name);
        if function.header.starts_with("define available_externally") {
            self.unpredictable.insert(symbol.clone());
            logged = false;
        }
        let flow = Flow::of(function);
        *text += &if self.logs_callers {
            function.header_with("uwtable")
        } else {
            function.header.into()
        };
        for (block, index) in function.blocks.iter().zip(0..) {
            if let Some(label) = block.label {
                *text += &format!("\n{label}:");
            }
            let mut places = Vec::new();
            if logged {
                places = places_in(function, &flow, index, attributes);
            }
            for (position, instruction) in block.instructions.iter().enumerate() {
                for (_, meaning) in places.iter().filter(|place| place.0 == position) {
                    *text += &self.call(index, meaning.clone());
                }
                *text += "\n";
                *text += &if self.logs_callers {
                    instruction.without_tail()
                } else {
                    instruction.0.clone()
                };
            }
        }
        *text += "\n}";
        self.functions.push(LoggedFunction { symbol, flow });
    }

    /// Each call of a function gets a frame number, so entries can be told apart whatever
    /// exceptions, threads and signals do to their order.
    fn call(&mut self, block: u32, meaning: Meaning) -> String {
        let probe = self.probes.len();
        let enter = if self.logs_callers { "oracle_enter_with_caller" } else { "oracle_enter" };
        let call = match meaning {
            Meaning::Called => format!("\n  %oracle.frame = call i32 @{enter}(i32 {probe})"),
            _ => format!("\n  call void @oracle_log(i32 %oracle.frame, i32 {probe})"),
        };
        self.probes.push(Probe { function: self.functions.len(), block, meaning });
        call
    }
}

/// Each probe of one block, with the index of the instruction that it precedes.
fn places_in(
    function: &ir::Function,
    flow: &Flow,
    index: u32,
    attributes: &Attributes,
) -> Vec<(usize, Meaning)> {
    let block = &function.blocks[index as usize];
    let arrival = if index == 0 { Meaning::Called } else { Meaning::EnteredBlock };
    let mut places = vec![(block.first_ordinary(), arrival)];
    for (position, instruction) in block.instructions.iter().enumerate() {
        if attributes.returns_twice(instruction) {
            places.extend([(position, Meaning::MayReturnTwice), (position + 1, Meaning::Returned)]);
        }
    }
    let last = block.instructions.len() - 1;
    let call = block.last_call();
    let musttail = call.filter(|&call| block.instructions[call].is_musttail());
    if let (Some(call), None) = (call, musttail)
        && !attributes.returns_twice(&block.instructions[call])
        && let Some(onward) = straight_to_return(function, flow, index)
    {
        places.push((call, Meaning::LastCall { onward }));
    }
    let successor = |nth: usize| &function.blocks[flow.successors[index as usize][nth] as usize];
    let no_return = block.instructions.iter().position(|it| attributes.never_returns(it));
    places.extend(match (block.terminator().opcode(), no_return) {
        ("ret", None) => Some((musttail.unwrap_or(last), Meaning::Ends(End::Return))),
        (_, Some(call)) => Some((call, Meaning::Ends(End::NoReturn))),
        ("resume", _) => Some((last, Meaning::Ends(End::Unwind))),
        ("unreachable", _) => Some(match call {
            Some(call) => (call, Meaning::Ends(End::NoReturn)),
            None => (last, Meaning::Undefined),
        }),
        ("invoke", _) if is_dead_end(successor(0)) => Some((last, Meaning::Ends(End::NoReturn))),
        _ => None,
    });
    places
}

fn is_dead_end(block: &Block) -> bool {
    block.terminator().opcode() == "unreachable" && block.last_call().is_none()
}

/// The blocks after `from`, if they lead to a return with no decision and no call.
fn straight_to_return(function: &ir::Function, flow: &Flow, mut from: u32) -> Option<Vec<u32>> {
    let mut onward = Vec::new();
    loop {
        let opcode = function.blocks[from as usize].terminator().opcode();
        match flow.successors[from as usize][..] {
            [] if opcode == "ret" => return Some(onward),
            [next]
                if function.blocks[next as usize].last_call().is_none()
                    && onward.len() < function.blocks.len() =>
            {
                onward.push(next);
                from = next;
            }
            _ => return None,
        }
    }
}

/// Logging writes to memory, so a call to a function that promises not to must not be dropped.
fn without_memory_promise(group: &str) -> String {
    let Some((before, rest)) = group.split_once(" memory(") else { return group.into() };
    let (_, after) = rest.split_once(')').expect("the attribute is closed");
    format!("{before} memory(readwrite){after}")
}

/// The attribute groups (by number) and functions (by name) that need special handling.
#[derive(Default)]
struct Attributes<'a> {
    off_limits: HashSet<&'a str>,
    returns_twice: HashSet<&'a str>,
    no_return: HashSet<&'a str>,
}

impl<'a> Attributes<'a> {
    fn of(module: &'a str) -> Self {
        let mut found = Self::default();
        for line in module.lines() {
            let has = |word: &str| line.split(' ').any(|it| it == word);
            if line.starts_with("attributes #") {
                let group = ir::attribute_groups(line).next();
                if has("naked") || has("noprofile") || has("skipprofile") {
                    found.off_limits.extend(group);
                }
                if has("noreturn") {
                    found.no_return.extend(group);
                }
                if has("returns_twice") {
                    found.returns_twice.extend(group);
                }
            } else if line.starts_with('@') && has("ifunc") {
                // A resolver runs before the logger can.
                found.off_limits.extend(ir::globals(line).nth(1));
            }
        }
        for line in module.lines().filter(|line| line.starts_with("de")) {
            if ir::attribute_groups(line).any(|group| found.no_return.contains(group)) {
                found.no_return.extend(ir::globals(line).next());
            }
        }
        found
    }

    fn never_returns(&self, instruction: &Instruction) -> bool {
        let mut names = ir::attribute_groups(&instruction.0).chain(instruction.callee());
        matches!(instruction.opcode(), "call" | "invoke")
            && names.any(|it| self.no_return.contains(it))
    }

    fn is_off_limits(&self, header: &str, name: &str) -> bool {
        ir::attribute_groups(header).chain([name]).any(|it| self.off_limits.contains(it))
    }

    fn returns_twice(&self, instruction: &Instruction) -> bool {
        instruction.opcode() == "call"
            && (instruction.callee() == Some("llvm.eh.sjlj.setjmp")
                || ir::attribute_groups(&instruction.0).any(|it| self.returns_twice.contains(it)))
    }
}
