//! Reads a value as a choice among a few constants.

use crate::ir::effects::is_pure;
use crate::llvm::{Block, Constant, Module, Opcode, Value};

/// Phis and selects can share operands, so an unbounded tree could be exponential.
const MOST_NODES: u32 = 24;

/// What to read in place of a value. `None` if nothing may be made of it.
pub type View<'a> = &'a dyn Fn(Value) -> Option<Value>;

pub enum Choice {
    Known(Constant),
    /// A condition, and the choices when it is true and when it is false.
    Select(Value, Box<[Self; 2]>),
    /// A block, and the choice on each edge into it.
    Phi(Block, Vec<(Self, Block)>),
}

impl Choice {
    pub fn of(value: Value, module: Module, view: View) -> Option<Self> {
        Self::read(value, module, view, &mut { MOST_NODES })
    }

    fn read(value: Value, module: Module, view: View, budget: &mut u32) -> Option<Self> {
        *budget = budget.checked_sub(1)?;
        let mut read = |value| Self::read(value, module, view, budget);
        let seen = view(value);
        let value = seen.unwrap_or(value);
        if let Some(constant) = value.as_constant_int() {
            return Some(Self::Known(constant));
        } else if value.integer_bits()? == 1 {
            let truths = [1, 0].map(|truth| Self::Known(module.integer(1, truth)));
            return Some(Self::Select(value, Box::new(truths)));
        }
        let at = seen?.as_instruction()?;
        if let Some(phi) = at.as_phi() {
            let arms = phi.incoming().map(|(arm, from)| Some((read(arm)?, from)));
            Some(Self::Phi(at.block(), arms.collect::<Option<_>>()?))
        } else if at.is(Opcode::SELECT) {
            let arms = [read(at.operand(1))?, read(at.operand(2))?];
            Some(Self::Select(at.operand(0), Box::new(arms)))
        } else {
            let mut variables = at.operands().filter(|each| each.as_integer().is_none());
            let only = variables.next().filter(|_| is_pure(at) && variables.next().is_none())?;
            read(only)?.map(&|constant| at.fold_with(only, constant))
        }
    }

    fn map(self, change: &dyn Fn(Constant) -> Option<Constant>) -> Option<Self> {
        Some(match self {
            Self::Known(constant) => Self::Known(change(constant)?),
            Self::Select(condition, arms) => {
                let [yes, no] = *arms;
                Self::Select(condition, Box::new([yes.map(change)?, no.map(change)?]))
            }
            Self::Phi(block, arms) => {
                let arms = arms.into_iter().map(|(arm, from)| Some((arm.map(change)?, from)));
                Self::Phi(block, arms.collect::<Option<_>>()?)
            }
        })
    }

    /// In order, and each once. Some may be impossible.
    pub fn constants(&self) -> Vec<Constant> {
        let mut constants = match self {
            Self::Known(constant) => vec![*constant],
            Self::Select(_, arms) => arms.iter().flat_map(Self::constants).collect(),
            Self::Phi(_, arms) => arms.iter().flat_map(|arm| arm.0.constants()).collect(),
        };
        constants.sort_by_key(|constant| constant.as_integer());
        constants.dedup();
        constants
    }
}
