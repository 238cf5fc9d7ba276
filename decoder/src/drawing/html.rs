//! A drawing as HTML. `html/page.css` styles it.

use super::{Content, Drawing, Line, Mark, Presence};
use crate::html::{bar, escape};
use crate::text::percent;

/// The story, the source and the notes. Each step has `data-step` and `data-block` for scripts.
pub fn render(drawing: &Drawing) -> String {
    let mut html =
        format!("<p class=story>{}</p><div class=drawing><table>", escape(&drawing.story));
    html += "<tr class=start><td class=number><td class=rail><td class=code>starts";
    html += if drawing.steps.is_empty() {
        "<td>"
    } else {
        "<td><div class=mark><span>this path</span><span class=share>all paths</span></div>"
    };
    for row in &drawing.rows {
        let bars = "<i class=nest></i>".repeat(row.depth.min(12));
        html += &match &row.content {
            Content::Line(line) => source_line(drawing, line, &bars),
            Content::Heading { text, warning } => {
                let warning = warning.map(|warning| format!(" <b class=warning>{warning}</b>"));
                wide_row("heading", &bars, &(escape(text) + &warning.unwrap_or_default()))
            }
            Content::Gap(text) => wide_row("gap", &bars, &format!("⋯ {}", escape(text))),
        };
    }
    html += &wide_row("end", "", &escape(&drawing.ending));
    html += "</table></div>";
    html.extend(drawing.notes.iter().map(|note| format!("<p class=note>{}</p>", escape(note))));
    html
}

fn wide_row(class: &str, bars: &str, html: &str) -> String {
    format!(
        "<tr class={class}><td class=number><td class=rail><td class=code colspan=2><div>{bars}<span>{html}</span></div>"
    )
}

fn source_line(drawing: &Drawing, line: &Line, bars: &str) -> String {
    let class = match line.presence {
        Presence::OnPath => "ran",
        Presence::Skipped => "skipped",
        Presence::NoCode => "plain",
    };
    let (text, comment) = line.shown.split_comment();
    let placed = line.shown.offsets.iter().zip(&line.marks);
    let mut pins: Vec<_> = placed.filter_map(|(offset, &mark)| Some(((*offset)?, mark))).collect();
    pins.sort_by_key(|(offset, _)| *offset);
    let (mut code, mut written) = (String::new(), 0);
    for (offset, mark) in pins {
        code += &escape(&text[written..offset]);
        code += &pin(drawing, mark);
        written = offset;
    }
    code += &escape(&text[written..]);
    let mut asides = String::new();
    if !line.inlined.is_empty() {
        asides += &format!(" <small>inlined {}</small>", escape(&line.inlined.join(", ")));
    }
    asides += &escape(comment);
    let number = line.number.map(|number| number.to_string()).unwrap_or_default();
    let marks: String = line.marks.iter().map(|&mark| label(drawing, mark)).collect();
    let (span, marks) =
        if marks.is_empty() { (" colspan=2", marks) } else { ("", format!("<td>{marks}")) };
    if !asides.is_empty() {
        asides = format!("<code class=aside>{asides}</code>");
    }
    format!(
        "<tr class={class}><td class=number>{number}<td class=rail>\
         <td class=code{span}><div>{bars}<code>{code}</code>{asides}</div>{marks}"
    )
}

/// The number is generated content, so that copying the source does not copy it.
fn pin(drawing: &Drawing, mark: Mark) -> String {
    match mark {
        Mark::Step(index) => {
            let step = &drawing.steps[index];
            let class = if step.varies { "pin" } else { "'pin fixed'" };
            format!("<b class={class} data-pin={}></b>", step.number)
        }
        Mark::Select => "<b class='pin select' data-pin='?'></b>".to_owned(),
    }
}

fn label(drawing: &Drawing, mark: Mark) -> String {
    let pin = pin(drawing, mark);
    let Mark::Step(index) = mark else {
        return format!("<div class='mark fixed'>{pin}<span>select, no branch</span></div>");
    };
    let step = &drawing.steps[index];
    let inside = step
        .decision
        .at
        .library
        .as_ref()
        .map(|library| format!(" <small>in {}</small>", escape(library.name())));
    let share = step.share.map(|share| format!("{}{}", percent(share), bar(share)));
    format!(
        "<div class='mark{}' data-step={} data-block={}>{pin}<span>{}{}</span><span class=share>{}</span></div>",
        if step.varies { "" } else { " fixed" },
        step.number,
        step.decision.block,
        escape(&step.outcome),
        inside.unwrap_or_default(),
        share.unwrap_or_default(),
    )
}
