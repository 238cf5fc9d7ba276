//! The table of `report --by`.

use pathprof_analysis::report::{Breakdown, Report, Row, Sort, Unit};
use pathprof_analysis::source::Sources;

use super::{View, phrases};
use crate::drawing;
use crate::numbers::{percent, thousands, three_figures};

/// Its cells are figures, and then words.
pub struct BreakdownTable {
    pub title: String,
    pub figure_titles: Vec<String>,
    pub word_titles: Vec<&'static str>,
    pub rows: Vec<(Vec<String>, Vec<String>)>,
    pub footer: String,
}

pub fn name(unit: Unit) -> &'static str {
    match unit {
        Unit::Function => "function",
        Unit::Inlined => "inlined",
        Unit::File => "file",
        Unit::Line => "line",
        Unit::Loop => "loop",
    }
}

fn has_quotes(unit: Unit) -> bool {
    matches!(unit, Unit::Line | Unit::Loop)
}

pub fn quotes(report: &Report, sources: &Sources) -> Vec<Option<String>> {
    let quoted = report.breakdown.iter().filter(|breakdown| has_quotes(breakdown.unit));
    let quote = |row: &Row| {
        let at = row.at.as_ref()?;
        drawing::quote(&sources.get(&at.origin.file), at.line)
    };
    quoted.flat_map(|breakdown| &breakdown.rows).map(quote).collect()
}

impl View<'_> {
    pub(super) fn breakdown(&self) -> Option<BreakdownTable> {
        let breakdown = self.report.breakdown.as_ref()?;
        let unit = breakdown.unit;
        let noun = if unit == Unit::Inlined { "source function" } else { name(unit) };
        let by_cost = self.report.query.sort != Sort::Time;
        let mut figure_titles = Vec::from_iter(by_cost.then_some("cost"));
        figure_titles.extend(self.report.sampling.iter().map(|sampling| sampling.event.as_str()));
        figure_titles
            .extend(["entries", "iterations", "an entry"].iter().filter(|_| unit == Unit::Loop));
        let word_titles = match unit {
            Unit::File => vec!["file"],
            Unit::Function | Unit::Inlined => vec!["function", "where"],
            Unit::Line | Unit::Loop => vec!["function", "where", "source"],
        };
        let cells = |(index, row): (usize, &Row)| {
            let mut figures = Vec::from_iter(by_cost.then(|| percent(row.share)));
            figures.extend(row.samples.iter().map(phrases::with_error));
            let mut source = self.quotes.get(index).cloned().flatten().unwrap_or_default();
            if let Some(trips) = row.trips {
                let mean = trips.per_entry().map_or("-".to_owned(), three_figures);
                figures.extend([thousands(trips.entries), thousands(trips.iterations), mean]);
                if trips.is_vectorized || trips.is_unrolled {
                    source.insert_str(
                        0,
                        if trips.is_vectorized { "‹vectorised› " } else { "‹unrolled› " },
                    );
                }
            }
            let at = if row.user_code.is_some() { &row.user_code } else { &row.at };
            let mut words =
                vec![phrases::for_user(&row.user_code, &row.name), phrases::site(at), source];
            words.truncate(word_titles.len());
            (figures, words)
        };
        Some(BreakdownTable {
            title: format!("The {} by {noun}", self.measure()),
            figure_titles: figure_titles.into_iter().map(str::to_owned).collect(),
            rows: breakdown.rows.iter().enumerate().map(cells).collect(),
            word_titles,
            footer: self.breakdown_footer(breakdown, noun),
        })
    }

    fn breakdown_footer(&self, breakdown: &Breakdown, noun: &str) -> String {
        let mut sentences = Vec::from_iter(self.left_out(&breakdown.left_out, noun));
        sentences.extend((breakdown.unit == Unit::Loop).then(|| {
            format!(
                "A loop's share leaves out its inner loops and the functions that it calls; {} is in \
                 no loop of its own function. One turn of a vectorised or unrolled loop is several \
                 of the source's.",
                percent(breakdown.share_outside)
            )
        }));
        if self.report.sampling.is_some() && breakdown.unit != Unit::Function {
            sentences
                .push("A path's samples are divided among its lines as its instructions are, except those known to be in a call.".to_owned());
        }
        sentences.join(" ")
    }
}
