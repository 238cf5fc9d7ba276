//! The wording that the text and HTML reports share.

use std::borrow::Cow;

use pathprof_analysis::report::{
    CallerShare, Correlation, DEEPEST_EDGE_RANK, HotFunction, HotPath, LeftOut, Samples, Sort,
    Specialization,
};
use pathprof_analysis::route::{Decision, InlineFrame};
use pathprof_profile::text;

use super::{CorrelationView, FunctionView, MisrankedView, PathView, View};
use crate::drawing::PathDrawer;
use crate::numbers::{counted, estimate, percent, possible, thousands, three_figures};
use crate::route;

pub const ROUTE_KEY: &str = "In a route, 12→15 is a branch at line 12 going to line 15, f(…) is inlined code, ↻ is the head of a loop, and b7 is a block that no line sets apart.";
pub const MISRANKED_TITLE: &str = "Hot paths that edge counts would rank wrongly";
pub const MISRANKED_COLUMNS: [&str; 4] = ["runs", "estimate", "rank", "by edges"];
pub const MISRANKED_KEY: &str = "The estimate multiplies each branch's odds, as a line or edge profiler must. Ranks are by runs, within the function.";
pub const CORRELATIONS_TITLE: &str = "Branches that predict later branches";
pub const SPECIALIZATIONS_TITLE: &str = "Functions whose paths depend on their caller";
pub const SPECIALIZATION_ADVICE: &str =
    "Give that caller a copy without the test, or inline the function there.";
pub const NO_FINDINGS: &str = "Nothing here: edge counts rank these hot paths rightly, and no branch strongly predicts another.";

const COST_KEY: &str = "Cost is runs × IR instructions, not time. It leaves out libraries, the kernel and waiting for memory.";

const LONGEST_FILE_NAME: usize = 32;

