//! What only paths know, for the whole program or for one function.

use super::{figures, note, path_link};
use crate::html::escape;
use crate::report::phrases;
use crate::report::view::{Correlation, Misranked};
use pathprof_profile::text::thousands;

pub fn render(misranked: &[Misranked], correlations: &[Correlation]) -> String {
    let mut html = "<h2>What only paths know</h2>".to_owned();
    if misranked.is_empty() && correlations.is_empty() {
        html += &note(Some(phrases::NO_FINDINGS));
    }
    if !misranked.is_empty() {
        html += &format!(
            "<h3>{}</h3><table class=misranked><tr><th>path{}{}</table>{}",
            phrases::MISRANKED_TITLE,
            figures("th", &["runs", "estimate", "rank", "by edges"]),
            misranked.iter().map(misranked_row).collect::<String>(),
            note(Some(phrases::MISRANKED_KEY)),
        );
    }
    if !correlations.is_empty() {
        html += &format!("<h3>{}</h3>", phrases::CORRELATIONS_TITLE);
        html.extend(correlations.iter().map(correlation));
    }
    html
}

fn misranked_row(found: &Misranked) -> String {
    let phantom = found
        .phantom
        .as_ref()
        .map(|phantom| format!("<br><small>{}</small>", escape(&phantom.sentence())));
    let estimate = phrases::estimate(found.edge_estimate);
    format!(
        "<tr><td>{}{}{}",
        path_link(&found.function, &found.id),
        phantom.unwrap_or_default(),
        figures(
            "td",
            &[&thousands(found.count), &estimate, &found.rank.to_string(), &found.edge_place()]
        ),
    )
}

fn correlation(found: &Correlation) -> String {
    let quote = |(line, code): &(u32, String)| {
        format!("<code><small>{line}</small>  {}</code>", escape(code))
    };
    format!(
        "<div class=correlation><p><a href='#{}'>{}</a>: {}</p>{}</div>",
        found.function.key,
        escape(&found.function.name),
        escape(&found.sentence),
        found.quotes.iter().map(quote).collect::<String>(),
    )
}
