//! What a reader needs to know before trusting a report, each said once with its remedy.

use pathprof_analysis::source::SourceState;
use pathprof_profile::map::At;
use pathprof_profile::program::Function;

use super::View;
use crate::numbers::counted;

impl View<'_> {
    pub(super) fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        let in_state =
            |state| self.sources.iter().filter(move |file| file.1 == state).map(|file| &file.0);
        let files = |state| match in_state(state).count() as u64 {
            0 | 1 => in_state(state).next().cloned(),
            count => Some(format!(
                "{} and {}",
                in_state(state).next()?,
                counted(count - 1, "other file")
            )),
        };
        let drawn = || self.functions.iter().flat_map(|function| &function.paths);
        notes.extend(files(SourceState::Changed).map(|files| {
            format!(
                "The source has changed since the build: {files}. Rebuild and run again, or point \
             --source-root at the source as it was built."
            )
        }));
        notes.extend(files(SourceState::Missing).map(|files| {
        format!(
            "Source not found: {files}. If it has moved, use --source-root DIR or --remap OLD=NEW."
        )
    }));
        if in_state(SourceState::Missing).any(|file| file.starts_with("/rustc/")) {
            notes.push(
            "For Rust's own library, run `rustup component add rust-src` and add --source-root \
             \"$(rustc --print sysroot)/lib/rustlib/src/rust\"."
                .to_owned(),
        );
        }
        notes.extend(files(SourceState::Unchecked).map(|files| {
            format!(
                "The debug info has no checksum for {files}, so any edit since the build would go \
             unnoticed. Clang records one with -gdwarf-5."
            )
        }));
        if drawn().any(|path| path.owner.function.declared_at().is_none()) {
            notes.push(
            "Code without debug info is shown as blocks (b0, b1, …). For source lines, compile \
             with -g or -gline-tables-only."
                .to_owned(),
        );
        }
        let is_optimized = |f: &Function| f.map().optimized && f.module.at == At::Optimized;
        if drawn().any(|path| is_optimized(path.owner.function)) {
            notes.push(
            "These are paths through the optimised code, where some of the source's decisions are \
             merged or gone. For the source's own routes, build with --pp-at=source."
                .to_owned(),
        );
        }
        if drawn().any(|path| path.drawing.is_condensed) {
            notes.push(
                "To draw all of a long path, use --full, with --path FUNCTION#NUMBER.".to_owned(),
            );
        }
        if !self.report.program.skipped.is_empty() {
            let functions = counted(self.report.program.skipped.len() as u64, "function");
            notes.push(format!(
                "{functions} could not be instrumented; `pathprof decode` says why."
            ));
        }
        notes
    }
}
