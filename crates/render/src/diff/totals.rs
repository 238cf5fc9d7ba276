//! What a comparison opens with: the change in the total, and where it may come from.

use pathprof_analysis::diff::{Change, Diff, Edit, FunctionRow};
use pathprof_profile::short_name::short_name;
use pathprof_profile::weight::Weight;

use super::{Entry, Section};
use crate::numbers::{counted, estimate, thousands, three_figures};

/// The weight that shares are of comes first.
pub(super) fn headlines(diff: &Diff) -> Vec<String> {
    let others = [Weight::Cost].into_iter().chain(diff.events()).filter(|it| it != diff.weight);
    let weights = [diff.weight.clone()].into_iter().chain(others);
    weights.filter_map(|weight| Some(headline(diff, &weight, diff.total(&weight)?))).collect()
}

fn headline(diff: &Diff, weight: &Weight, change: Change) -> String {
    let total = if diff.is_filtered { "The matching functions'" } else { "Total" };
    let [old, new] = [change.old, change.new].map(|it| amount(weight, it));
    let (name, verb) = (weight.name(), if change.new > change.old { "rose" } else { "fell" });
    let margin =
        (change.margin > 0.0).then(|| format!(" ± {:.1}", 100.0 * change.margin / change.old));
    match change.growth() {
        _ if change.margin == 0.0 && !change.is_real() => {
            format!("{total} {name} is unchanged, at {old}.")
        }
        _ if !change.is_real() => {
            format!("{total} {name} went from {old} to {new}, which is within sampling noise.")
        }
        None => format!("{total} {name} {verb} from {old} to {new}."),
        Some(growth) => {
            format!(
                "{total} {name} {verb} by {}{}, from {old} to {new}.",
                size(growth),
                margin.unwrap_or_default()
            )
        }
    }
}

fn size(growth: f64) -> String {
    if growth.abs() < 0.0005 { "<0.1%".to_owned() } else { format!("{:.1}%", 100.0 * growth.abs()) }
}

fn amount(weight: &Weight, amount: f64) -> String {
    match weight.event() {
        Some("time") if amount >= 1e9 => format!("{} s", three_figures(amount / 1e9)),
        Some("time") if amount > 0.0 => format!("{} ms", three_figures(amount / 1e6)),
        _ => estimate(amount),
    }
}

pub(super) fn cost_key(diff: &Diff) -> String {
    let advice = if diff.events().next().is_some() {
        ""
    } else {
        " Build with --pp-mode=sample to compare time."
    };
    format!(
        "Cost is runs × instructions, which is not time. It leaves out the work inside memcpy, \
         memset and other library code, so a larger size there does not show.{advice}"
    )
}

pub(super) fn edited(diff: &Diff, top: usize) -> Option<Section> {
    let entry = |(edit, row): &(Edit, FunctionRow)| {
        let change = diff.change(&row.sides, diff.weight)?;
        let [old, new] = [change.old, change.new].map(|it| amount(diff.weight, it));
        let growth = match change.growth() {
            _ if change.margin > 0.0 && !change.is_real() => "noise".to_owned(),
            Some(growth) if growth != 0.0 => {
                format!("{}{}", if growth > 0.0 { "+" } else { "-" }, size(growth))
            }
            Some(_) => "0".to_owned(),
            None => "-".to_owned(),
        };
        let detail = match edit {
            Edit::Added => "only in new",
            Edit::Removed => "only in old",
            Edit::Changed => "edited",
        };
        Some(Entry {
            figures: vec![growth, old, new],
            name: short_name(&row.function.name),
            detail: detail.to_owned(),
        })
    };
    (!diff.edited.is_empty()).then(|| Section {
        title: format!("Functions whose code differs, by their own {}", diff.weight.name()),
        figures: vec!["change", "old", "new"],
        headings: ["function", "how"],
        entries: diff.edited.iter().take(top).filter_map(entry).collect(),
        left_out: more(diff.edited.len(), top),
    })
}

pub(super) fn outside_calls(diff: &Diff, top: usize) -> Option<Section> {
    let entries = diff.outside_calls.iter().take(top).map(|it| Entry {
        figures: it.calls.map(thousands).into(),
        name: short_name(&it.name),
        detail: String::new(),
    });
    (!diff.outside_calls.is_empty()).then(|| Section {
        title: "Calls into code that cost leaves out".to_owned(),
        figures: vec!["old calls", "new calls"],
        headings: ["function", ""],
        entries: entries.collect(),
        left_out: more(diff.outside_calls.len(), top),
    })
}

fn more(functions: usize, top: usize) -> Option<String> {
    (functions > top).then(|| {
        format!("{}; --top lists more", counted((functions - top) as u64, "more function"))
    })
}