impl View<'_> {
    /// What shares are shares of.
    pub(super) fn measure(&self) -> &str {
        match (self.report.query.sort, &self.report.sampling) {
            (Sort::Time, Some(sampling)) => &sampling.event,
            (Sort::Count, _) => "runs",
            _ => "cost",
        }
    }

    pub(super) fn headline(&self) -> String {
        let totals = &self.report.totals;
        format!(
            "{} ran {} in {} of {}.",
            counted(totals.paths_ran, "path"),
            counted(totals.runs, "time"),
            thousands(totals.functions_ran),
            counted(totals.functions, "function"),
        )
    }

    pub(super) fn measure_key(&self) -> Option<String> {
        let samples = self.report.sampling.as_ref().map(|sampling| {
            format!(
                "Shares of {} are from {}, with their 95% error; {} fell on no path.",
                sampling.event,
                counted(sampling.samples, "sample"),
                percent(sampling.share_on_no_path),
            )
        });
        let cost = (self.report.query.sort == Sort::Cost).then(|| COST_KEY.to_owned());
        cost.into_iter().chain(samples).reduce(|cost, samples| format!("{cost} {samples}"))
    }

    /// The calls whose work the counts miss.
    pub(super) fn unseen_calls(&self) -> Option<String> {
        let (named, rest) =
            self.report.unseen_calls.split_at(self.report.unseen_calls.len().min(3));
        let calls =
            named.iter().map(|(name, calls)| format!("{name} ({})", counted(*calls, "call")));
        let more = (!rest.is_empty()).then(|| format!("and {} more", rest.len()));
        let calls = calls.chain(more).reduce(|list, next| format!("{list}, {next}"))?;
        Some(format!(
            "Hot code calls functions that are not instrumented, whose work is in none of these \
             figures: {calls}. To see where the time goes, build with --pp-for=time."
        ))
    }

    /// What the report is limited to.
    pub(super) fn filter(&self) -> Option<String> {
        let query = self.report.query;
        let functions = query.functions.patterns().map(|pattern| format!("--function {pattern}"));
        let path = query.path.iter().map(|path| {
            format!("--path {}#{}", String::from_iter(path.function.patterns()), path.number)
        });
        let options = functions.chain(path).reduce(|list, next| format!("{list} {next}"))?;
        let (paths, share) =
            (counted(self.report.selected.count, "path"), percent(self.report.selected.share));
        Some(format!(
            "Filtered by {options} to {paths}, with {share} of the whole program's {}.",
            self.measure()
        ))
    }

    /// Such as `12 more paths have 3.5% of the cost.`
    pub(super) fn left_out(&self, left_out: &LeftOut, noun: &str) -> Option<String> {
        let more = counted(left_out.count, &format!("more {noun}"));
        let verb = if left_out.count == 1 { "has" } else { "have" };
        (left_out.count > 0).then(|| {
            format!("{more} {verb} {} of the {}.", percent(left_out.share), self.measure())
        })
    }

    /// What a page of a very large program leaves out.
    pub(super) fn absent_functions(&self) -> Option<String> {
        let sentence = self.left_out(&self.report.functions_absent, "function")?;
        Some(format!("Not in this page: {sentence} To reach them, use --function or --top."))
    }

    /// Such as `12 ns`, or a number of events.
    fn per_run(&self, samples: &Samples) -> String {
        let is_time =
            self.report.sampling.as_ref().is_some_and(|sampling| sampling.event == "time");
        let Some(amount) = samples.per_run else { return "-".to_owned() };
        if !is_time {
            return three_figures(amount);
        }
        let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
        let (size, unit) =
            units.into_iter().find(|(size, _)| amount >= *size).unwrap_or((1.0, "ns"));
        format!("{} {unit}", three_figures(amount / size))
    }

    /// The titles of a table of paths, between the rank and the path's name.
    pub(super) fn path_titles(&self) -> Vec<&str> {
        let mut titles =
            Vec::from_iter((self.report.query.sort != Sort::Time).then(|| self.measure()));
        titles.extend(self.report.sampling.iter().flat_map(|sampling| [&sampling.event, "a run"]));
        titles.push(if self.report.query.sort == Sort::Count { "count" } else { "runs" });
        titles
    }

    /// A path's rank, and its cells under all of [`Self::path_titles`] but the count.
    pub(super) fn path_cells(&self, &PathView { hot, .. }: &PathView) -> Vec<String> {
        let mut cells = vec![hot.rank.to_string()];
        cells.extend((self.report.query.sort != Sort::Time).then(|| percent(hot.share)));
        cells.extend(
            hot.samples.iter().flat_map(|samples| [with_error(samples), self.per_run(samples)]),
        );
        cells
    }

    /// The figures of one path, as sentences.
    pub(super) fn figures(&self, path: &HotPath) -> String {
        if path.count == 0 {
            return format!(
                "It never ran. One run would take {}.",
                counted(path.instructions, "instruction")
            );
        }
        let mut sentences = vec![format!(
            "{} ({} of the function's) × {}.",
            counted(path.count, "run"),
            percent(path.share_of_function_runs),
            counted(path.instructions, "instruction"),
        )];
        if let (Some(samples), Some(sampling)) = (&path.samples, &self.report.sampling) {
            let each = samples.per_run.map(|_| format!(", or {} a run", self.per_run(samples)));
            sentences.push(format!(
                "{} of the {}{}.",
                with_error(samples),
                sampling.event,
                each.unwrap_or_default()
            ));
        }
        sentences.extend(
            path.is_misjudged
                .then(|| format!("Edge counts suggest {}.", estimate(path.edge_estimate))),
        );
        sentences.join(" ")
    }
}

pub fn with_error(samples: &Samples) -> String {
    format!("{} ±{:.1}", percent(samples.share), (1000.0 * samples.error).ceil() / 10.0)
}

impl PathView<'_> {
    /// The route, after the `case` that it takes.
    pub fn labelled_route(&self) -> String {
        let case = self.drawing.case.as_ref().map(|case| format!("{case}: "));
        case.unwrap_or_default() + &self.drawing.route
    }

    /// The main alternative's number, and what follows its name.
    pub fn alternative(&self) -> Option<(u64, String)> {
        let other = self.hot.alternative.as_ref()?;
        let mut words = format!("({})", counted(other.count, "run"));
        words.extend(self.parting_step.map(|step| format!(" leaves at step {step}")));
        words.extend(self.parting_outcome.iter().map(|outcome| format!(": {outcome}")));
        Some((other.id, words + "."))
    }
}

/// A function of the standard library is named after the user's code that it works for.
pub fn name(hot: &HotFunction) -> String {
    for_user(&hot.user_code, &hot.short_name)
}

pub fn for_user(user_code: &Option<InlineFrame>, name: &str) -> String {
    user_code.as_ref().map(|frame| format!("{} in ", frame.origin.name())).unwrap_or_default()
        + name
}

/// `file:line` without folders, or as much of it as is known.
pub fn site(frame: &Option<InlineFrame>) -> String {
    match frame {
        Some(frame) if frame.line > 0 => format!("{}:{}", frame.origin.base_name(), frame.line),
        Some(frame) => frame.origin.base_name(),
        None => String::new(),
    }
}

