//! `pathprof report`: the profile is analysed once into a [`view::Report`], which `text`, `html`
//! and serde only print.

mod assemble;
mod correlation;
mod graph;
pub mod html;
mod independence;
mod notes;
mod phrases;
pub mod ranking;
mod study;
pub mod text;
pub mod view;

use std::io::Write;

pub use assemble::assemble;
pub use view::Sort;

use crate::select::{FunctionFilter, PathId};
use crate::source::Sources;
use pathprof_profile::program::Program;
use pathprof_profile::sampling::Sampling;

#[derive(Clone, Debug)]
pub struct Options {
    pub sort: Sort,
    /// The event whose samples are shown. By default time, or else whatever was sampled.
    pub event: Option<String>,
    /// How many paths and functions are ranked.
    pub top: usize,
    /// Shares are still of the whole program.
    pub functions: FunctionFilter,
    pub path: Option<PathId>,
    pub extent: Extent,
    pub drawing: crate::drawing::Options,
}

/// How much of the report to compute, since each output shows a different amount.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    Ranking,
    /// Also the top functions, and what only their paths know.
    Findings,
    /// Every function that ran, with its graph and its own hot paths.
    EveryFunction,
}

/// Writes just the ranking, with ANSI styles: by samples if there are any, and otherwise by cost.
pub fn summarize(
    out: &mut dyn Write,
    program: &Program,
    top: usize,
    columns: usize,
) -> anyhow::Result<()> {
    let has_samples = Sampling::all(program).values().any(|sampling| sampling.on_paths > 0);
    let options = Options {
        sort: if has_samples { Sort::Time } else { Sort::Cost },
        event: None,
        top,
        functions: FunctionFilter::default(),
        path: None,
        extent: Extent::Ranking,
        drawing: Default::default(),
    };
    let report = assemble(program, &Sources::default(), &options)?;
    Ok(text::write_ranking(out, &report, columns)?)
}
