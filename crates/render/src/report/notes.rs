//! What a reader needs to know before trusting a report, each said once with its remedy.

use pathprof_analysis::report::Extent;
use pathprof_analysis::source::SourceState;
use pathprof_profile::map::At;
use pathprof_profile::program::Function;

use super::View;
use crate::numbers::counted;

const RUST_SOURCE: &str = "For Rust's own library, run `rustup component add rust-src` and add \
    --source-root \"$(rustc --print sysroot)/lib/rustlib/src/rust\".";
const NO_LINES: &str = "Code without debug info is shown as blocks (b0, b1, …). For source lines, \
    compile with -g or -gline-tables-only.";
const OPTIMIZED: &str = "These are paths through the optimised code, where some of the source's \
    decisions are merged or gone. For the source's own routes, build with --pp-at=source.";
const CONDENSED: &str = "To draw all of a long path, use --full, with --path FUNCTION#NUMBER.";

impl View<'_> {
    pub(super) fn notes(&self) -> Vec<String> {
        let in_state = |state| self.sources.iter().filter(move |file| file.1 == state);
        let files = |state| {
            let (first, others) = (&in_state(state).next()?.0, in_state(state).count() as u64 - 1);
            let more = (others > 0).then(|| format!(" and {}", counted(others, "other file")));
            Some(first.clone() + &more.unwrap_or_default())
        };
        let query = self.report.query;
        let has_drawings = query.by.is_none() || query.extent != Extent::Ranking;
        let drawn =
            || self.functions.iter().filter(|_| has_drawings).flat_map(|function| &function.paths);
        let is_optimized = |f: &Function| f.map().optimized && f.module.at == At::Optimized;
        let when = |applies: bool, note: &str| applies.then(|| note.to_owned());
        let skipped = self.report.program.skipped.len() as u64;
        let notes = [
            files(SourceState::Changed).map(|files| {
                format!(
                    "The source has changed since the build: {files}. Rebuild and run again, or \
                     point --source-root at the source as it was built."
                )
            }),
            files(SourceState::Missing).map(|files| {
                format!(
                    "Source not found: {files}. If it has moved, use --source-root DIR or \
                     --remap OLD=NEW."
                )
            }),
            when(in_state(SourceState::Missing).any(|it| it.0.starts_with("/rustc/")), RUST_SOURCE),
            files(SourceState::Unchecked).map(|files| {
                format!(
                    "The debug info has no checksum for {files}, so any edit since the build \
                     would go unnoticed. Clang records one with -gdwarf-5."
                )
            }),
            when(drawn().any(|path| path.owner.function.declared_at().is_none()), NO_LINES),
            when(drawn().any(|path| is_optimized(path.owner.function)), OPTIMIZED),
            when(drawn().any(|path| path.drawing.is_condensed), CONDENSED),
            (skipped > 0).then(|| {
                let functions = counted(skipped, "function");
                format!("{functions} could not be instrumented; `pathprof decode` says why.")
            }),
        ];
        notes.into_iter().flatten().collect()
    }
}
