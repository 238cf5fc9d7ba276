//! `calls --format text`. As in gprof, a function's row has its callers above and callees below.

use std::io::{self, Write};

use pathprof_analysis::calls::{Amount, CallEdge, Callee, Ranked};
use pathprof_analysis::route::is_standard_library;
use pathprof_profile::map::ScopeId;
use pathprof_profile::sampling::Sampling;
use pathprof_profile::short_name::short_name;
use pathprof_profile::text::from_bytes;

use super::{Listing, place, short, site};
use crate::numbers::{counted, percent, thousands};
use crate::table::{Column, Table};
use crate::terminal::{FAINT, PLAIN, STRONG, WARNING, paragraph};

/// An inlined call is listed if it has this share of its function's inclusive weight.
const LEAST_INLINED_SHARE: f64 = 0.05;

/// Lists `most_rows` callers, and as many callees, for each function.
pub fn write(
    out: &mut dyn Write,
    listing: &Listing,
    most_rows: usize,
    columns: usize,
) -> io::Result<()> {
    let tree = listing.graph.tree;
    let sampled = listing.event.and_then(|event| Sampling::of(tree.program, event));
    let total = sampled.map_or(tree.total().cost, |sampling| sampling.total().into());
    let measure = match listing.event {
        Some(event) => format!("{} of {event}", counted(total, "sample")),
        None => format!("cost of {} (runs × instructions), which is not time", thousands(total)),
    };
    let functions = counted(listing.ranked.len() as u64, "function");
    paragraph(out, STRONG, &format!("Callers (←) and callees (→) of {functions}."), columns)?;
    paragraph(
        out,
        PLAIN,
        &format!(
            "Shares are of the whole program's {measure}. Code that is not instrumented is marked as outside."
        ),
        columns,
    )?;
    let (style, accuracy) = match (tree.is_exact(), tree.program.contexts.is_empty()) {
        (true, _) => (PLAIN, "Inclusive shares are exact: they come from calling contexts."),
        (_, true) => (
            WARNING,
            "Inclusive shares are estimated, as if every call of a function cost the same, and leave out \
             indirect calls. Build with --pp-context=on for exact ones.",
        ),
        _ => (
            WARNING,
            "Inclusive shares are estimated, since some counts are not in their own calling context.",
        ),
    };
    paragraph(out, style, accuracy, columns)?;

    let rows = Rows { listing, total, most_rows };
    for ranked in listing.ranked.iter().take(listing.top) {
        writeln!(out)?;
        paragraph(out, STRONG, &ranked.function.name, columns)?;
        rows.table(ranked).write(out, columns)?;
    }
    if let more @ 1.. = listing.ranked.len().saturating_sub(listing.top) {
        let more = counted(more as u64, "more function");
        writeln!(out)?;
        paragraph(
            out,
            FAINT,
            &format!("{more}; --top lists more, and --function chooses."),
            columns,
        )?;
    }
    Ok(())
}

struct Rows<'a> {
    listing: &'a Listing<'a>,
    total: u128,
    most_rows: usize,
}

impl Rows<'_> {
    fn share(&self, amount: &Amount) -> String {
        percent(amount.weight(self.listing.event) as f64 / self.total.max(1) as f64)
    }

    fn table(&self, ranked: &Ranked) -> Table {
        let (listing, Ranked { function, costs, .. }) = (self.listing, ranked);
        let figures = ["inclusive", "self", "calls"].map(Column::figures).into_iter();
        let mut table =
            Table::new(figures.chain([Column::words("function"), Column::words("at")]).collect());
        self.add_edges(&mut table, &ranked.callers, "caller", |edge| {
            format!("← {}", short_name(&listing.function(edge.caller).name))
        });
        if costs.calls_from_elsewhere > 0 && !ranked.callers.is_empty() {
            let calls = thousands(costs.calls_from_elsewhere);
            table.row(["", "", &calls, "← (unknown caller)", ""].map(String::from).into());
        }
        let declared = function.declared_at().map(|(file, line)| {
            let name = file.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
            format!("{}:{line}", from_bytes(name))
        });
        let (inclusive, own) = (self.share(&costs.inclusive), self.share(&costs.own));
        table.row(vec![
            inclusive,
            own,
            thousands(costs.calls),
            short_name(&function.name),
            declared.unwrap_or_default(),
        ]);

        let least = costs.inclusive.weight(listing.event) as f64 * LEAST_INLINED_SHARE;
        let module = &*function.module;
        let is_users = |scope: ScopeId| !is_standard_library(&module[module[scope].file]);
        // The standard library's calls to itself are part of the user's call into it.
        let mut inlined = listing.graph.inlined_into(ranked.index);
        inlined.retain(|it| is_users(it.scope) || is_users(module[it.called_at].scope));
        for call in inlined
            .into_iter()
            .filter(|it| it.inclusive.weight(listing.event) as f64 > least)
            .take(self.most_rows)
        {
            let name = format!(
                "{}· {}",
                " ".repeat(call.depth),
                short(&module[module[call.scope].symbol])
            );
            let at = place(function, &module[call.called_at]);
            table.row(vec![
                self.share(&call.inclusive),
                self.share(&call.own),
                "inlined".into(),
                name,
                at,
            ]);
        }
        self.add_edges(&mut table, &ranked.callees, "callee", |edge| {
            format!("→ {}", listing.callee_symbol(edge).map_or("(unknown)".into(), short))
        });
        table
    }

    fn add_edges(
        &self,
        table: &mut Table,
        edges: &[&CallEdge],
        noun: &str,
        name: impl Fn(&CallEdge) -> String,
    ) {
        for edge in edges.iter().take(self.most_rows) {
            let has_share = edge.inclusive.weight(self.listing.event) > 0;
            let share = match edge.callee {
                _ if has_share => self.share(&edge.inclusive),
                _ if edge.is_recursive => "recursive".to_owned(),
                Callee::Function(_) => self.share(&edge.inclusive),
                Callee::Uninstrumented(_) => "outside".to_owned(),
                Callee::Unknown => "-".to_owned(),
            };
            let how = match (edge.through, edge.callee) {
                (Some(symbol), _) => format!(" (through {})", short(symbol)),
                _ if edge.site.is_none() => " (site unknown)".to_owned(),
                _ if edge.is_indirect => " (indirect)".to_owned(),
                _ => String::new(),
            };
            let at = site(self.listing.function(edge.caller), edge.site);
            table.row(vec![share, String::new(), thousands(edge.calls), name(edge) + &how, at]);
        }
        if let more @ 1.. = edges.len().saturating_sub(self.most_rows) {
            table.remark(&format!("and {}", counted(more as u64, &format!("more {noun}"))));
        }
    }
}
