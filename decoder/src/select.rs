//! The arguments `--function` and `--path`.

use pathprof_analysis::select::{FunctionFilter, PathId};
use pathprof_profile::program::Program;

#[derive(clap::Args)]
pub struct FunctionArgs {
    /// Only the functions whose name, symbol or key matches; may be repeated
    #[arg(long = "function", value_name = "GLOB")]
    patterns: Vec<String>,
}

impl FunctionArgs {
    pub fn filter(&self) -> FunctionFilter {
        FunctionFilter::new(&self.patterns)
    }

    /// Drops the functions that do not match, and warns of each pattern that matches none.
    pub fn apply(&self, program: &mut Program) {
        let filter = self.filter();
        warn_of_unmatched(&filter, &[program]);
        filter.retain(program);
    }
}

pub fn warn_of_unmatched(filter: &FunctionFilter, programs: &[&Program]) {
    for pattern in filter.unmatched(programs) {
        tracing::warn!(
            "no function matches '{pattern}'; if it was inlined, `pathprof report --function` finds it \
             (`pathprof decode --all` lists every function)"
        );
    }
}

/// A number, or `FUNCTION#NUMBER` as reports write it.
pub fn parse_path_id(text: &str) -> Result<PathId, &'static str> {
    let (function, number) = text.rsplit_once('#').unwrap_or(("", text));
    let number = number.parse().map_err(|_| "expected a path number such as 7, or score#7")?;
    let patterns = (!function.is_empty()).then_some(function);
    Ok(PathId { function: FunctionFilter::new(patterns.as_slice()), number })
}
