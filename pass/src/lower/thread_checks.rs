//! Decides which functions must check that their thread has a slab.
//!
//! A function that only this module's counting functions call need not, if they check on entry.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Marker, Unit, effects};
use crate::llvm::{Function, Module};
use crate::target::Image;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ThreadCheck {
    /// Every caller has checked.
    Never,
    /// What it calls relies on the check.
    OnEntry,
    /// On entry or at each load of the slab's address, whichever is cheaper.
    BeforeCounting,
    AtEachLoad,
}

pub struct ThreadChecks(FxHashMap<Function, ThreadCheck>);

impl ThreadChecks {
    pub fn new(module: Module, units: &[Unit], image: Image, is_o0: bool) -> Self {
        // Functions that keep contexts count in another slab, and so attach nothing for these.
        let with_nodes: FxHashSet<_> = units.iter().flat_map(|unit| unit.nodes.keys()).collect();
        // A library may have no thread-local word, and a coroutine may wake on any thread.
        let can_check_once = |function: &Function| {
            image == Image::Executable
                && !with_nodes.contains(function)
                && !(is_o0 || function.has("optnone") || function.has("presplitcoroutine"))
                && function.instructions().filter_map(Marker::of).any(Marker::uses_slab)
        };
        let functions: Vec<_> = module.functions().filter(can_check_once).collect();
        // The child of `vfork` must not be the one to attach its parent's thread.
        let first_choice =
            |function: Function| match function.instructions().any(effects::returns_twice) {
                true => (function, ThreadCheck::OnEntry),
                false => (function, ThreadCheck::BeforeCounting),
            };
        let mut checks: FxHashMap<_, _> = functions.iter().copied().map(first_choice).collect();
        for function in functions {
            let Some(calls) = function.local_calls() else { continue };
            let callers: Vec<_> = calls.into_iter().map(|call| call.function()).collect();
            if !callers.iter().all(|caller| checks.contains_key(caller)) {
                continue;
            }
            checks.insert(function, ThreadCheck::Never);
            for caller in callers {
                if checks[&caller] == ThreadCheck::BeforeCounting {
                    checks.insert(caller, ThreadCheck::OnEntry);
                }
            }
        }
        Self(checks)
    }

    pub fn of(&self, function: Function) -> ThreadCheck {
        self.0.get(&function).copied().unwrap_or(ThreadCheck::AtEachLoad)
    }
}
