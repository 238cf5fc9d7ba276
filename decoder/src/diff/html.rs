//! `diff --format html`.

use super::view::{FIGURES, Line, Section, View};
use pathprof_render::html::{Page, escape};

/// Fixed widths keep the columns of all sections in line.
const STYLE: &str = "main > table { table-layout: fixed; }
main > table th.figure { width: 9%; }
main > table th:last-child { width: 35%; }
main > table td { vertical-align: top; overflow-wrap: anywhere; }
";

pub fn render(view: &View, title: &str) -> String {
    let mut body = String::from("<main>\n<h1>What changed</h1>\n");
    for prose in view.profiles.iter().chain([&view.summary]) {
        body += &format!("<p>{}</p>\n", escape(prose));
    }
    for warning in &view.warnings {
        body += &format!("<p class=warning>{}</p>\n", escape(warning));
    }
    body.extend(view.sections.iter().map(section));
    for (heading, path) in &view.drawings {
        body += &format!("<h2>{}</h2>\n{}\n", escape(heading), path);
    }
    body += "</main>";
    Page { title, style: STYLE, body: &body }.to_string()
}

fn section(section: &Section) -> String {
    let headings = FIGURES.map(|heading| format!("<th class=figure>{heading}")).concat();
    let [name, detail] = section.headings;
    let lines: String = section.lines.iter().map(line).collect();
    let left_out =
        section.left_out.iter().map(|text| format!("<p class=note>{}</p>\n", escape(text)));
    format!(
        "<h2>{}</h2>\n<table>\n<tr>{headings}<th>{name}<th>{detail}\n{lines}</table>\n{}",
        escape(&section.title),
        left_out.collect::<String>()
    )
}

fn line(line: &Line) -> String {
    let figures = line.figures.each_ref().map(|cell| format!("<td class=figure>{}", escape(cell)));
    let (function, route) = (escape(&line.function), escape(&line.detail));
    let (figures, number) = (figures.concat(), &line.number);
    format!("<tr>{figures}<td><code>{function}{number}</code><td><code>{route}</code>\n")
}
