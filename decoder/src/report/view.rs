//! Everything that a report says. The serialised fields are the JSON of `docs/reference/report-json.md`.

use serde::Serialize;

use crate::drawing::Drawing;
use crate::source::State;
use pathprof_profile::program::{Incomplete, SkippedFunction};

pub const SCHEMA: u32 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Sort {
    /// Count times IR instructions, which is not time
    #[default]
    Cost,
    /// How often the path ran
    Count,
    /// Samples, from a build with mode=sample
    Time,
}

#[derive(Serialize)]
pub struct Report {
    pub schema: u32,
    pub sort: Sort,
    /// Of the whole program, whichever functions were asked for.
    pub totals: Totals,
    pub sampling: Option<SamplingView>,
    /// Hottest first. The first `ranked` make the ranking; HTML has more.
    pub paths: Vec<PathView>,
    #[serde(skip)]
    pub ranked: usize,
    pub paths_left_out: LeftOut,
    /// Hottest first. The first `listed` make the table; HTML has more.
    pub functions: Vec<FunctionView>,
    #[serde(skip)]
    pub listed: usize,
    pub functions_left_out: LeftOut,
    pub misranked: Vec<Misranked>,
    pub correlations: Vec<Correlation>,
    /// The files that were read, or looked for.
    pub sources: Vec<SourceView>,
    pub notes: Vec<String>,
    pub skipped: Vec<SkippedFunction>,
    pub incomplete: Vec<Incomplete>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Totals {
    pub functions: u64,
    pub functions_ran: u64,
    pub paths_ran: u64,
    pub runs: u128,
    pub cost: u128,
}

#[derive(Serialize)]
pub struct SamplingView {
    pub event: String,
    pub samples: u64,
    pub on_no_path: u64,
    pub share_on_no_path: f64,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct LeftOut {
    pub count: u64,
    pub share: f64,
}

#[derive(Serialize)]
pub struct SourceView {
    pub file: String,
    pub state: State,
}

/// Names a function in a line of output.
#[derive(Clone, Serialize)]
pub struct FunctionName {
    pub key: String,
    /// Shortened.
    #[serde(rename = "function")]
    pub name: String,
}

#[derive(Serialize)]
pub struct PathView {
    #[serde(flatten)]
    pub function: FunctionName,
    /// An index into [`Report::functions`].
    #[serde(skip)]
    pub owner: usize,
    pub id: String,
    pub rank: usize,
    /// Of the program, by the measure that is sorted on.
    pub share: f64,
    pub count: u64,
    pub instructions: u64,
    pub cost: u128,
    pub share_of_function_runs: f64,
    /// The count if the branches were independent.
    pub edge_estimate: f64,
    #[serde(skip)]
    pub is_misjudged: bool,
    pub samples: Option<Samples>,
    pub start: &'static str,
    pub end: &'static str,
    pub blocks: Vec<u32>,
    #[serde(skip)]
    pub next_block: Option<u32>,
    pub route: String,
    pub case: Option<String>,
    pub steps: Vec<StepView>,
    pub alternative: Option<Alternative>,
    #[serde(skip)]
    pub drawing: Drawing,
}

#[derive(Clone, Copy, Serialize)]
pub struct Samples {
    pub count: u64,
    pub share: f64,
    /// Half the width of the share's 95% interval.
    pub error: f64,
    /// Nanoseconds, or events.
    pub per_run: Option<f64>,
}

/// A branch, and one way out of it.
#[derive(Clone, Serialize)]
pub struct Choice {
    pub block: u32,
    pub target: u32,
    pub outcome: String,
    pub at: Option<Position>,
    pub to: Option<Position>,
}

#[derive(Clone, Serialize)]
pub struct Position {
    pub function: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
}

#[derive(Serialize)]
pub struct StepView {
    pub step: usize,
    #[serde(flatten)]
    pub choice: Choice,
    pub share_of_all_paths: Option<f64>,
}

#[derive(Serialize)]
pub struct Alternative {
    pub id: String,
    pub count: u64,
    /// `None` if it parts where there is no step, as at a call that throws.
    pub leaves_at_step: Option<usize>,
    pub outcome: Option<String>,
}

#[derive(Serialize)]
pub struct FunctionView {
    pub key: String,
    pub name: String,
    #[serde(skip)]
    pub short_name: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// Whether its paths were counted after the optimiser.
    #[serde(skip)]
    pub is_optimized: bool,
    pub share: f64,
    pub calls: u64,
    pub runs: u128,
    pub cost: u128,
    pub paths_ran: u64,
    pub possible_paths: String,
    #[serde(skip)]
    pub possible: u64,
    pub paths_for_90_percent: u64,
    /// Indices into [`Report::paths`].
    #[serde(skip)]
    pub paths: Vec<usize>,
    #[serde(skip)]
    pub paths_left_out: LeftOut,
    #[serde(skip)]
    pub misranked: Vec<Misranked>,
    #[serde(skip)]
    pub correlations: Vec<Correlation>,
    #[serde(skip)]
    pub graph: Option<Graph>,
}

/// A hot path that an edge profile would put in the wrong place.
#[derive(Clone, Serialize)]
pub struct Misranked {
    #[serde(flatten)]
    pub function: FunctionName,
    pub id: String,
    pub count: u64,
    pub edge_estimate: f64,
    /// By count, within the function.
    pub rank: usize,
    /// `None` if it is below the last rank that is worked out.
    pub edge_rank: Option<usize>,
    /// The likeliest route that the estimate puts ahead of it although it never ran.
    pub phantom: Option<Phantom>,
    /// The cost that the estimate puts in the wrong place.
    #[serde(skip)]
    pub weight: f64,
}

#[derive(Clone, Serialize)]
pub struct Phantom {
    pub route: String,
    pub edge_estimate: f64,
}

/// One branch's outcome predicts that of a later one on the same path.
#[derive(Clone, Serialize)]
pub struct Correlation {
    #[serde(flatten)]
    pub function: FunctionName,
    pub sentence: String,
    pub when: Choice,
    pub then: Choice,
    /// How often `when` was followed by the later branch, either way.
    pub runs: u128,
    pub share: f64,
    pub share_otherwise: f64,
    /// Each branch's line number and source, where those can be shown.
    #[serde(skip)]
    pub quotes: Vec<(u32, String)>,
    /// How many runs an edge profile gets wrong.
    #[serde(skip)]
    pub weight: f64,
}

/// The control-flow graph, for the page's script.
#[derive(Serialize)]
pub struct Graph {
    pub blocks: Vec<GraphBlock>,
    pub edges: Vec<GraphEdge>,
    /// How many blocks never ran and are not next to one that did.
    pub omitted: usize,
}

#[derive(Serialize)]
pub struct GraphBlock {
    pub id: u32,
    pub place: String,
    pub code: String,
    pub runs: String,
    pub ran: bool,
}

#[derive(Serialize)]
pub struct GraphEdge {
    pub from: u32,
    pub to: u32,
    pub count: u64,
    pub back: bool,
    pub title: String,
}
