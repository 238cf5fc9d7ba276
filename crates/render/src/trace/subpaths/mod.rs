//! `wpp hot`, in a terminal and as a page.

mod drawing;
pub mod json;

use std::io::{self, Write};

use askama::Template;
use pathprof_analysis::source::Sources;
use pathprof_analysis::trace::Recording;
use pathprof_analysis::trace::subpaths::{HotSubpaths, Subpath};

use self::drawing::SubpathDrawer;
use super::label;
use crate::drawing::{Drawing, terminal};
use crate::numbers::{counted, percent, thousands};
use crate::terminal::{FAINT, PLAIN, STRONG, paragraph};

#[derive(Template)]
#[template(path = "subpaths.html")]
pub struct View<'a> {
    title: String,
    hot: &'a HotSubpaths<'a>,
    /// Each subpath with its formula and its drawing.
    listed: Vec<(&'a Subpath, String, Drawing)>,
}

impl<'a> View<'a> {
    pub fn of(hot: &'a HotSubpaths, sources: &Sources, file_name: &str) -> Self {
        let mut drawer = SubpathDrawer::new(hot.recording, sources);
        let listed = (hot.subpaths.iter())
            .map(|subpath| (subpath, formula(hot.recording, subpath), drawer.draw(subpath).1));
        Self { title: format!("Hot subpaths of {file_name}"), hot, listed: listed.collect() }
    }

    pub fn write_text(&self, out: &mut dyn Write, columns: usize) -> io::Result<()> {
        paragraph(out, PLAIN, &self.introduction(), columns)?;
        for (rank, (subpath, formula, drawing)) in (1..).zip(&self.listed) {
            writeln!(out)?;
            paragraph(out, STRONG, &format!("{rank}. {formula}"), columns)?;
            paragraph(out, PLAIN, &figures(subpath), columns)?;
            paragraph(out, FAINT, &remarks(subpath), columns)?;
            terminal::write(out, drawing, columns)?;
        }
        Ok(())
    }

    fn introduction(&self) -> String {
        let HotSubpaths { query, total_cost, found, .. } = *self.hot;
        let asked = format!(
            "{} to {} paths with a cost of at least {} of the trace's {} IR instructions",
            query.min_length,
            query.max_length,
            thousands(query.min_cost),
            thousands(total_cost),
        );
        let all = counted(found as u64, "minimal hot subpath");
        match self.listed.len() {
            _ if found == 0 => {
                format!("No subpath has {asked}. Try a lower --min-cost or --min-length.")
            }
            shown if shown < found => format!("{all} of {asked}. --top shows more than {shown}."),
            _ => format!("{all} of {asked}."),
        }
    }
}

/// The paths' names, with runs and cycles folded, such as `(f#1 g#0×2)×2 f#1`.
fn formula(recording: &Recording, subpath: &Subpath) -> String {
    let spell = |terminals: &[u32]| {
        let runs = terminals.chunk_by(u32::eq).map(|run| match run.len() {
            1 => label(recording, run[0]),
            times => format!("{}×{times}", label(recording, run[0])),
        });
        runs.collect::<Vec<_>>().join(" ")
    };
    let (terminals, period) = (&subpath.terminals, subpath.period);
    let cycles = terminals.len() / period;
    if period == 1 || cycles == 1 {
        return spell(terminals);
    }
    let (cycle, rest) = (spell(&terminals[..period]), spell(&terminals[cycles * period..]));
    format!("({cycle})×{cycles} {rest}").trim_end().to_owned()
}

fn figures(subpath: &Subpath) -> String {
    format!(
        "{} of {} and {}; cost {}; {}{} of the trace.",
        counted(subpath.frequency, "run"),
        counted(subpath.terminals.len() as u64, "path"),
        counted(subpath.instructions, "instruction"),
        thousands(subpath.cost),
        if subpath.period < subpath.terminals.len() { "at least " } else { "" },
        percent(subpath.share),
    )
}

fn remarks(subpath: &Subpath) -> String {
    let copies = match subpath.shifted_copies {
        0 => String::new(),
        1 => " It also stands for 1 shifted copy.".to_owned(),
        copies => format!(" It also stands for {copies} shifted copies."),
    };
    let (thread, position) = subpath.first;
    format!("First at position {position} of thread {thread}.{copies}")
}
