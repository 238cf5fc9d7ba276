//! Finds where the IR itself ends or restarts a path: returns, calls that do not return or return
//! twice, and the suspension points of a coroutine that has not been split yet.

use std::collections::{HashMap, HashSet};

use pathprof_paths::{EndKind, Role};

use crate::ir::TailCall;
use crate::ir::effects::{makes_no_code, returns_twice};
use crate::llvm::{Block, Function, Instruction, Opcode, Terminator, Value};

/// How control leaves one block.
#[derive(Clone, Copy, Debug)]
pub struct Ending {
    /// Why paths end here, if they do.
    pub exit: Option<EndKind>,
    /// Counts and updates at the bottom of the block go before this.
    pub bottom: Instruction,
}

impl Ending {
    /// Whether the block ends in `unreachable` with no call that could get away first.
    pub fn is_dead_end(self) -> bool {
        self.bottom.is(Opcode::UNREACHABLE)
    }

    pub fn is_tail_call(self) -> bool {
        self.bottom.is(Opcode::CALL) && matches!(self.exit, None | Some(EndKind::Return))
    }

    /// The calls before the bottom that can return a second time.
    pub fn reentry_points(self) -> Vec<Instruction> {
        let above = self.bottom.block().instructions().take_while(|&at| at != self.bottom);
        above.filter(|&at| returns_twice(at)).collect()
    }
}

pub struct PathEnds {
    is_coroutine: bool,
    /// Blocks between a `coro.save` and its `coro.suspend`. Another thread may already have resumed
    /// or destroyed the coroutine, so nothing in them can use its frame.
    suspending: HashSet<Block>,
    endings: HashMap<Block, Ending>,
}

impl PathEnds {
    pub fn new(function: Function) -> Self {
        let is_coroutine = function.has("presplitcoroutine");
        let suspending = if is_coroutine { suspending_blocks(function) } else { HashSet::new() };
        let ending = |block| {
            is_coroutine.then(|| coroutine_ending(block)).flatten().unwrap_or_else(|| ending(block))
        };
        let endings = function.blocks().map(|block| (block, ending(block))).collect();
        Self { is_coroutine, suspending, endings }
    }

    pub fn of(&self, block: Block) -> Ending {
        self.endings[&block]
    }

    /// Whether a coroutine hands control back here, which it also does with no path in progress.
    pub fn is_coroutine_exit(&self, block: Block) -> bool {
        self.is_coroutine && self.of(block).bottom.calls("llvm.coro.end")
    }

    pub fn role(&self, from: Block, to: Block) -> Role {
        let ending = self.of(from);
        let is_unwind_edge = ending.bottom.is(Opcode::INVOKE) && to.is_landing_pad();
        let is_suspended = ending.exit == Some(EndKind::Suspend) || self.suspending.contains(&from);
        match ending.exit {
            _ if self.suspending.contains(&to) => Role::Unused,
            _ if is_suspended && self.is_coroutine_exit(to) && !to.is_landing_pad() => Role::Unused,
            _ if is_suspended => Role::Resume,
            Some(EndKind::NoReturn) if !is_unwind_edge => Role::Unused,
            Some(_) => Role::Resume,
            None => Role::Forward,
        }
    }
}

fn ending(block: Block) -> Ending {
    let terminator = block.terminator();
    let calls = || block.instructions().filter(|&at| at.is(Opcode::CALL) && !makes_no_code(at));
    // clang does not follow `__builtin_trap()` with `unreachable`.
    let no_return = calls().find(|call| call.calls_with("noreturn"));
    let (exit, bottom) = match block.terminator_kind() {
        _ if no_return.is_some() => (Some(EndKind::NoReturn), no_return),
        Terminator::Return(_) => {
            (Some(EndKind::Return), TailCall::ending(block).map(|tail| *tail.call))
        }
        Terminator::Jump(_) => (None, TailCall::ending(block).map(|tail| *tail.call)),
        Terminator::Resume => (Some(EndKind::Unwind), None),
        Terminator::Unreachable => (Some(EndKind::NoReturn), calls().last()),
        Terminator::Invoke { normal, .. }
            if terminator.calls_with("noreturn") || normal.top().is(Opcode::UNREACHABLE) =>
        {
            (Some(EndKind::NoReturn), None)
        }
        // There is no place after an invoke to tell a second return from the first.
        Terminator::Invoke { .. } if returns_twice(terminator) => (Some(EndKind::Cut), None),
        // A computed goto with no targets.
        _ if block.successors().next().is_none() => (Some(EndKind::NoReturn), None),
        _ => (None, None),
    };
    Ending { exit, bottom: bottom.unwrap_or(terminator) }
}

fn coroutine_ending(block: Block) -> Option<Ending> {
    block.instructions().find_map(|at| {
        let exit = if at.calls("llvm.coro.save") || at.calls("llvm.coro.suspend") {
            EndKind::Suspend
        } else if at.calls("llvm.coro.end") {
            let is_unwinding = at.operand(1).as_integer() != Some(0);
            if is_unwinding { EndKind::Unwind } else { EndKind::Return }
        } else {
            return None;
        };
        Some(Ending { exit: Some(exit), bottom: at })
    })
}

fn suspending_blocks(function: Function) -> HashSet<Block> {
    let mut blocks = HashSet::new();
    for save in function.instructions().filter(|at| at.calls("llvm.coro.save")) {
        // The save dominates its suspend, so walking backwards always arrives at it.
        let mut pending: Vec<_> =
            save.users().filter_map(Value::as_instruction).map(|at| at.block()).collect();
        while let Some(block) = pending.pop() {
            if block != save.block() && blocks.insert(block) {
                pending.extend(block.predecessors());
            }
        }
    }
    blocks
}
