//! Hot subpaths in a terminal, and the sentences that the HTML page shares.

use std::io::{self, Write};

use anstyle::Style;

use super::{HotSubpaths, Subpath};
use pathprof_render::drawing::terminal;
use pathprof_render::numbers::{counted, percent, thousands};
use pathprof_render::terminal::{FAINT, STRONG, paragraph};

pub fn write(out: &mut dyn Write, hot: &HotSubpaths, columns: usize) -> io::Result<()> {
    paragraph(out, Style::new(), &hot.introduction(), columns)?;
    for (rank, subpath) in (1..).zip(&hot.subpaths) {
        writeln!(out)?;
        paragraph(out, STRONG, &format!("{rank}. {}", subpath.formula), columns)?;
        paragraph(out, Style::new(), &subpath.figures(), columns)?;
        paragraph(out, FAINT, &subpath.remarks(), columns)?;
        terminal::write(out, &subpath.drawing, columns)?;
    }
    Ok(())
}

impl HotSubpaths<'_> {
    pub(super) fn introduction(&self) -> String {
        let asked = format!(
            "{} to {} paths with a cost of at least {} of the trace's {} IR instructions",
            self.min_length,
            self.max_length,
            thousands(self.min_cost),
            thousands(self.total_cost),
        );
        let found = counted(self.found as u64, "minimal hot subpath");
        match self.subpaths.len() {
            _ if self.found == 0 => {
                format!("No subpath has {asked}. Try a lower --min-cost or --min-length.")
            }
            shown if shown < self.found => {
                format!("{found} of {asked}. --top shows more than {shown}.")
            }
            _ => format!("{found} of {asked}."),
        }
    }
}

impl Subpath<'_> {
    pub(super) fn figures(&self) -> String {
        format!(
            "{} of {} and {}; cost {}; {}{} of the trace.",
            counted(self.frequency, "run"),
            counted(self.length as u64, "path"),
            counted(self.instructions, "instruction"),
            thousands(self.cost),
            if self.period < self.length { "at least " } else { "" },
            percent(self.share),
        )
    }

    pub(super) fn remarks(&self) -> String {
        let copies = match self.shifted_copies {
            0 => String::new(),
            1 => " It also stands for 1 shifted copy.".to_owned(),
            copies => format!(" It also stands for {copies} shifted copies."),
        };
        format!(
            "First at position {} of thread {}.{copies}",
            self.first.position, self.first.thread
        )
    }
}
