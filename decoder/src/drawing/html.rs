//! A drawing as HTML. `html/page.css` styles it.
//!
//! A large program's report has hundreds of thousands of rows, so they all go into one buffer.

use std::fmt::{self, Write};

use super::{Content, Drawing, Line, Mark, Presence};
use crate::html::{Escaped, bar};
use pathprof_profile::text::percent;

/// Deeper snippets are drawn at this depth, so that there is room for their source.
const MOST_BARS: usize = 12;

/// The story, the source and the notes. Each step has `data-step` and `data-block` for scripts.
pub fn render(drawing: &Drawing) -> String {
    let mut table = Table { drawing, html: String::with_capacity(256 * (drawing.rows.len() + 4)) };
    table.write().expect("a String takes any write");
    table.html
}

struct Table<'a> {
    drawing: &'a Drawing,
    html: String,
}

impl Table<'_> {
    fn write(&mut self) -> fmt::Result {
        let drawing = self.drawing;
        write!(
            self.html,
            "<p class=story>{}</p><div class=drawing><table>",
            Escaped(&drawing.story)
        )?;
        self.html += "<tr class=start><td class=number><td class=rail><td class=code>starts<td>";
        if !drawing.steps.is_empty() {
            self.html +=
                "<div class=mark><span>this path</span><span class=share>all paths</span></div>";
        }
        for row in &drawing.rows {
            match &row.content {
                Content::Line(line) => self.line(line, row.depth)?,
                Content::Heading { text, warning } => {
                    self.open_row("heading", None, true, row.depth)?;
                    let warning = warning.map(|warning| format!(" <b class=warning>{warning}</b>"));
                    write!(
                        self.html,
                        "<span>{}{}</span></div>",
                        Escaped(text),
                        warning.unwrap_or_default()
                    )?;
                }
                Content::Gap(text) => {
                    self.open_row("gap", None, true, row.depth)?;
                    write!(self.html, "⋯ {}</div>", Escaped(text))?;
                }
            }
        }
        self.open_row("end", None, true, 0)?;
        write!(self.html, "{}</div></table></div>", Escaped(&drawing.ending))?;
        drawing
            .notes
            .iter()
            .try_for_each(|note| write!(self.html, "<p class=note>{}</p>", Escaped(note)))
    }

    /// Leaves a `div` open for the row's text. A wide row has no room for marks.
    fn open_row(
        &mut self,
        class: &str,
        number: Option<u32>,
        is_wide: bool,
        depth: usize,
    ) -> fmt::Result {
        self.html.extend(["<tr class=", class, "><td class=number>"]);
        if let Some(number) = number {
            write!(self.html, "{number}")?;
        }
        self.html.extend([
            "<td class=rail><td class=code",
            if is_wide { " colspan=2" } else { "" },
            "><div>",
        ]);
        self.html.extend(std::iter::repeat_n("<i class=nest></i>", depth.min(MOST_BARS)));
        Ok(())
    }

    fn line(&mut self, line: &Line, depth: usize) -> fmt::Result {
        let class = match line.presence {
            Presence::OnPath => "ran",
            Presence::Skipped => "skipped",
            Presence::NoCode => "plain",
        };
        self.open_row(class, line.number, line.marks.is_empty(), depth)?;
        let (code, comment) = line.shown.split_comment();
        let placed = line.shown.offsets.iter().zip(&line.marks);
        let mut pins: Vec<_> =
            placed.filter_map(|(offset, &mark)| Some(((*offset)?, mark))).collect();
        pins.sort_by_key(|(offset, _)| *offset);
        let mut written = 0;
        self.html += "<code>";
        for (offset, mark) in pins {
            write!(self.html, "{}", Escaped(&code[written..offset]))?;
            self.pin(mark)?;
            written = offset;
        }
        write!(self.html, "{}</code>", Escaped(&code[written..]))?;
        if !line.inlined.is_empty() || !comment.is_empty() {
            self.html += "<code class=aside>";
            if !line.inlined.is_empty() {
                write!(self.html, " <small>inlined {}</small>", Escaped(&line.inlined.join(", ")))?;
            }
            write!(self.html, "{}</code>", Escaped(comment))?;
        }
        self.html += if line.marks.is_empty() { "</div>" } else { "</div><td>" };
        line.marks.iter().try_for_each(|&mark| self.label(mark))
    }

    /// The number is generated content, so that copying the source does not copy it.
    fn pin(&mut self, mark: Mark) -> fmt::Result {
        let Mark::Step(index) = mark else {
            return self.html.write_str("<b class='pin select' data-pin='?'></b>");
        };
        let step = &self.drawing.steps[index];
        let class = if step.varies { "pin" } else { "'pin fixed'" };
        write!(self.html, "<b class={class} data-pin={}></b>", step.number)
    }

    fn label(&mut self, mark: Mark) -> fmt::Result {
        let Mark::Step(index) = mark else {
            self.html += "<div class='mark fixed'>";
            self.pin(mark)?;
            return self.html.write_str("<span>select, no branch</span></div>");
        };
        let step = &self.drawing.steps[index];
        let class = if step.varies { "mark" } else { "'mark fixed'" };
        write!(
            self.html,
            "<div class={class} data-step={} data-block={}>",
            step.number, step.decision.block
        )?;
        self.pin(mark)?;
        write!(self.html, "<span>{}", Escaped(&step.outcome))?;
        if let Some(library) = &step.decision.at.library {
            write!(self.html, " <small>in {}</small>", Escaped(library.name()))?;
        }
        if let Some(share) = step.share {
            write!(
                self.html,
                "</span><span class=share>{}{}",
                Escaped(&percent(share)),
                bar(share)
            )?;
        }
        self.html.write_str("</span></div>")
    }
}
