//! The wording that the text and HTML reports share.

use super::study::DEEPEST_EDGE_RANK;
use super::view::{
    Alternative, FunctionView, LeftOut, Misranked, PathView, Phantom, Report, Samples, Sort,
};
use pathprof_profile::text::{counted, percent, thousands};

pub const ROUTE_KEY: &str = "In a route, 12→15 is a branch at line 12 going to line 15, f(…) is inlined code, ↻ is the head of a loop, and b7 is a block that no line sets apart.";
pub const MISRANKED_TITLE: &str = "Hot paths that edge counts would rank wrongly";
pub const MISRANKED_KEY: &str = "The estimate multiplies each branch's odds, as a line or edge profiler must. Ranks are by runs, within the function.";
pub const CORRELATIONS_TITLE: &str = "Branches that predict later branches";
pub const NO_FINDINGS: &str = "Nothing here: edge counts rank these hot paths rightly, and no branch strongly predicts another.";

const LONGEST_FILE_NAME: usize = 32;

impl Report {
    /// What shares are shares of.
    pub fn measure(&self) -> &str {
        match (self.sort, &self.sampling) {
            (Sort::Time, Some(sampling)) => &sampling.event,
            (Sort::Count, _) => "runs",
            _ => "cost",
        }
    }

    pub fn headline(&self) -> String {
        let totals = &self.totals;
        format!(
            "{} ran {} in {} of {}.",
            counted(totals.paths_ran, "path"),
            counted(totals.runs, "time"),
            thousands(totals.functions_ran),
            counted(totals.functions, "function"),
        )
    }

    pub fn measure_key(&self) -> Option<String> {
        let samples = self.sampling.as_ref().map(|sampling| {
            format!(
                "Shares of {} are from {}, with their 95% error; {} fell on no path.",
                sampling.event,
                counted(sampling.samples, "sample"),
                percent(sampling.share_on_no_path),
            )
        });
        let cost = (self.sort == Sort::Cost)
            .then(|| "Cost is runs × IR instructions, not time.".to_owned());
        cost.into_iter().chain(samples).reduce(|cost, samples| format!("{cost} {samples}"))
    }

    /// Such as `12 more paths have 3.5% of the cost.`
    pub fn left_out(&self, left_out: LeftOut, noun: &str) -> Option<String> {
        let more = counted(left_out.count, &format!("more {noun}"));
        let verb = if left_out.count == 1 { "has" } else { "have" };
        (left_out.count > 0).then(|| {
            format!("{more} {verb} {} of the {}.", percent(left_out.share), self.measure())
        })
    }

    /// Such as `12 ns`, or a number of events.
    pub fn per_run(&self, samples: &Samples) -> String {
        let is_time = self.sampling.as_ref().is_some_and(|sampling| sampling.event == "time");
        let Some(amount) = samples.per_run else { return "-".to_owned() };
        if !is_time {
            return three_figures(amount);
        }
        let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
        let (size, unit) =
            units.into_iter().find(|(size, _)| amount >= *size).unwrap_or((1.0, "ns"));
        format!("{} {unit}", three_figures(amount / size))
    }

    /// The figures of one path, a sentence each.
    pub fn figures(&self, path: &PathView) -> Vec<String> {
        let mut sentences = vec![format!(
            "{} ({} of the function's) × {}.",
            counted(path.count, "run"),
            percent(path.share_of_function_runs),
            counted(path.instructions, "instruction"),
        )];
        if let (Some(samples), Some(sampling)) = (&path.samples, &self.sampling) {
            let each = samples.per_run.map(|_| format!(", or {} a run", self.per_run(samples)));
            sentences.push(format!(
                "{} of the {}{}.",
                samples.with_error(),
                sampling.event,
                each.unwrap_or_default()
            ));
        }
        sentences.extend(
            path.is_misjudged
                .then(|| format!("Edge counts suggest {}.", estimate(path.edge_estimate))),
        );
        sentences
    }
}

impl Samples {
    pub fn with_error(&self) -> String {
        format!("{} ±{:.1}", percent(self.share), (1000.0 * self.error).ceil() / 10.0)
    }
}

impl PathView {
    /// The route, after the `case` that it takes.
    pub fn labelled_route(&self) -> String {
        self.case
            .as_ref()
            .map_or_else(|| self.route.clone(), |case| format!("{case}: {}", self.route))
    }
}

impl Alternative {
    /// What follows the alternative's name.
    pub fn predicate(&self) -> String {
        let step = self.leaves_at_step.map(|step| format!(" leaves at step {step}"));
        let outcome = self.outcome.as_ref().map(|outcome| format!(": {outcome}"));
        format!(
            "({}){}{}.",
            counted(self.count, "run"),
            step.unwrap_or_default(),
            outcome.unwrap_or_default()
        )
    }
}

impl FunctionView {
    pub fn place(&self) -> Option<String> {
        let file = self.file.as_ref()?;
        // A long name keeps as many of its last folders as fit.
        let mut endings = file.match_indices('/').map(|(slash, _)| &file[slash..]);
        let ending =
            endings.find(|ending| ending.len() <= LONGEST_FILE_NAME || !ending[1..].contains('/'));
        Some(match ending.filter(|_| file.len() > LONGEST_FILE_NAME) {
            Some(ending) => format!("…{ending}:{}", self.line?),
            None => format!("{file}:{}", self.line?),
        })
    }

    pub fn concentration(&self) -> String {
        format!(
            "{} of its {} ran, and {} of them {} 90% of its {}.",
            thousands(self.paths_ran),
            counted(self.possible, "possible path"),
            thousands(self.paths_for_90_percent),
            if self.paths_for_90_percent == 1 { "covers" } else { "cover" },
            counted(self.runs, "run"),
        )
    }
}

impl Misranked {
    pub fn edge_place(&self) -> String {
        self.edge_rank.map_or_else(|| format!(">{DEEPEST_EDGE_RANK}"), |rank| rank.to_string())
    }
}

impl Phantom {
    pub fn sentence(&self) -> String {
        format!("rated no higher than a route that never ran: {}", self.route)
    }
}

pub fn estimate(runs: f64) -> String {
    thousands(runs.round() as u128)
}

/// A count in five columns at most: `1.23M`.
pub fn compact(count: u64) -> String {
    let units = [(1e18, 'E'), (1e15, 'P'), (1e12, 'T'), (1e9, 'G'), (1e6, 'M'), (1e3, 'k')];
    match units.into_iter().find(|(size, _)| count >= 10_000 && count as f64 >= size * 0.9995) {
        Some((size, unit)) => format!("{}{unit}", three_figures(count as f64 / size)),
        None => thousands(count),
    }
}

/// A number of possible paths, which can have twenty digits.
pub fn possible(paths: u64) -> String {
    if paths < 10_000_000 { thousands(paths) } else { format!("{:.1e}", paths as f64) }
}

fn three_figures(value: f64) -> String {
    match value {
        ..0.01 => format!("{value:.1e}"),
        ..9.995 => format!("{value:.2}"),
        ..99.95 => format!("{value:.1}"),
        _ => estimate(value),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_compact_count_has_three_figures() {
        let shown = [9_999, 10_000, 999_499, 999_999, 12_345_678, u64::MAX].map(super::compact);
        assert_eq!(shown, ["9,999", "10.0k", "999k", "1.00M", "12.3M", "18.4E"]);
    }
}
