//! The words that every output uses for the kinds of path and build.

use pathprof_paths::{EndKind, StartKind};

use crate::map::{At, Mode};

pub fn start(kind: StartKind) -> &'static str {
    match kind {
        StartKind::Entry => "entry",
        StartKind::Loop => "loop",
        StartKind::Cut => "cut",
        StartKind::Resume => "resume",
    }
}

pub fn end(kind: EndKind) -> &'static str {
    match kind {
        EndKind::Return => "return",
        EndKind::BackEdge => "back-edge",
        EndKind::Cut => "cut",
        EndKind::NoReturn => "no-return",
        EndKind::Unwind => "unwind",
        EndKind::Suspend => "suspend",
    }
}

pub fn at(at: At) -> &'static str {
    match at {
        At::Optimized => "optimized",
        At::Source => "source",
    }
}

pub fn mode(mode: Mode) -> &'static str {
    match (mode.traces(), mode.samples()) {
        (true, _) => "trace",
        (_, true) => "sample",
        _ if mode.counts() => "count",
        _ => unreachable!("every mode has a name"),
    }
}
