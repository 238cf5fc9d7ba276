//! What a path's share is a share of.

use anyhow::{Result, bail};

use crate::program::Program;
use crate::sampling::Sampling;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Weight {
    /// Count times instructions.
    #[default]
    Cost,
    Count,
    /// The samples of an event.
    Event(String),
}

impl From<&str> for Weight {
    fn from(name: &str) -> Self {
        match name {
            "cost" => Self::Cost,
            "count" => Self::Count,
            event => Self::Event(event.to_owned()),
        }
    }
}

impl Weight {
    pub fn name(&self) -> &str {
        match self {
            Self::Cost => "cost",
            Self::Count => "count",
            Self::Event(event) => event,
        }
    }

    pub fn event(&self) -> Option<&str> {
        matches!(self, Self::Event(_)).then(|| self.name())
    }

    /// Fails if this is an event that the profile has no samples of.
    pub fn check(&self, program: &Program) -> Result<()> {
        if let Some(event) = self.event().filter(|event| Sampling::of(program, event).is_none()) {
            let events: String = Sampling::all(program).keys().map(|e| format!(", {e}")).collect();
            bail!(
                "the profile has no samples of '{event}', which need --pp-mode=sample; \
                 it can be weighed by cost, count{events}"
            );
        }
        Ok(())
    }
}