/// The file and line that go with [`name`].
pub fn declared_at<'a>(hot: &'a HotFunction) -> Option<(Cow<'a, str>, u32)> {
    let user = hot.user_code.as_ref().map(|frame| (&frame.origin.file.name[..], frame.line));
    user.or(hot.function.declared_at()).map(|(file, line)| (text::from_bytes(file), line))
}

/// `file:line`, or nothing without debug info.
pub fn place(hot: &HotFunction) -> String {
    let Some((file, line)) = declared_at(hot) else { return String::new() };
    // A long name keeps as many of its last folders as fit.
    let mut endings = file.match_indices('/').map(|(slash, _)| &file[slash..]);
    let ending =
        endings.find(|ending| ending.len() <= LONGEST_FILE_NAME || !ending[1..].contains('/'));
    match ending.filter(|_| file.len() > LONGEST_FILE_NAME) {
        Some(ending) => format!("…{ending}:{line}"),
        None => format!("{file}:{line}"),
    }
}

impl FunctionView<'_> {
    /// How many paths make 90% of the runs, how many ran, and how many are possible.
    pub fn path_counts(&self) -> [String; 3] {
        let hot = self.hot;
        [
            thousands(hot.paths_for_90_percent),
            thousands(hot.paths_ran),
            possible(hot.possible_paths),
        ]
    }

    pub fn concentration(&self) -> String {
        format!(
            "{} of its {} ran, and {} of them {} 90% of its {}.",
            thousands(self.hot.paths_ran),
            counted(self.hot.possible_paths, "possible path"),
            thousands(self.hot.paths_for_90_percent),
            if self.hot.paths_for_90_percent == 1 { "covers" } else { "cover" },
            counted(self.hot.runs, "run"),
        )
    }
}

impl MisrankedView<'_> {
    /// Under [`MISRANKED_COLUMNS`].
    pub fn cells(&self) -> [String; 4] {
        let found = self.found;
        let by_edges =
            found.edge_rank.map_or(format!(">{DEEPEST_EDGE_RANK}"), |rank| rank.to_string());
        [thousands(found.count), estimate(found.edge_estimate), found.rank.to_string(), by_edges]
    }

    pub fn advice(&self) -> &'static str {
        if self.found.edge_estimate < self.found.count as f64 {
            "More common than line counts suggest: consider a fast path for it."
        } else {
            "Rarer than line counts suggest: tune the paths above it first."
        }
    }

    pub fn remark(&self) -> Option<String> {
        Some(format!(
            "They rate it no higher than a route that never ran: {}",
            self.unexecuted_route.as_ref()?
        ))
    }
}

impl CorrelationView<'_> {
    pub fn advice(&self) -> &'static str {
        if self.found.odds.share == 1.0 {
            "If that must always hold, drop the second test on that side of the first."
        } else {
            "Test for both at once, and give that case a fast path."
        }
    }
}

/// Such as `parse (parse.c:12)`.
fn caller(caller: &CallerShare) -> String {
    let at = caller.at.is_some().then(|| format!(" ({})", site(&caller.at)));
    caller.name.clone() + &at.unwrap_or_default()
}

pub fn callers(path: &HotPath) -> Option<String> {
    let each = path.callers.iter().map(|it| format!("{} from {}", percent(it.share), caller(it)));
    Some(format!("Its runs come {}.", each.reduce(|list, next| format!("{list}, {next}"))?))
}

pub fn specialization(drawer: &PathDrawer, found: &Specialization) -> String {
    format!(
        "Called from {}, which causes {} of its cost, {} every time (otherwise {}).",
        caller(&found.caller),
        percent(found.caller.share),
        clause(drawer, &found.decision),
        percent(found.share_elsewhere),
    )
}

pub fn correlation(drawer: &PathDrawer, found: &Correlation) -> String {
    let [when, then] = [&found.when, &found.then].map(|decision| clause(drawer, decision));
    let [share, otherwise] = [found.odds.share, found.odds.share_otherwise].map(percent);
    format!("When {when}, {then} {share} of the time (otherwise {otherwise}).")
}

/// Such as `line 12 is true`.
fn clause(drawer: &PathDrawer, decision: &Decision) -> String {
    let (router, at) = (&drawer.router, &decision.at);
    let mut subject = route::place(at).unwrap_or_else(|| route::block(router, decision.block));
    if let Some(library) = &at.library {
        subject = format!("{} at {subject}", library.name());
    } else if let Some(frame) = at.innermost().filter(|at| at.column > 0 && router.shares_line(at))
    {
        subject += &format!(" (column {})", frame.column);
    }
    format!("{subject} {}", drawer.predicate(decision))
}
