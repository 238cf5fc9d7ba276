//! What a reader needs to know before trusting a report, each said once with its remedy.

use super::view::Report;
use crate::source::State;
use pathprof_profile::program::Program;
use pathprof_profile::text::counted;

pub fn of(program: &Program, report: &Report) -> Vec<String> {
    let mut notes = Vec::new();
    let files = |state| {
        let names: Vec<_> = report.sources.iter().filter(|file| file.state == state).collect();
        let others = (names.len() > 1)
            .then(|| format!(" and {}", counted(names.len() as u64 - 1, "other file")));
        names.first().map(|first| first.file.clone() + &others.unwrap_or_default())
    };
    notes.extend(files(State::Changed).map(|files| {
        format!(
            "The source has changed since the build: {files}. Rebuild and run again, or point \
             --source-root at the source as it was built."
        )
    }));
    notes.extend(files(State::Missing).map(|files| {
        format!(
            "Source not found: {files}. If it has moved, use --source-root DIR or --remap OLD=NEW."
        )
    }));
    if report
        .sources
        .iter()
        .any(|source| source.state == State::Missing && source.file.starts_with("/rustc/"))
    {
        notes.push(
            "For Rust's own library, run `rustup component add rust-src` and add --source-root \
             \"$(rustc --print sysroot)/lib/rustlib/src/rust\"."
                .to_owned(),
        );
    }
    notes.extend(files(State::Unchecked).map(|files| {
        format!(
            "The debug info has no checksum for {files}, so any edit since the build would go \
             unnoticed. Clang records one with -gdwarf-5."
        )
    }));
    if report.paths.iter().any(|path| report.functions[path.owner].file.is_none()) {
        notes.push(
            "Code without debug info is shown as blocks (b0, b1, …). For source lines, compile \
             with -g or -gline-tables-only."
                .to_owned(),
        );
    }
    if report.paths.iter().any(|path| report.functions[path.owner].is_optimized) {
        notes.push(
            "These are paths through the optimised code, where some of the source's decisions are \
             merged or gone. For the source's own routes, build with --pp-at=source."
                .to_owned(),
        );
    }
    if report.paths.iter().any(|path| path.drawing.is_condensed) {
        notes.push(
            "To draw all of a long path, use --full, with --path FUNCTION#NUMBER.".to_owned(),
        );
    }
    if !program.skipped.is_empty() {
        let functions = counted(program.skipped.len() as u64, "function");
        notes.push(format!("{functions} could not be instrumented; `pathprof decode` says why."));
    }
    notes
}
